"""Correlation maps, and the bipartite graph of how clusters change."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellgraph.analysis.correlation.result import Change, CorrelationMap
from cellgraph.plots import INK, PALETTE, heat_map, new_figure

ACROSS = 3
NAMED_FEATURES = 25
SMALLEST_NAMED_BLOCK = 0.025
GAP = 0.05


def regrouped_maps(maps: Sequence[CorrelationMap]) -> Figure:
    figure, panels = _panels(maps)
    for axes, one in zip(panels, maps, strict=True):
        order = np.argsort(one.clusters, kind="stable")[np.sum(one.clusters == 0) :]
        label = "r" if one is maps[-1] else None
        _blocked_map(
            axes, one.r.iloc[order, order], one.clusters[order], diverging=True, limits=(-1, 1), label=label
        )
    return figure


def significance_maps(maps: Sequence[CorrelationMap]) -> Figure:
    figure, panels = _panels(maps)
    for axes, one in zip(panels, maps, strict=True):
        label = "|r|" if one is maps[-1] else None
        sizes = one.r.abs().where(one.significant)
        _blocked_map(axes, sizes, one.families, limits=(0, 1), label=label, colour_map="Blues")
    return figure


def _panels(maps: Sequence[CorrelationMap]) -> tuple[Figure, list[Axes]]:
    across = min(len(maps), ACROSS)
    down = math.ceil(len(maps) / across)
    side = min(9 / across, 4.6)
    figure = new_figure(side * across + 0.6, side * down)
    panels = [figure.add_subplot(down, across, place + 1) for place in range(len(maps))]
    for axes, one in zip(panels, maps, strict=True):
        axes.set_title(f"{one.group} ({one.patients})")
        axes.set_box_aspect(1)
    return figure, panels


def _blocked_map(axes: Axes, matrix: pd.DataFrame, blocks: np.ndarray, **style: Any) -> None:
    """Rule off each run of equal values and, where features are too many to name, name the runs."""
    heat_map(axes, matrix, names=len(blocks) <= NAMED_FEATURES, **style)
    starts = np.flatnonzero(np.r_[True, blocks[1:] != blocks[:-1]])
    sizes = np.diff(starts, append=len(blocks))
    for rule in (axes.hlines, axes.vlines):
        rule(starts[1:] - 0.5, -0.5, len(blocks) - 0.5, color=INK, linewidth=0.4)
    if len(blocks) > NAMED_FEATURES:
        named = sizes >= SMALLEST_NAMED_BLOCK * len(blocks)
        middles, names = (starts + sizes / 2 - 0.5)[named], [str(name) for name in blocks[starts][named]]
        axes.set_yticks(middles, names, fontsize=7.5)
        slant, side = (0, "center") if blocks.dtype.kind in "iu" else (45, "right")
        axes.set_xticks(middles, names, fontsize=7.5, rotation=slant, ha=side)


def cluster_links(change: Change) -> Figure:
    """Clusters as bars whose height is their size, joined by bands as wide as the features that they share."""
    links = change.links
    total = links["count"].sum()
    tops = pd.DataFrame(index=links.index)
    figure = new_figure(4.5, 3.6)
    axes = figure.subplots()
    for x, own, other in ((0, "cluster_a", "cluster_b"), (1, "cluster_b", "cluster_a")):
        ordered = links.sort_values([own, other])
        tops[own] = (
            ordered["count"].cumsum() - ordered["count"] + GAP * total * ordered[own].rank(method="dense")
        )
        for cluster, rows in ordered.groupby(own):
            top, size = tops.loc[rows.index, own].min(), rows["count"].sum()
            axes.vlines(x, top, top + size, color=INK, linewidth=5)
            side = "left" if x else "right"
            axes.text(
                1.08 * x - 0.04, top + size / 2, f"{cluster} ({size})", ha=side, va="center", fontsize=8
            )
    along = np.linspace(0, 1, 30)
    for (cluster, count), (left, right) in zip(
        links[["cluster_a", "count"]].to_numpy(), tops.to_numpy(), strict=True
    ):
        edge = left + (right - left) * along**2 * (3 - 2 * along)
        axes.fill_between(
            along, edge, edge + count, color=PALETTE[(cluster - 1) % len(PALETTE)], alpha=0.5, linewidth=0
        )
    axes.set_xticks([0, 1], [change.first.group, change.second.group])
    axes.set(xlim=(-0.3, 1.3), yticks=[])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
