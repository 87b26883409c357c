"""Figures of a stage's network, its communities, its nulls and its principal components."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from numpy.typing import NDArray
from scipy import ndimage

from cellgraph.core import counted, listed
from cellgraph.embryos.aligning import ACROSS, ALONG, PATTERN
from cellgraph.embryos.layout import lay_out
from cellgraph.embryos.network import BINS, COMPONENTS, GeneNetwork
from cellgraph.embryos.stages import Stage
from cellgraph.plots import ACCENT, FAINT, INK, MUTED, PALETTE, new_figure

MOST_NAMES = 100
MOST_LINES = 4000
MOST_PATTERNS = 24
PATTERNS_PER_ROW = 4
LONGEST_NAME = 18


def network_figure(network: GeneNetwork) -> Figure:
    """The linked genes, coloured by community. Of a dense network only some edges are drawn."""
    genes = network.genes
    places, linked = lay_out(genes, network.pairs), (genes["degree"] > 0).to_numpy()
    low, high = np.nanmin(places, axis=0) - 0.9, np.nanmax(places, axis=0) + 0.9
    inches = min(0.5, *(np.array([9, 7]) / (high - low)))
    figure = new_figure(*((high - low) * inches), layout="none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect=1)
    drawn = network.pairs[:, :: math.ceil(len(network.edges) / MOST_LINES)]
    named = linked.sum() <= MOST_NAMES
    style = {"linewidths": 0.9, "alpha": 0.5} if named else {"linewidths": 0.3, "alpha": 0.25}
    axes.add_collection(LineCollection(list(places[drawn.T]), colors=MUTED, rasterized=not named, **style))
    size = min(9, 50 * inches) ** 2
    axes.scatter(
        places[linked, 0],
        places[linked, 1],
        s=size,
        c=_colours(genes["community"][linked]),
        lw=0,
        zorder=2,
        rasterized=not named,
    )
    for name, place in zip(genes["gene"][linked], places[linked], strict=True) if named else ():
        box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.3}
        axes.annotate(_short(name), place, (0, 6), textcoords="offset points", ha="center", size=8, bbox=box)
    axes.set_axis_off()
    return figure


def community_patterns(stage: Stage) -> Figure:
    """The mean pattern of each of the largest communities."""
    count = min(int(stage.genes["community"].max()), MOST_PATTERNS)
    columns, rows = min(count, PATTERNS_PER_ROW), math.ceil(count / PATTERNS_PER_ROW)
    figure = new_figure(2.3 * columns, 1.35 * rows, layout="none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 2.3 * columns), ylim=(1.35 * rows, 0))
    for place in range(count):
        members = (stage.genes["community"] == place + 1).to_numpy()
        left, top = 2.3 * (place % columns) + 0.1, 1.35 * (place // columns) + 0.27
        pattern = _in_ellipse(stage.patterns[members].mean(axis=0))
        box = (left, left + 2, top + 0.8, top)
        axes.imshow(pattern, cmap="Purples", vmin=0, extent=box, aspect="auto", interpolation="none")
        axes.add_patch(
            Ellipse((left + 1, top + 0.4), 2, 0.8, fill=False, color=_colours([place + 1])[0], lw=1.6)
        )
        axes.text(left + 1, top - 0.07, f"{place + 1}: {counted(members.sum(), 'gene')}", ha="center", size=9)
        hubs = stage.genes[members].sort_values("degree", ascending=False, kind="stable")["gene"]
        names = _short(listed(map(_short, hubs), 3), 40)
        axes.text(left + 1, top + 0.97, names, ha="center", size=7.5, color=MUTED)
    axes.set_axis_off()
    return figure


def stage_figure(network: GeneNetwork, similarity: str) -> Figure:
    """The similarities against both nulls, the genes on two principal components, and those components."""
    figure = new_figure(10, 5, layout="none")
    grid = figure.add_gridspec(
        2, 28, left=0.08, bottom=0.1, right=0.98, top=0.97, wspace=0, hspace=0.45, height_ratios=(3, 2)
    )
    _nulls(figure.add_subplot(grid[0, :13]), network, similarity)
    scores, along = figure.add_subplot(grid[0, 16:]), figure.add_subplot(grid[1, :19])
    across = figure.add_subplot(grid[1, 20:], sharey=along)
    genes, points = network.genes, network.genes[COMPONENTS].fillna(0).to_numpy()
    many = len(genes) > MOST_NAMES
    scores.scatter(
        points[:, 0], points[:, 1], s=6 if many else 22, c=_colours(genes["community"]), lw=0, rasterized=many
    )
    for name, place in zip(genes["gene"], points, strict=True) if len(genes) <= 15 else ():
        scores.annotate(_short(name), place, (0, 4), textcoords="offset points", ha="center", size=7.5)
    labels = [
        f"PC{n}" + ("" if np.isnan(share) else f" ({share:.0f}%)")
        for n, share in enumerate(network.explained, 1)
    ]
    scores.set(xlabel=labels[0], ylabel=labels[1])
    scores.margins(0.12)
    for axes, part, size in ((along, slice(ALONG), ALONG), (across, slice(ALONG, None), ACROSS)):
        axes.axhline(0, color=FAINT, lw=0.8)
        for (name, weights), colour in zip(
            network.weights.iloc[part].items(), (INK, PALETTE[5]), strict=True
        ):
            axes.plot(np.linspace(0, 100, size), weights, color=colour, lw=1.3, label=name.upper())
        axes.set_xlim(0, 100)
    along.set(xlabel="From the head to the tail, %", ylabel="Weight")
    along.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 0.97), borderaxespad=0)
    across.set(xlabel="From the back to the belly, %")
    across.tick_params(labelleft=False)
    return figure


def _nulls(axes: Axes, network: GeneNetwork, similarity: str) -> None:
    axes.stairs(network.histogram, BINS, fill=True, color=FAINT, label="Observed")
    heights = [network.histogram.max()]
    for (name, null), colour in zip(network.nulls.items(), (PALETTE[1], ACCENT), strict=True):
        expected = np.histogram(null.scores, BINS)[0] * network.possible / len(null.scores)
        axes.stairs(expected, BINS, color=colour, lw=1.3, label=f"{name.capitalize()} null")
        heights.append(expected.max())
    axes.axvline(network.threshold, color=INK, lw=0.8, ls="--")
    information = similarity == "mutual-information"
    axes.set(
        xlabel="Normalised mutual information" if information else "Correlation", ylabel="Pairs of genes"
    )
    # The shuffled null is a spike that would flatten all else.
    axes.set(xlim=(0 if information else -1, 1), ylim=(0, 1.4 * max(heights[0], heights[2])))
    axes.legend(loc="upper right" if information else "upper left")


def _in_ellipse(pattern: NDArray) -> NDArray:
    """A map, whose columns all have one height, drawn back into an embryo's outline."""
    y, x = np.meshgrid(np.linspace(-1, 1, 80), np.linspace(-0.995, 0.995, 200), indexing="ij")
    height = y / np.sqrt(1 - x**2)
    places = [(height + 1) / 2 * PATTERN[0] - 0.5, (x + 1) / 2 * PATTERN[1] - 0.5]
    return np.where(
        np.abs(height) <= 1, ndimage.map_coordinates(pattern, places, order=1, mode="nearest"), np.nan
    )


def _colours(communities: NDArray | list[int]) -> list[str]:
    return [PALETTE[(number - 1) % len(PALETTE)] if number else FAINT for number in communities]


def _short(text: str, longest: int = LONGEST_NAME) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
