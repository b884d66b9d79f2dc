"""Moves tables into pandas, and back out in a layout simple enough for the host to check."""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rowseal_worker import values

SAFE_DIGITS = 15  # a float keeps any decimal with no more
SPAN = re.compile(r"P(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?)?")


def to_pandas(table: pa.Table, types: list[str], *, exact: bool, warn: Callable[[str], None]) -> pd.DataFrame:
    columns = {}
    for name, column, engine_type in zip(table.column_names, table.columns, types, strict=True):
        kind = column.type
        if pa.types.is_integer(kind):
            wide = column if kind.bit_width == 64 else column.cast(pa.int64())  # narrow ones overflow unseen
            nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
            # Beside a null, floats are what scripts expect: Int64 refuses fillna(mean). They serve while exact.
            needs_int = column.null_count and any(abs(v or 0) > 2**53 for v in pc.min_max(wide).as_py().values())
            series = wide.to_pandas(types_mapper=nullable.get if needs_int else None)
        elif pa.types.is_decimal(kind) and engine_type.endswith("HUGEINT"):
            series = pd.Series([v if v is None else int(v) for v in column.to_pylist()], dtype=object)
        elif pa.types.is_decimal(kind) and not exact:
            series, whole = floats(column)
            if not whole:
                warn(name)
        elif pa.types.is_string(kind) and re.fullmatch(r"NUMERIC[^\[]*", engine_type):  # one of them is NaN or vast
            numbers = [text if text is None else Decimal(text) for text in column.to_pylist()]
            series = pd.Series(numbers, dtype=object if exact else float)
            if not exact and any(n is not None and n.is_finite() and Decimal(repr(float(n))) != n for n in numbers):
                warn(name)
        elif engine_type.upper() == "MONEY":
            series = pd.Series([amount(text) for text in column.to_pylist()], dtype=object if exact else float)
        elif pa.types.is_boolean(kind) and column.null_count:
            series = column.to_pandas(types_mapper=lambda _: pd.BooleanDtype())
        elif pa.types.is_nested(kind):  # to_pandas would make floats of integers beside a null
            series = pd.Series(column.to_pylist(), dtype=object)
        elif engine_type.upper() == "INTERVAL":
            series = spans(column)
        else:
            series = column.to_pandas(date_as_object=False)
        columns[name] = series.array.copy() if series.dtype != object else series  # Arrow's buffers are read-only
    return pd.DataFrame(columns, copy=False)


def amount(text: str | None) -> Decimal | None:
    """Reads PostgreSQL's money, which has the signs and separators of the server's locale, and two decimals or none."""
    if text is None:
        return None
    has_cents = re.search(r"\d[.,]\d\d(?!\d)", text)
    number = Decimal(re.sub(r"\D", "", text)).scaleb(-2 if has_cents else 0)
    return -number if "-" in text or "(" in text else number


def floats(column: pa.ChunkedArray) -> tuple[pd.Series, bool]:
    """Converts decimals, and says whether every digit survived."""
    text = column.cast(pa.string())  # Arrow's direct cast does not round correctly
    long = text.filter(pc.greater(pc.binary_length(pc.ascii_trim(text, "-0.")), SAFE_DIGITS))
    whole = all(Decimal(repr(float(digits))) == Decimal(digits) for digits in long.to_pylist())
    return text.cast(pa.float64()).to_pandas(), whole


def spans(column: pa.ChunkedArray) -> pd.Series:
    """Gives timedeltas, unless an interval has months, which have no fixed length."""
    micros: list[int | None] = []
    for text in column.to_pylist():
        if text is None:
            micros.append(None)
        elif match := SPAN.fullmatch(text):
            days, hours, minutes, seconds = (Decimal(part or 0) for part in match.groups())
            micros.append(int((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 10**6))
        else:
            return column.to_pandas()
    return pa.array(micros, pa.duration("us")).to_pandas()


def encode(frame: pd.DataFrame) -> tuple[list[dict[str, Any]], int, bytes]:
    """Each column is one byte a row that says it is not null, and then its values.

    Texts are four bytes of length a row, and then the bytes. Everything is little-endian.
    """
    frame = values.flat(frame)
    columns, parts = [], []
    for name, series in frame.items():
        column, data = layout(to_arrow(series))
        if pd.api.types.is_timedelta64_dtype(series):
            column["kind"] = "interval"
        columns.append({"name": values.label(name), **column})
        parts += data
    return columns, len(frame), b"".join(parts)


def to_arrow(series: pd.Series) -> pa.Array:
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    try:
        array = pa.array(series, from_pandas=True)
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        if not (pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType)):
            if not (pa.types.is_duration(array.type) or pa.types.is_time(array.type)):
                return array
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError):
        pass  # mixed or unusual values are kept as text
    cells = [None if missing else values.plain(v) for v, missing in zip(series, series.isna(), strict=True)]
    return pa.array([c if c is None or isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells])


def layout(array: pa.Array) -> tuple[dict[str, Any], list[Any]]:
    kind, valid = array.type, array.is_valid().to_numpy(zero_copy_only=False).tobytes()

    def fixed(as_type: pa.DataType) -> list[Any]:
        return [valid, array.cast(as_type).fill_null(0).to_numpy().tobytes()]

    if pa.types.is_boolean(kind):
        return {"kind": "bool"}, fixed(pa.uint8())
    if pa.types.is_integer(kind):
        return ({"kind": "uint"}, fixed(kind)) if kind == pa.uint64() else ({"kind": "int"}, fixed(pa.int64()))
    if pa.types.is_floating(kind):
        return {"kind": "float"}, fixed(pa.float64())
    if pa.types.is_date32(kind):
        return {"kind": "date"}, fixed(pa.int32())
    if pa.types.is_timestamp(kind):
        return {"kind": "timestamp", "unit": kind.unit, "zone": kind.tz or ""}, fixed(pa.int64())
    if pa.types.is_decimal128(kind) and 0 <= kind.scale <= kind.precision:
        data = array.buffers()[1].slice(16 * array.offset, 16 * len(array))
        return {"kind": "decimal", "precision": kind.precision, "scale": kind.scale}, [valid, data]
    is_bytes = pa.types.is_binary(kind) or pa.types.is_large_binary(kind)
    texts = array.cast(pa.large_binary() if is_bytes else pa.large_string()).fill_null("")
    lengths = pc.binary_length(texts).to_numpy().astype(np.uint32)
    start = int(np.frombuffer(texts.buffers()[1], np.int64)[texts.offset]) if len(texts) else 0
    data = texts.buffers()[2].slice(start, int(lengths.sum())) if lengths.any() else b""
    return {"kind": "bytes" if is_bytes else "text"}, [valid, lengths.tobytes(), data]
