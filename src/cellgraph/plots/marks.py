"""Small things drawn onto existing axes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from numpy.typing import ArrayLike

from cellgraph.core.units import unit_label
from cellgraph.plots.colours import INK, group_colours

LEGEND_ROWS = 20


def round_length(longest: float) -> float:
    """The longest of 1, 2 or 5 times a power of ten that fits.

    >>> round_length(170), round_length(0.7)
    (100.0, 0.5)
    """
    power = 10.0 ** math.floor(math.log10(longest))
    return max(step * power for step in (1, 2, 5) if step == 1 or step * power <= longest)


def scale_bar(axes: Axes, unit: str | None, *, pixel_size: float = 1.0) -> None:
    """Add a scale bar. Call it once the limits are set; one step of the axes is `pixel_size` units long."""
    span = float(abs(np.diff(axes.get_xlim())[0]))
    length = round_length(span * pixel_size / 4)
    bar = AnchoredSizeBar(
        axes.transData,
        length / pixel_size,
        f"{length:g} {unit_label(unit)}",
        "lower right",
        pad=0.35,
        borderpad=0.5,
        sep=3,
        color=INK,
        size_vertical=span / 250,
        fontproperties=FontProperties(size=8),
    )
    bar.patch.set(alpha=0.8, linewidth=0)
    axes.add_artist(bar)


def group_legend(figure: Figure, colours: Mapping[Any, str], title: str | None = None) -> None:
    """Add a key of coloured dots to the right of a figure."""
    dots = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours.values()]
    figure.legend(
        dots,
        [str(name) for name in colours],
        title=title,
        loc="outside right upper",
        ncols=max(1, math.ceil(len(dots) / LEGEND_ROWS)),
        fontsize=8,
        handletextpad=0.2,
        alignment="left",
    )


def strip_plot(
    axes: Axes, values: ArrayLike, groups: ArrayLike, *, colours: Mapping[Any, str] | None = None
) -> None:
    """A dot per value in a column per group, with a line at each group's median."""
    values, groups = np.asarray(values, float), np.asarray(groups, object)
    colours = colours or group_colours(groups)
    for place, (name, colour) in enumerate(colours.items()):
        own = np.sort(values[(groups == name) & np.isfinite(values)])
        if not len(own):
            continue
        # Golden-ratio steps keep neighbouring values apart without a random draw.
        spread = (np.arange(len(own)) * 0.618034 + 0.5) % 1 - 0.5
        axes.plot(place + 0.5 * spread, own, "o", color=colour, markersize=4, alpha=0.8, markeredgewidth=0)
        axes.plot([place - 0.33, place + 0.33], [np.median(own)] * 2, color=INK, linewidth=1.3)
    axes.set_xticks(range(len(colours)), [str(name) for name in colours])
    axes.set_xlim(-0.6, len(colours) - 0.4)
    axes.locator_params(axis="y", nbins=4)
