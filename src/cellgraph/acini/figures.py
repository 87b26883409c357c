"""Radial profiles and features, by group."""

import math
from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from cellgraph.acini.polarity import RINGS
from cellgraph.plots import group_colours, group_legend, new_figure, strip_plot

PANELS_PER_ROW = 4
UPRIGHT_LETTERS = 22


def radial_profiles(profiles: pd.DataFrame, groups: pd.Series) -> Figure:
    """The mean of each group's images, with the range of the middle half of them. `groups` is by sample."""
    stains, colours = profiles["stain"].unique(), group_colours(groups)
    figure = new_figure(1.6 + 2.7 * len(stains), 2.8)
    by_image = profiles.groupby(["stain", "sample", "radius"])["stained_share"].mean().unstack()
    for axes, stain in zip(
        figure.subplots(1, len(stains), sharey=True, squeeze=False)[0], stains, strict=True
    ):
        for group, rows in by_image.loc[stain].groupby(groups):
            middle = rows.columns - RINGS[0] / 2
            axes.fill_between(
                middle, *rows.quantile([0.25, 0.75]).to_numpy(), color=colours[group], alpha=0.2, lw=0
            )
            axes.plot(middle, rows.mean(), color=colours[group])
        axes.set(title=stain, xlabel="Share of the circumscribed radius", xlim=(0, 1))
    figure.axes[0].set(ylabel="Stained share of the ring", ylim=(0, None))
    group_legend(figure, colours)
    return figure


def features_by_group(table: pd.DataFrame, names: Sequence[str], groups: pd.Series) -> Figure:
    """A panel per feature with a dot per acinus. `groups` is by sample."""
    rows, colours = math.ceil(len(names) / PANELS_PER_ROW), group_colours(groups)
    # Laying out so many panels automatically takes seconds.
    figure = new_figure(10, (height := 1.1 + 1.8 * rows), layout=None)
    figure.subplots_adjust(0.07, 0.9 / height, 0.99, 1 - 0.3 / height, wspace=0.33, hspace=0.3)
    slanted = len(colours) * max(map(len, colours)) > UPRIGHT_LETTERS
    for place, name in enumerate(names):
        axes = figure.add_subplot(rows, PANELS_PER_ROW, place + 1)
        strip_plot(axes, table[name], table["sample"].map(groups), colours=colours)
        axes.set_title(name)
        if place < (rows - 1) * PANELS_PER_ROW:
            axes.set_xticks([])
        elif slanted:
            axes.set_xticks(range(len(colours)), list(colours), rotation=30, ha="right")
    return figure
