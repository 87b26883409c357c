"""A table's coordinates, in microns where the table or the user gives a scale."""

import logging
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core.errors import InputError
from cellgraph.io.cells.columns import NONE, Columns
from cellgraph.io.cells.conventions import UNIT_ENDING
from cellgraph.io.lengths import microns_per
from cellgraph.io.tables.body import UNITS
from cellgraph.io.tables.names import key, listed, text_categories
from cellgraph.io.tables.numbers import to_numbers

log = logging.getLogger(__name__)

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
                f"{source}: {listed(strange)} in the column '{columns.unit}' is no unit of length."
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
            f"{source}: only some of {listed(names)} have a unit. Give it with --columns unit=um, "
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


def with_pixel_size(scales: NDArray, pixel_size: tuple[float, ...] | None, source: str) -> NDArray:
    """Fill in the user's scale where the table has none."""
    if pixel_size is None:
        return scales
    axes = scales.shape[1]
    if not np.isnan(scales).any():
        log.info("%s has a unit of its own, so --pixel-size does not apply to it.", source)
        return scales
    if axes == 3 and len(pixel_size) == 2:
        raise InputError(f"{source} has a z column. Give --pixel-size as X,Y,Z.")
    if axes == 3 and len(pixel_size) == 1 and pixel_size != (1,):
        log.warning("%s: z is scaled like x and y. If it counts slices, give --pixel-size X,Y,Z.", source)
    return np.where(np.isnan(scales), pixel_size[:axes], scales)
