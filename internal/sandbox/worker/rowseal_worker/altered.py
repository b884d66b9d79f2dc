"""Alters a step's data for a second run, in which a number that stays the same did not come from the data."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

# Keys and years stay, so that merges and filters still find their rows.
LABEL = re.compile(r"(id|key|code|no|year|month|day)$", re.IGNORECASE)


def alter(frame: pd.DataFrame, *, drop_rows: bool) -> pd.DataFrame:
    frame = frame.copy()
    steps = 1 + np.arange(len(frame)) % 5
    for place, (name, column) in enumerate(frame.items()):
        if LABEL.search(str(name)):
            continue
        if pd.api.types.is_float_dtype(column):
            frame.isetitem(place, column * (1.2 + steps / 17 + place / 7) + 0.37)
        elif pd.api.types.is_integer_dtype(column) and not column.between(1900, 2100).all():
            frame.isetitem(place, column + column // 3 + steps + place)
        elif pd.api.types.infer_dtype(column) == "decimal":
            frame.isetitem(place, column.map(lambda number: number * Decimal("1.37") + 1, na_action="ignore"))
    if drop_rows and len(frame) > 2:
        return frame[np.arange(len(frame)) % 3 != 1].reset_index(drop=True)
    return frame
