"""Reads the script's `result`. The host checks again whatever is sent from here."""

import base64
import numbers
import os
import re
import sys
from decimal import Decimal
from typing import Any

import pandas as pd

from rowseal_worker import figures, frames, models, values
from rowseal_worker.failures import StepError

TYPES = ("number", "string", "dataframe", "plot")
PICTURE = re.compile(r"\.(png|jpe?g|svg|pdf|gif|webp)$", re.IGNORECASE)
DATA_URL = re.compile(r"data:image/(png|jpeg|gif|webp);base64,|(?=iVBORw0KGgo)")


def encode(result: Any) -> tuple[dict[str, Any], bytes]:
    kind, value = classify(result)
    if kind == "dataframe":
        columns, rows, body = frames.encode(as_frame(value))
        return {"type": kind, "columns": columns, "rows": rows}, body
    if kind == "plot":
        return {"type": kind, "value": os.path.relpath(picture(value), os.environ["HOME"])}, b""
    if kind == "number" and not is_number(value) or kind == "string" and not isinstance(value, str):
        raise mismatch(kind, value)
    return {"type": kind, "value": values.plain(with_figures_saved(value))}, b""


def with_figures_saved(value: Any, depth: int = 0) -> Any:
    """Puts the name of its file in the place of each figure within a dict."""
    if isinstance(value, dict) and depth < values.DEEPEST:
        return {key: with_figures_saved(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < values.DEEPEST:
        return [with_figures_saved(item, depth + 1) for item in value]
    if not isinstance(value, (pd.DataFrame, pd.Series)) and figure_in(value) is not None:
        return os.path.relpath(picture(value), os.environ["HOME"])
    return value


def classify(result: Any) -> tuple[str, Any]:
    if isinstance(result, dict):
        kind = result.get("type")
        if isinstance(kind, str) and (result.keys() == {"type", "value"} or kind in TYPES):
            if kind not in (*TYPES, "metrics"):
                raise StepError("result_mismatch", f"{kind!r} is not a result type; use one of {', '.join(TYPES)}")
            if "value" not in result:
                raise StepError("result_mismatch", f'the result has the type "{kind}" but no "value"')
            return kind, result["value"]
        return "metrics", result
    if is_number(result):
        return "number", result
    if isinstance(result, str):
        is_file = PICTURE.search(result) and os.path.isfile(figures.moved.get(result, result))
        return ("plot" if is_file or DATA_URL.match(result) else "string"), result
    if isinstance(result, (pd.DataFrame, pd.Series)):
        return "dataframe", result
    if figure_in(result) is not None:
        return "plot", result
    if model := models.describe(result):
        return "metrics", model
    raise StepError("result_mismatch", f"a {type(result).__name__} cannot be a result")


def is_number(value: Any) -> bool:
    return isinstance(value, (numbers.Real, Decimal)) and not isinstance(value, bool)


def as_frame(value: Any) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, pd.Series):
        return values.labelled(value)
    if isinstance(value, dict) and all(map(pd.api.types.is_scalar, value.values())):
        value = [value]
    if isinstance(value, dict) or isinstance(value, list) and all(isinstance(row, dict) for row in value):
        try:
            return values.labelled(pd.DataFrame(value))
        except ValueError as error:
            raise StepError("result_mismatch", f"the value does not make a dataframe: {error}") from None
    raise mismatch("dataframe", value)


def figure_in(value: Any) -> Any:
    """Finds the figure of a Figure, an Axes, a seaborn grid or pyplot itself."""
    plt = sys.modules.get("matplotlib.pyplot")
    if plt is None:
        return None
    figure = plt.gcf() if value is plt else getattr(value, "figure", None)
    return figure if isinstance(figure, plt.Figure) else None


def picture(value: Any) -> str:
    if (figure := figure_in(value)) is not None:
        return figures.file_of(figure)
    if not isinstance(value, (str, os.PathLike)):
        raise mismatch("plot", value)
    text = figures.moved.get(os.fsdecode(value), os.fsdecode(value))
    if start := DATA_URL.match(text):
        path = figures.unused_name("figure", "." + (start[1] or "png"))
        with open(path, "wb") as file:
            file.write(base64.b64decode(text[start.end() :]))
        figures.claim_buffers(path)
        return path
    if not os.path.isfile(text):
        raise StepError("result_mismatch", f"the plot {text[:200]!r} is not a file that the script saved")
    return text


def mismatch(kind: str, value: Any) -> StepError:
    return StepError("result_mismatch", f'the result has the type "{kind}", but its value is a {type(value).__name__}')
