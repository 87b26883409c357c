"""Curves over the steps, and the gland at a few of them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cellgraph.core import counted, unit_label
from cellgraph.geometry.clefts import Cleft
from cellgraph.growth.animation import DAUGHTERS, FIRST_CELLS, NEWBORN, TISSUE
from cellgraph.growth.fitting import Observed
from cellgraph.growth.gland import Gland
from cellgraph.growth.history import Growth
from cellgraph.growth.measuring import gland_clefts
from cellgraph.plots import ACCENT, INK, MUTED, PALETTE, group_legend, new_figure, scale_bar

BAND = (0.05, 0.95)
MOST_STAGES = 4
CURVES = {
    "cells": "Cells",
    "area": "Area ({area})",
    "buds": "Buds",
    "mean_cleft_depth": "Mean cleft depth ({unit})",
    "mean_cleft_angle": "Mean spanning angle (°)",
    "average_degree": "Mean degree",
}
STATE_COLOURS = {"started": PALETTE[2], "deepening": ACCENT, "blocked": PALETTE[1], "stopped": MUTED}


def curves(runs: pd.DataFrame, observed: pd.DataFrame | None, unit: str | None) -> Figure:
    """The mean and band of the replicates in `runs`, with a dot for each observation."""
    figure, by_step = new_figure(10, 5), runs.groupby("step")
    for axes, (name, title) in zip(figure.subplots(2, 3, sharex=True).flat, CURVES.items(), strict=True):
        mean = by_step[name].mean()
        axes.fill_between(
            mean.index, *(by_step[name].quantile(share) for share in BAND), color=ACCENT, alpha=0.2, lw=0
        )
        axes.plot(mean, color=ACCENT)
        if observed is not None:
            axes.plot(observed["step"], observed[name], "o", color=NEWBORN, markersize=5, clip_on=False)
        axes.set_title(title.format(unit=unit_label(unit), area=f"{unit_label(unit)}²"))
        axes.set_ylim(0, 1.1 * max(axes.get_ylim()[1], 1))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=name == "buds"))
    for axes in figure.axes[3:]:
        axes.set_xlabel("Step")
    if observed is not None:
        group_legend(figure, {"simulated": ACCENT, "observed": NEWBORN})
    return figure


def stages(growth: Growth, observed: Observed) -> Figure:
    """The simulated gland at a few steps and, where there are later images, the observed one below it."""
    shown: list[tuple[int, Gland | None]] = [(step, None) for step in range(len(growth))]
    shown = list(observed) if len(observed) > 1 else shown
    shown = [
        shown[place] for place in np.unique(np.linspace(0, len(shown) - 1, MOST_STAGES).round().astype(int))
    ]
    rows = 1 + (len(observed) > 1)
    figure = new_figure(2.5 * len(shown), 2.8 * rows)
    panels = figure.subplots(rows, len(shown), squeeze=False)
    for column, (step, seen) in zip(panels.T, shown, strict=True):
        _draw_gland(column[0], growth[step], growth.clefts_at(step), f"Step {step}", len(growth.start.cells))
        if seen:
            _draw_gland(column[1], seen, gland_clefts(seen, growth.parameters), "Observed", len(seen.cells))
    span = 1.04 * max(axes.dataLim.size.max() for axes in panels.flat)
    for axes in panels.flat:
        x, y = axes.dataLim.get_points().mean(axis=0)
        axes.set(xlim=(x - span / 2, x + span / 2), ylim=(y + span / 2, y - span / 2), aspect=1)
        axes.collections[0].set_sizes([(115 * growth.parameters.spacing / span) ** 2])
        axes.set_axis_off()
    scale_bar(panels[-1, 0], growth.start.cells.unit)
    return figure


def cleft_histories(clefts: pd.DataFrame, unit: str | None) -> Figure:
    figure = new_figure(7, 3.2)
    axes = figure.subplots()
    axes.plot(clefts.pivot(index="step", columns="cleft", values="depth"), color=MUTED, lw=0.6)
    axes.scatter(
        clefts["step"], clefts["depth"], 9, clefts["state"].map(STATE_COLOURS).tolist(), lw=0, zorder=3
    )
    axes.set(xlabel="Step", ylabel=f"Depth ({unit_label(unit)})", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    group_legend(figure, STATE_COLOURS)
    return figure


def _draw_gland(axes: Axes, gland: Gland, clefts: list[Cleft], title: str, first_cells: int) -> None:
    axes.fill(*gland.outline.T, facecolor=TISSUE, edgecolor=INK, lw=0.8)
    colours = np.where(np.arange(len(gland.cells)) < first_cells, FIRST_CELLS, DAUGHTERS)
    x, y = gland.cells.points.T
    axes.scatter(x, y, c=colours, lw=0, rasterized=True, zorder=2)
    for cleft in clefts:
        axes.plot(*gland.outline[[cleft.left, cleft.right]].T, color=NEWBORN, lw=0.7)
    axes.plot(*gland.outline[[cleft.centre for cleft in clefts]].T, "o", color=NEWBORN, markersize=3)
    axes.set_title(f"{title}: {counted(len(gland.cells), 'cell')}")
