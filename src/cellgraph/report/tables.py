"""Tables and values as people read them."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import pandas as pd

MOST_ROWS = 2000
MOST_CELLS = 40_000
MISSING = "–"


@dataclass(frozen=True)
class ShownTable:
    """`rows` holds each cell's text and, for a number, the exact value that it sorts by."""

    columns: list[str]
    numeric: list[bool]
    rows: list[list[tuple[str, float | None]]]
    total_rows: int


def show_value(value: object) -> str:
    """A value as short text: three significant digits, but every digit before the point.

    >>> [show_value(value) for value in (0.012345, 1234.5, 2e-7, float("nan"), True, ("a", 2))]
    ['0.0123', '1,234', '2e-07', '–', 'yes', 'a, 2']
    """
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(show_value, value))
    if pd.isna(value) is True:
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}" if abs(int(value)) >= 10_000 else str(value)
    if isinstance(value, Real):
        return format(float(value), ",.0f" if 999.5 <= abs(float(value)) < 1e12 else ".3g").replace(
            "-", "−", value < 0
        )
    return str(value)


def show_table(frame: pd.DataFrame) -> ShownTable:
    row_numbers = pd.api.types.is_integer_dtype(frame.index) and frame.index.name is None
    shown = frame.head(min(MOST_ROWS, MOST_CELLS // max(1, frame.shape[1])))
    if not row_numbers:
        shown = shown.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    rows = [[(show_value(value), _sort_key(value)) for value in row] for row in shown.to_numpy(object)]
    numeric = [dtype.kind in "iuf" for dtype in shown.infer_objects().dtypes]
    columns = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in shown.columns]
    return ShownTable(columns, numeric, rows, len(frame))


def _sort_key(value: object) -> float | None:
    if not isinstance(value, Real) or math.isnan(value):
        return None
    return max(-1e308, min(float(value), 1e308))
