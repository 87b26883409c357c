"""One sample's cells."""

from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cellgraph.core.errors import InputError
from cellgraph.core.units import MICRONS, unit_label

ALL = "all"
UNKNOWN = "unknown"


class Cells:
    """The positions of one sample's cells, their unit, and a table of per-cell columns.

    `points` is (n, 2) or (n, 3), as x, y[, z]. `unit` is "um", or None where the scale is unknown.
    `table` has a row per cell; `cell_type` becomes its column of that name, with blanks as "unknown".
    Rows keep the order given, and nothing changes a `Cells` once it is made.

    >>> Cells([[0, 0], [3, 4]], cell_type=["T", None], unit="um")
    Cells(2 cells, 2D, µm, 2 types)
    """

    def __init__(
        self,
        points: ArrayLike,
        *,
        cell_type: ArrayLike | None = None,
        unit: str | None = None,
        table: pd.DataFrame | None = None,
        sample: str = "",
    ) -> None:
        if unit not in (MICRONS, None):
            raise InputError(f"The unit must be '{MICRONS}' or None, not {unit!r}.")
        self.points = _checked_points(points)
        self.unit = unit
        self.sample = sample
        self.table = pd.DataFrame(index=range(len(self))) if table is None else table.reset_index(drop=True)
        if len(self.table) != len(self):
            raise InputError(f"There are {len(self)} points but {len(self.table)} rows in the table.")
        if cell_type is None:
            cell_type = self.table.get("cell_type")
        if cell_type is not None:
            self.table["cell_type"] = _checked_types(cell_type, len(self))

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        name = f"{self.sample!r}, " if self.sample else ""
        types = f", {len(self.types)} types" if self.types else ""
        return f"Cells({name}{len(self):,} cells, {self.ndim}D, {unit_label(self.unit)}{types})"

    @property
    def ndim(self) -> int:
        return self.points.shape[1]

    @property
    def cell_type(self) -> pd.Categorical | None:
        """Each cell's type; the categories are the types present, sorted."""
        return self.table["cell_type"].array if "cell_type" in self.table else None

    @property
    def types(self) -> list[str]:
        return [] if self.cell_type is None else list(self.cell_type.categories)

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """The rows sorted by coordinates. Random draws and ties follow it, so row order never matters."""
        tie_break = [] if self.cell_type is None else [self.cell_type.codes]
        return np.lexsort([*tie_break, *self.points.T[::-1]])

    def take(self, rows: NDArray) -> Cells:
        """The cells at these row numbers, or where this boolean mask is true."""
        return Cells(self.points[rows], unit=self.unit, table=self.table.iloc[rows], sample=self.sample)

    def assign(self, **columns: ArrayLike) -> Cells:
        """A copy with these per-cell columns added or replaced."""
        return Cells(self.points, unit=self.unit, table=self.table.assign(**columns), sample=self.sample)

    def to_frame(self) -> pd.DataFrame:
        """The coordinates beside the per-cell columns."""
        return pd.concat([pd.DataFrame(self.points, columns=list("xyz"[: self.ndim])), self.table], axis=1)


def _checked_points(points: ArrayLike) -> NDArray[np.float64]:
    try:
        array = np.array(points, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"Cell coordinates must be numbers: {error}") from error
    if array.shape == (0,):
        array = array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise InputError(f"Points must have shape (n, 2) or (n, 3), as x, y[, z], not {array.shape}.")
    if not np.isfinite(array).all():
        row = np.flatnonzero(~np.isfinite(array).all(axis=1))[0]
        raise InputError(f"The cell in row {row} (counting from 0) has a missing or infinite coordinate.")
    return array


def _checked_types(cell_type: ArrayLike, count: int) -> pd.Categorical:
    column = (cell_type if isinstance(cell_type, pd.Series) else pd.Series(cell_type)).array
    known = isinstance(column, pd.Categorical)
    codes, values = (column.codes, column.categories) if known else pd.factorize(pd.Series(column))
    if len(codes) != count:
        raise InputError(f"There are {count} points but {len(codes)} cell types.")
    # A blank has the code -1, and so the last name.
    names = [*(str(value).strip() or UNKNOWN for value in values.tolist()), UNKNOWN]
    codes, present = codes.astype(np.intp), np.zeros(len(names), bool)
    present[codes] = True
    categories = sorted(set(compress(names, present)))
    places = {name: place for place, name in enumerate(categories)}
    merged = np.array([places.get(name, 0) for name in names], np.min_scalar_type(-len(names)))
    return pd.Categorical.from_codes(merged[codes], pd.Index(categories, object), validate=False)
