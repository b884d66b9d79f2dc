"""Follows the rows that a merge repeats or drops, and notes it if their values are then summed."""

import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from pandas.core.groupby.groupby import GroupBy
from pandas.core.reshape.merge import _MergeOperation

from rowseal_worker import notes

# The key in a frame's attrs, which pandas hands on to all that is made from the frame.
MARK = "rowseal_merge"
# The frames that came from a query with a filter, by their ids.
filtered: "WeakValueDictionary[int, pd.DataFrame]" = WeakValueDictionary()


@dataclass(frozen=True)
class Side:
    """One of the frames that went into a merge on a line."""

    line: int
    columns: frozenset[Hashable]
    # For each merged row, the row of this frame that it came from, or -1.
    origins: Any
    rows: int
    dropped: int
    # The columns of the other frame. Any that neither has were computed later.
    others: frozenset[Hashable]
    # Those of them that were computed from this frame's alone.
    computed: set[Hashable] = field(default_factory=set)


# The sides and the index of each merge that repeated or dropped a row. A frame's mark is a place in this list.
merged: list[tuple[list[Side], pd.Index]] = []


def install() -> None:
    find_rows, merge = _MergeOperation._get_join_info, _MergeOperation.get_result

    def finding_rows(self: Any) -> Any:
        self.rowseal_rows = find_rows(self)
        return self.rowseal_rows

    def merging(self: Any, *arguments: Any, **options: Any) -> Any:
        result = merge(self, *arguments, **options)
        # A cross or as-of join means what it does. pandas 2 makes the first by a key of its own.
        is_crossed = type(self) is not _MergeOperation or any(str(key).startswith("_cross_") for key in self.left_on)
        if not is_crossed and (line := notes.script_line()):
            follow(self, result, line)
        return result

    _MergeOperation._get_join_info, _MergeOperation.get_result = finding_rows, merging
    for owner in (pd.DataFrame, pd.Series, GroupBy):
        owner.sum, owner.mean = watching(owner.sum), watching(owner.mean)
    pd.DataFrame.__setitem__ = following_columns(pd.DataFrame.__setitem__)


def is_repeated(origins: Any) -> Any:
    return (origins >= 0) & (np.bincount(origins + 1)[origins + 1] > 1)


def follow(operation: Any, result: pd.DataFrame, line: int) -> None:
    frames = operation.orig_left, operation.orig_right
    origins = [np.arange(len(result)) if rows is None else rows for rows in operation.rowseal_rows[1:]]
    if (is_repeated(origins[0]) & is_repeated(origins[1])).any():
        notes.note("many_to_many_merge", str(line))
    names = [
        frozenset(c for name in frame.columns for c in (name, f"{name}{suffix}") if c in result.columns)
        for frame, suffix in zip(frames, operation.suffixes, strict=True)
    ]
    sides = []
    for own, other in ((0, 1), (1, 0)):
        frame, rows = frames[own], origins[own]
        # A merge with rows that were picked out of a frame or a table, or with keys alone, is meant to lose the rest.
        may_lose = operation.how == "inner" and not is_selection(frames[other]) and len(frames[other].columns) > 1
        dropped = len(frame) - np.count_nonzero(np.bincount(rows + 1)[1:]) if may_lose else 0
        if dropped or is_repeated(rows).any():
            sides.append(Side(line, names[own] - names[other], rows, len(frame), int(dropped), names[other]))
        for earlier, places in sides_of(frame):
            sides.append(replace(earlier, origins=np.where(rows >= 0, earlier.origins[places][rows], -1)))
    mark(result, sides)


def follow_join(frame: pd.DataFrame, keys: dict[str, str], line: int) -> None:
    """Does the same for a join that SQL has made. keys gives, for each repeated column, the one that is its key."""
    others = frozenset(frame.columns)
    sides = []
    for key in dict.fromkeys(keys.values()):
        origins, distinct = pd.factorize(frame[key])
        sides.append(Side(line, frozenset(c for c in keys if keys[c] == key), origins, len(distinct), 0, others))
    mark(frame, sides)


def mark(frame: pd.DataFrame, sides: list[Side]) -> None:
    frame.attrs.pop(MARK, None)
    if sides:
        frame.attrs[MARK] = len(merged)
        merged.append((sides, frame.index))


def is_selection(frame: pd.DataFrame) -> bool:
    index = frame.index
    return (
        id(frame) in filtered
        or index.name is None
        and index.dtype.kind == "i"
        and len(index) > 0
        and index.max() >= len(index)
    )


def sides_of(data: pd.DataFrame | pd.Series) -> list[tuple[Side, Any]]:
    """Pairs each side with the places of data's rows in its merge, where their labels still tell."""
    if MARK not in data.attrs or data.empty:
        return []
    (sides, labels), index = merged[data.attrs[MARK]], data.index
    if index.equals(labels):
        return [(side, np.arange(len(labels))) for side in sides]
    # Rows that were picked out keep their places as labels, unless they have been numbered again.
    are_places = isinstance(labels, pd.RangeIndex) and type(index) is pd.Index and index.name is None
    if not are_places or index.dtype.kind != "i" or index.min() < 0 or index.max() >= len(labels):
        return []
    return [(side, index.to_numpy()) for side in sides]


def following_columns(assign: Callable[..., Any]) -> Callable[..., Any]:
    """Counts a new column as a side's, if it has one value for each of that side's rows."""

    @functools.wraps(assign)
    def assigning(self: pd.DataFrame, name: Any, values: Any) -> None:
        assign(self, name, values)
        if not merged or not isinstance(name, str) or not isinstance(values, pd.Series) or values.dtype.kind != "f":
            return
        for side, places in sides_of(self):
            rows = side.origins[places]
            if is_repeated(rows).any() and values.nunique() > 1 and values.groupby(rows).nunique().max() == 1:
                side.computed.add(name)

    return assigning


def watching(aggregate: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(aggregate)
    def aggregating(self: Any, *arguments: Any, **options: Any) -> Any:
        result = aggregate(self, *arguments, **options)
        is_across = options.get("axis", arguments[0] if arguments else 0) in (1, "columns")
        if merged and (isinstance(self, GroupBy) or not is_across):
            examine(self)
        if not is_across and hasattr(result, "attrs"):
            result.attrs.pop(MARK, None)  # its rows are no longer the merge's
        return result

    return aggregating


def examine(summed: Any) -> None:
    is_grouped = isinstance(summed, GroupBy)
    data = summed._obj_with_exclusions if is_grouped else summed
    numbers = (data.to_frame() if isinstance(data, pd.Series) else data).select_dtypes(["number", "object"]).columns
    for side, places in sides_of(summed.obj if is_grouped else summed):
        rows = side.origins[places]
        is_own = not (side.columns | side.computed).isdisjoint(numbers)
        if is_own:
            groups = summed.ngroup().to_numpy() if is_grouped else np.zeros(len(rows))
            pairs = pd.DataFrame({"group": groups, "row": rows})[rows >= 0]
            if (distinct := len(pairs.drop_duplicates())) < len(pairs):
                notes.note("double_counted", f"{side.line} {distinct} {len(pairs)}")
        is_computed = side.others.isdisjoint(numbers) and not is_repeated(side.origins).any()
        if side.dropped and (is_own or is_computed):
            notes.note("rows_dropped", f"{side.line} {side.dropped} {side.rows}")
