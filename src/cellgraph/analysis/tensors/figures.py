"""The figures of a factorisation."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellgraph.plots import (
    ACCENT,
    FAINT,
    MUTED,
    PALETTE,
    SEQUENTIAL,
    group_colours,
    group_legend,
    heat_map,
    new_figure,
    strip_plot,
)

MOST_COMPONENTS = 6
LOADINGS_NAMED = 15
OUTLIERS_NAMED = 6
ALL_NAMED = 8
MOST_TICKS = 12
UNLABELLED = "no label"


def _title(component: str) -> str:
    return component.replace("_", " ", 1)


def _panels(count: int, *, across: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    across = min(across, count)
    down = -(-count // across)
    figure = new_figure(min(width * across + 0.9, 9.6), height * down)
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def scores(factor: pd.DataFrame, labels: pd.Series | None) -> Figure:
    """The samples on each two components in turn, coloured by label."""
    if labels is None or pd.api.types.is_float_dtype(labels):
        labels = pd.Series(UNLABELLED, range(len(factor)))
    groups = labels.fillna(UNLABELLED).to_numpy()
    colours, names = group_colours(groups), list(factor.columns[:MOST_COMPONENTS])
    figure, panels = _panels((len(names) + 1) // 2, across=3, width=3.7, height=3.2)
    for place, axes in enumerate(panels):
        first = max(0, min(2 * place, len(names) - 2))
        x, y = names[first], names[min(first + 1, len(names) - 1)]
        if x == y:
            strip_plot(axes, factor[x], groups, colours=colours)
        else:
            shades = [colours[group] for group in groups]
            axes.scatter(factor[x], factor[y], c=shades, s=18, linewidths=0, rasterized=len(factor) > 2000)
            axes.set_xlabel(_title(x))
        axes.set_ylabel(_title(y))
    if len(colours) > 1:
        group_legend(figure, colours)
    return figure


def loadings(factor: pd.DataFrame) -> Figure:
    """The rows that weigh most in each component."""
    factor = factor.iloc[:, :MOST_COMPONENTS]
    height = 0.9 + 0.17 * min(len(factor), LOADINGS_NAMED)
    figure, panels = _panels(factor.shape[1], across=2, width=4.3, height=height)
    for axes, (name, column) in zip(panels, factor.items(), strict=True):
        top = column[column.abs().nlargest(LOADINGS_NAMED).index].sort_values()
        axes.barh(range(len(top)), top, color=np.where(top > 0, ACCENT, PALETTE[1]))
        axes.set_yticks(range(len(top)), [str(row)[:48] for row in top.index], fontsize=7.5)
        axes.set_title(_title(str(name)))
    return figure


def profiles(factor: pd.DataFrame) -> Figure:
    """Each component along a mode that has an order, such as time."""
    figure = new_figure(7, 3)
    axes = figure.subplots()
    colours = dict(zip(factor.columns[:MOST_COMPONENTS], PALETTE, strict=False))
    axes.axhline(0, color=FAINT)
    for name, colour in colours.items():
        axes.plot(
            factor[name].to_numpy(), color=colour, marker="o" if len(factor) <= 30 else "", markersize=3.5
        )
    _name_steps(axes, factor.index)
    axes.set(xlabel=factor.index.name, ylabel="loading")
    group_legend(figure, {_title(name): colour for name, colour in colours.items()})
    return figure


def _name_steps(axes: Axes, names: pd.Index | pd.Series) -> None:
    step = -(-len(names) // MOST_TICKS)
    axes.set_xticks(range(0, len(names), step), [str(name) for name in names][::step], fontsize=8)


def loading_map(factor: pd.DataFrame) -> Figure:
    """Each component over a mode with no order, such as cell type."""
    figure = new_figure(min(9.4, 3.6 + 0.7 * factor.shape[1]), min(8, 1.4 + 0.22 * len(factor)))
    numbers = "{:.2f}" if factor.size <= 150 else None
    heat_map(
        figure.subplots(), factor.rename(columns=_title), diverging=True, label="loading", numbers=numbers
    )
    return figure


def explained(table: pd.DataFrame) -> Figure:
    """Columns of percentages against the number of components, which is the first column."""
    figure = new_figure(4.5, 2.8)
    axes = figure.subplots()
    for (name, column), colour in zip(table.iloc[:, 1:].items(), PALETTE, strict=False):
        axes.plot(table.iloc[:, 0], column.clip(lower=0), "o-", color=colour, markersize=3.5, label=name)
    axes.set(xlabel="components", ylabel="%", ylim=(-3, 103))
    axes.locator_params(axis="x", integer=True)
    axes.legend(fontsize=8)
    return figure


def influence(table: pd.DataFrame) -> Figure:
    modes = table.groupby("mode", sort=False)
    figure, panels = _panels(len(modes), across=3, width=3.2, height=3.3)
    for axes, (mode, rows) in zip(panels, modes, strict=True):
        colours = np.where(rows["outlying"], PALETTE[5], MUTED)
        axes.scatter(rows["t_squared"], rows["residual"], c=colours, s=14, linewidths=0)
        axes.axvline(rows["t_squared_limit"].iloc[0], color=FAINT, linestyle="--")
        axes.axhline(rows["residual_limit"].iloc[0], color=FAINT, linestyle="--")
        excess = np.maximum(
            rows["t_squared"] / rows["t_squared_limit"], rows["residual"] / rows["residual_limit"]
        )
        named = (
            rows
            if len(rows) <= ALL_NAMED
            else rows.loc[excess[rows["outlying"]].nlargest(OUTLIERS_NAMED).index]
        )
        middle = np.mean(axes.get_xlim())
        for name, x, y in zip(named["name"], named["t_squared"], named["residual"], strict=True):
            side = "right" if x > middle else "left"
            axes.text(x, y, f" {name} ", ha=side, va="bottom", fontsize=6.5, in_layout=False)
        axes.set(
            title=textwrap.shorten(str(mode), 40), xlabel="Hotelling's T²", ylabel="sum of squared residuals"
        )
    return figure


def projection(cultures: pd.DataFrame, tissue: pd.DataFrame, distances: pd.DataFrame, time: str) -> Figure:
    """The cultures among the tissue, and their distance from it at each time."""
    figure = new_figure(9.4, 3.6)
    plane, course = figure.subplots(1, 2)
    x, y = "component_1", "component_2" if "component_2" in tissue else "full_distance"
    shades = colormaps[SEQUENTIAL](np.linspace(0, 0.95, len(distances)))
    steps = pd.Index(distances["time"]).get_indexer(cultures["time"])
    plane.scatter(tissue[x], tissue[y], marker="+", color=MUTED, s=24, linewidths=1, label="tissue")
    plane.scatter(cultures[x], cultures[y], c=shades[steps], s=16, linewidths=0, label="cultures")
    plane.set(xlabel=_title(x), ylabel=_title(y))
    plane.legend(fontsize=8)
    places = np.arange(len(distances))
    course.axhspan(0, tissue["distance"].quantile(0.95), color=FAINT, alpha=0.6, linewidth=0)
    course.vlines(places, distances["distance_low"], distances["distance_high"], color=MUTED, linewidth=1)
    course.plot(places, distances["distance"], color=MUTED, linewidth=1)
    course.scatter(places, distances["distance"], c=shades, s=30, zorder=3)
    _name_steps(course, distances["time"])
    course.set(xlabel=time, ylabel="distance from the tissue's centre", ylim=(0, None))
    return figure
