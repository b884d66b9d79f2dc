"""Notices what a reader of the result should know, and that only shows while the script runs."""

import contextlib
import functools
import sys
from types import FrameType
from typing import Any

import pandas as pd
from pandas.core.groupby.groupby import GroupBy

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


def install() -> None:
    for owner in (pd.DataFrame, pd.Series, GroupBy):
        owner.sample = noting_samples(owner.sample)
    for owner in (pd.DataFrame, pd.Series):
        owner.groupby = naming_keys(owner.groupby)
    pd.Series.value_counts = naming_index(pd.Series.value_counts)


def naming_keys(groupby: Any) -> Any:
    """Names each unnamed key as reset_index would. Unnamed integers could not be told from the rows' places."""

    @functools.wraps(groupby)
    def grouping(self: Any, *arguments: Any, **options: Any) -> Any:
        groups = groupby(self, *arguments, **options)
        caller = sys._getframe(1).f_code
        if caller.co_filename == SCRIPT or "pivot_table" in caller.co_name and script_line():
            with contextlib.suppress(AttributeError):  # these are pandas' own workings
                keys = groups._grouper.groupings
                for level, key in enumerate(keys):
                    if key.name is None:
                        key._cache["name"] = "index" if len(keys) == 1 else f"level_{level}"
        return groups

    return grouping


def naming_index(value_counts: Any) -> Any:
    @functools.wraps(value_counts)
    def counting(self: Any, *arguments: Any, **options: Any) -> Any:
        counts = value_counts(self, *arguments, **options)
        is_unnamed = counts.index.names == [None] and sys._getframe(1).f_code.co_filename == SCRIPT
        return counts.rename_axis("index") if is_unnamed else counts

    return counting


def noting_samples(sample: Any) -> Any:
    @functools.wraps(sample)
    def sampling(self: Any, *arguments: Any, **options: Any) -> Any:
        drawn = sample(self, *arguments, **options)
        if len(drawn) < len(self.obj if isinstance(self, GroupBy) else self):
            note_line("sampled")
        return drawn

    return sampling
