"""A table's coordinates, in microns where the table or the user gives a scale."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import quoted
from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.units import MICRONS
from cellgraph.io.cells.columns import NONE, Columns
from cellgraph.io.cells.conventions import UNIT_ENDING
from cellgraph.io.lengths import microns_per
from cellgraph.io.tables.body import UNITS
from cellgraph.io.tables.names import key, text_categories
from cellgraph.io.tables.numbers import to_numbers

_SIZE_POWERS = {
    "area": 2,
    "surfacearea": 2,
    "volume": 3,
    "diameter": 1,
    "perimeter": 1,
    "majoraxis": 1,
    "minoraxis": 1,
}

_UNSCALED = ("", "px", "pixel", "pixels", "inputunits", "na", "nan", NONE)


def stated_scales(frame: pd.DataFrame, columns: Columns, given: Mapping[str, str], source: str) -> NDArray:
    """The microns per coordinate unit along each axis, or NaN: one row for all cells, or one for each."""
    axes = len(columns.position)
    if "unit" in given and columns.unit is None:
        if microns_per(given["unit"]) is None and key(given["unit"]) not in _UNSCALED:
            raise InputError(
                f"--columns unit takes um, nm, mm, px or a column's name, not '{given['unit']}'."
            )
        return np.full((1, axes), microns_per(given["unit"]), dtype=float)
    if columns.unit:
        units = text_categories(frame[columns.unit]).array
        sizes = [microns_per(name) for name in units.categories]
        strange = [name for name, size in zip(units.categories, sizes, strict=True) if not size]
        strange = [name for name in strange if key(name) not in _UNSCALED]
        if strange and any(sizes):
            raise InputError(
                f"{source}: {quoted(strange)} in the column '{columns.unit}' is no unit of length."
            )
        if any(sizes):
            codes = units.codes[:1] if (units.codes == units.codes[:1]).all() else units.codes
            return np.array([*sizes, None], dtype=float)[codes, np.newaxis].repeat(axes, axis=1)

    names = [parts[0] for parts in columns.position.values()]
    in_units_row = frame.attrs.get(UNITS, {})
    spelled = [in_units_row.get(name) or _unit_ending(name) or columns.tool.unit for name in names]
    scales = np.array([[microns_per(unit) for unit in spelled]], dtype=float)
    if np.isnan(scales).any() and not np.isnan(scales).all() and frame[names[-1]].nunique() > 1:
        raise InputError(
            f"{source}: only some of {quoted(names)} have a unit. Give it with --columns unit=um, "
            "or leave out a slice number with --columns z=none."
        )
    return scales


def _unit_ending(name: str) -> str | None:
    ending = re.search(rf"(?:[xyz]|global|local|slide|position|centroid|center){UNIT_ENDING}$", key(name))
    return ending["unit"] if ending else None


def coordinates(frame: pd.DataFrame, columns: Columns, source: str) -> NDArray[np.float64]:
    points = np.empty((len(frame), len(columns.position)))
    for axis, names in enumerate(columns.position.values()):
        values = [
            frame[name] if frame[name].dtype == float else to_numbers(frame[name], source) for name in names
        ]
        points[:, axis] = values[0] if len(values) == 1 else np.mean(values, axis=0)
    return points


def rescaled(cells: Cells, pixel_size: tuple[float, ...] | None) -> Cells:
    """Cells in pixels as cells in µm, sizes included. Cells that have a unit stay as they are.

    >>> cells = rescaled(Cells([[2, 4]], table=pd.DataFrame({"area": [100]})), (0.5,))
    >>> cells.to_frame().to_dict("list")
    {'x': [1.0], 'y': [2.0], 'area': [25.0]}
    """
    if cells.unit or not pixel_size:
        return cells
    if 1 < len(pixel_size) < cells.ndim:
        raise InputError(f"The cells of '{cells.sample}' have a z column. Give the pixel size as X,Y,Z.")
    steps = np.broadcast_to(pixel_size[: cells.ndim], cells.ndim)
    # Exact for areas and volumes, and for lengths too where pixels are square.
    step = steps[0] if (steps == steps[0]).all() else steps.prod() ** (1 / cells.ndim)
    sizes = {
        name: column * step ** _SIZE_POWERS[key(name)]
        for name, column in cells.table.items()
        if key(name) in _SIZE_POWERS and column.dtype.kind in "iuf"
    }
    return Cells(cells.points * steps, unit=MICRONS, table=cells.table.assign(**sizes), sample=cells.sample)
