"""The report's part on cellular neighbourhoods: what each holds, how common it is, and where it lies."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import matplotlib.figure
import numpy as np
import pandas as pd

from cellgraph import plots
from cellgraph.analysis.group_means import EVERYONE, FamilyValues
from cellgraph.core import Cells
from cellgraph.features.neighbourhoods import Neighbourhoods, share_name
from cellgraph.report import Block, Figure, Section, Table

if TYPE_CHECKING:
    from cellgraph.analysis.cohort import Cohort
    from cellgraph.analysis.comparison.result import Comparison

MOST_MAPS = 6
MAPS_IN_A_ROW = 3
MOST_DOTS = 60_000
LONGEST_TYPE = 22


def neighbourhood_section(
    table: pd.DataFrame,
    type_values: Mapping[str, Any],
    cohort: Cohort | None,
    comparison: Comparison | None,
    cells_of: Callable[[str], Cells],
) -> Section:
    """Composition, shares and maps. `cells_of` loads a sample's cells by name. Empty without neighbourhoods."""
    found = Neighbourhoods.from_study(type_values)
    values = FamilyValues.of("neighbourhoods", table, cohort, comparison)
    if found is None or values is None:
        return Section("Cellular neighbourhoods", [])
    names = short_names(found.composition)
    by_feature = {share_name(number): name for number, name in names.items()}
    unit = "patient" if cohort and cohort.grouped else "sample"
    maps = {
        sample if group == EVERYONE else f"{sample} ({group})": cells_of(sample)
        for group, sample in typical_samples(values).items()
    }
    blocks: list[Block] = [
        Figure(
            "neighbourhoods",
            _draw_summary(found.composition.rename(index=names), values, list(by_feature)),
            f"Cells were clustered, without labels, by the types of their {found.window} nearest cells. Left: the "
            f"types that make up each neighbourhood. Right: its share of the cells{values.where}, a dot per {unit}.",
        ),
        Figure(
            "neighbourhood_map",
            _draw_maps(maps, found, names),
            "Each cell in the colour of its neighbourhood, in the sample nearest to its group's mean shares.",
        ),
    ]
    if len(values.tests):
        caption = f"Tests of the shares, with the {unit} as the unit. Shares also follow the composition."
        blocks.append(Table(values.test_table(by_feature, "neighbourhood"), caption))
    return Section("Cellular neighbourhoods", blocks)


def short_names(composition: pd.DataFrame) -> dict[int, str]:
    """Each neighbourhood's number with its main type, and the next if that is at least half as common.

    >>> short_names(pd.DataFrame({"B": [0.9, 0.4], "T": [0.1, 0.6]}, index=[1, 2]))
    {1: '1: B 90%', 2: '2: T 60% + B'}
    """
    names = {}
    for number, shares in composition.iterrows():
        main = shares[shares >= shares.max() / 2].nlargest(2).index
        clipped = [name if len(name) <= LONGEST_TYPE else f"{name[: LONGEST_TYPE - 1]}…" for name in main]
        clipped[0] += f" {shares.max():.0%}"
        names[number] = f"{number}: {' + '.join(clipped)}"
    return names


def typical_samples(values: FamilyValues) -> dict[str, str]:
    """For each group, the sample whose shares are nearest to the mean of its patients."""
    means = values.patients.groupby("group").mean()
    gaps = {
        group: (values.samples.loc[group] - means.loc[group]).abs() for group in values.groups[:MOST_MAPS]
    }
    return {group: gap.sum(axis=1).idxmin()[-1] for group, gap in gaps.items()}


def _draw_summary(
    composition: pd.DataFrame, values: FamilyValues, features: list[str]
) -> matplotlib.figure.Figure:
    labels = min(0.05 * composition.columns.str.len().max(), 1.8)
    figure = plots.new_figure(10, 1.1 + labels + min(0.4 * len(composition), 9))
    widths = [np.clip(composition.shape[1] / 6, 0.7, 2.5), 1]
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=widths)
    plots.heat_map(left, 100 * composition, limits=(0, 100), colour_map="Blues")
    colours, patients = plots.group_colours(values.groups), values.patients
    for place, group in enumerate(values.groups):
        shares = 100 * patients.loc[group, features].to_numpy()
        heights = np.arange(len(features)) + 0.7 * ((place + 0.5) / len(values.groups) - 0.5)
        right.scatter(shares, np.tile(heights, (len(shares), 1)), 12, colours[group], alpha=0.7, linewidths=0)
    right.hlines(np.arange(len(features) - 1) + 0.5, 0, 1, plots.FAINT, transform=right.get_yaxis_transform())
    left.set_title("% of the neighbourhood's cells")
    right.set_title("% of all cells")
    right.tick_params(left=False)
    if len(values.groups) > 1:
        plots.group_legend(figure, {group: colours[group] for group in values.groups})
    return figure


def _draw_maps(
    maps: dict[str, Cells], found: Neighbourhoods, names: dict[int, str]
) -> matplotlib.figure.Figure:
    by_place = plots.group_colours(f"{number:02}" for number in names)
    colours = np.array(list(by_place.values()))
    columns = min(len(maps), MAPS_IN_A_ROW)
    rows, side = math.ceil(len(maps) / columns), min(7.6 / columns, 5)
    figure = plots.new_figure(side * columns + 2.4, max((side + 0.3) * rows, 0.2 * min(len(names), 20) + 0.5))
    for place, (title, cells) in enumerate(maps.items()):
        shown = cells.order[:: 1 + len(cells) // MOST_DOTS]
        size = np.clip(2_600 * side**2 / len(shown), 0.5, 30)
        axes = figure.add_subplot(rows, columns, place + 1)
        own = colours[found.assign(cells, shown) - 1]
        axes.scatter(cells.points[shown, 0], cells.points[shown, 1], size, own, linewidths=0, rasterized=True)
        axes.set(title=title, aspect="equal")
        axes.invert_yaxis()
        axes.set_axis_off()
        plots.scale_bar(axes, cells.unit)
    plots.group_legend(figure, dict(zip(names.values(), colours, strict=True)))
    return figure
