"""Notices what a reader of the result should know, and that only shows while the script runs."""

import contextlib
import functools
import sys
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd
from pandas.core.groupby.groupby import GroupBy
from pandas.core.reshape.merge import _MergeOperation

from rowseal_worker.failures import SCRIPT

# For each of the host's warning codes, the lines or columns that it concerns.
noted: dict[str, list[str]] = {}


def note(code: str, detail: str) -> None:
    details = noted.setdefault(code, [])
    if detail not in details and len(details) < 20:
        details.append(detail)


def script_line() -> int:
    """The line of a call into pandas, or 0 if the call is another library's."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__", "").startswith(("pandas.", "rowseal_worker.")):
        frame = frame.f_back
    return frame.f_lineno if frame is not None and frame.f_code.co_filename == SCRIPT else 0


def note_line(code: str) -> None:
    if line := script_line():
        note(code, str(line))


def repeated(indexer: Any) -> Any:
    return (indexer >= 0) & (np.bincount(indexer + 1)[indexer + 1] > 1)


def install() -> None:
    join = _MergeOperation._get_join_info

    def joining(self: Any) -> Any:
        index, left, right = join(self)
        # A cross or as-of join means what it does. pandas 2 makes the first by a key of its own.
        crossed = type(self) is not _MergeOperation or any(str(key).startswith("_cross_") for key in self.left_on)
        if not crossed and left is not None and right is not None and (repeated(left) & repeated(right)).any():
            note_line("many_to_many_merge")
        return index, left, right

    _MergeOperation._get_join_info = joining
    for owner in (pd.DataFrame, pd.Series, GroupBy):
        owner.sample = noting_samples(owner.sample)
    for owner in (pd.DataFrame, pd.Series):
        owner.groupby = naming_keys(owner.groupby)


def naming_keys(groupby: Any) -> Any:
    """Calls an unnamed key "index", as reset_index would. Unnamed integers could not be told from the rows' places."""

    @functools.wraps(groupby)
    def grouping(self: Any, *arguments: Any, **options: Any) -> Any:
        groups = groupby(self, *arguments, **options)
        with contextlib.suppress(AttributeError):  # these are pandas' own workings
            keys = groups._grouper.groupings
            if sys._getframe(1).f_code.co_filename == SCRIPT and len(keys) == 1 and keys[0].name is None:
                keys[0]._cache["name"] = "index"
        return groups

    return grouping


def noting_samples(sample: Any) -> Any:
    @functools.wraps(sample)
    def sampling(self: Any, *arguments: Any, **options: Any) -> Any:
        drawn = sample(self, *arguments, **options)
        if len(drawn) < len(self.obj if isinstance(self, GroupBy) else self):
            note_line("sampled")
        return drawn

    return sampling
