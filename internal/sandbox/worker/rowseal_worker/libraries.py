"""Loads libraries in the template, together with whatever they would do later that a child may not."""

import functools
import importlib
import mimetypes
import platform
import sys

import numpy as np
import pyarrow as pa

from rowseal_worker import figures, merges, notes, seeds

MODULES = {
    "seaborn": ["seaborn"],
    "scipy": ["scipy.linalg"],
    "sklearn": ["sklearn"],
    "statsmodels": ["statsmodels"],
    "parquet": ["pyarrow.parquet", "pyarrow.dataset"],
}


def load(names: list[str]) -> None:
    for name in ["core", *names]:
        load_one(name)


@functools.cache
def load_one(name: str) -> None:
    for module in MODULES.get(name, []):
        importlib.import_module(module)
    # OpenBLAS ends the process if it cannot get its buffer, so each copy takes it before any limit.
    square = np.ones((256, 256))
    if name == "core":
        square @ square
        mimetypes.knownfiles.clear()  # the host's lists may exist, and cannot be read
        seeds.install()
        notes.install()
        merges.install()
        # pyarrow does without its clients for remote storage, which are large and could reach nothing.
        sys.modules.update(dict.fromkeys(f"pyarrow._{name}" for name in ("azurefs", "gcsfs", "hdfs", "s3fs")))  # type: ignore[arg-type]
        pa.set_cpu_count(1)
        pa.set_io_thread_count(1)
        platform.uname().__dict__["processor"] = ""  # finding it out starts a process
    elif name == "scipy":
        importlib.import_module("scipy.linalg.blas").dgemm(1.0, square, square)
    elif name == "matplotlib":
        figures.install()
