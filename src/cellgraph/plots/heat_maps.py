"""Heat maps of a matrix, and of a feature over the windows of a tissue."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from cellgraph.core.errors import InputError, nearest_name
from cellgraph.plots.colours import DIVERGING, INK, SEQUENTIAL
from cellgraph.plots.marks import scale_bar
from cellgraph.plots.style import new_figure

MOST_TICK_LABELS = 50
MISSING = "#eef0f2"


def heat_map(
    axes: Axes,
    matrix: pd.DataFrame,
    *,
    label: str | None = "",
    diverging: bool = False,
    limits: tuple[float, float] | None = None,
    numbers: str | None = None,
    colour_map: str | None = None,
    names: bool = True,
) -> ScalarMappable:
    """Draw a matrix with its row and column names. NaN is grey.

    `label` names the colour bar; None leaves it out. `diverging` centres the colours on zero.
    `numbers` is a format, such as "{:.0f}", for writing each value in its square.
    """
    values = matrix.to_numpy(float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    if limits is None and diverging:
        reach = float(np.abs(finite).max(initial=0)) or 1.0
        limits = (-reach, reach)
    low, high = limits or (None, None)
    colours = colormaps[colour_map or (DIVERGING if diverging else SEQUENTIAL)].with_extremes(bad=MISSING)
    picture = axes.imshow(values, cmap=colours, vmin=low, vmax=high, aspect="auto", interpolation="none")
    if names:
        _name_ticks(axes.yaxis, matrix.index, slant=False)
        _name_ticks(axes.xaxis, matrix.columns, slant=sum(len(str(name)) + 2 for name in matrix.columns) > 36)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if numbers:
        lightness = picture.to_rgba(values)[..., :3] @ [0.3, 0.59, 0.11]
        for row, column in np.argwhere(np.isfinite(values)):
            ink = INK if lightness[row, column] > 0.5 else "white"
            text = numbers.format(values[row, column])
            axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=9, in_layout=False)
    if label is not None:
        colour_bar(axes, picture, label)
    return picture


def colour_bar(axes: Axes, mappable: ScalarMappable, label: str) -> None:
    bar = axes.figure.colorbar(mappable, ax=axes, shrink=0.7, aspect=22, pad=0.02)
    bar.set_label(label, fontsize=9)
    bar.ax.tick_params(labelsize=8)
    bar.ax.spines[:].set_visible(False)
    bar.ax.locator_params(nbins=5)


def window_map(table: pd.DataFrame, feature: str, *, unit: str | None = None) -> Figure:
    """A feature over one sample, from a table with a row per window whose centre is `x`, `y`."""
    for column in ("x", "y", feature):
        if column not in table:
            raise InputError(f"The table has no column '{column}'. {nearest_name(column, table.columns)}")
    if table.empty or table.duplicated(["x", "y"]).any():
        raise InputError("A map needs one row per window. Keep one sample, compartment and graph.")
    centres = table[["x", "y"]].to_numpy(float)
    gaps = np.concatenate([np.diff(np.unique(axis)) for axis in centres.T])
    step = float(gaps.min()) if len(gaps) else 1.0
    columns, rows = np.rint((centres - centres.min(axis=0)) / step).astype(int).T
    if (columns.max() + 1) * (rows.max() + 1) > 10**7:
        raise InputError("The windows' centres do not lie on a regular grid.")
    grid = np.full((rows.max() + 1, columns.max() + 1), np.nan)
    grid[rows, columns] = table[feature].to_numpy(float)
    left, top = centres.min(axis=0) - step / 2
    extent = (left, left + step * grid.shape[1], top + step * grid.shape[0], top)
    figure = new_figure(6.4, float(np.clip(5.4 * grid.shape[0] / grid.shape[1], 2.4, 7)))
    axes = figure.subplots()
    colours = colormaps[SEQUENTIAL].with_extremes(bad=MISSING)
    colour_bar(axes, axes.imshow(grid, cmap=colours, extent=extent, interpolation="none"), feature)
    axes.set_axis_off()
    scale_bar(axes, unit)
    return figure


def _name_ticks(axis: Any, names: pd.Index, *, slant: bool) -> None:
    places = range(0, len(names), max(1, math.ceil(len(names) / MOST_TICK_LABELS)))
    turn = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slant else {}
    size = 8.5 if len(places) <= 25 else 6.5
    axis.set_ticks(places, [str(names[place]) for place in places], fontsize=size, **turn)
