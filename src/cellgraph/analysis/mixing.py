"""The report's part on which cell types sit next to which."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

import matplotlib.figure
import numpy as np
import pandas as pd

from cellgraph import plots
from cellgraph.analysis.group_means import FamilyValues
from cellgraph.core import counted
from cellgraph.features.mixing import FEWEST_CELLS, pair_name
from cellgraph.report import Block, Figure, Section, Table

if TYPE_CHECKING:
    from cellgraph.analysis.cohort import Cohort
    from cellgraph.analysis.comparison.result import Comparison

PANELS_IN_A_ROW = 3
MOST_GROUPS = 12
LISTED_PAIRS = 10
# Two doublings either way span the colours, so that one empty pair does not wash out the rest.
WIDEST = 2.0
# Darker than the middle of the scale, which means "typical".
TOO_FEW = "#b9c0c8"


def mixing_section(
    table: pd.DataFrame, types: Sequence[str], cohort: Cohort | None, comparison: Comparison | None
) -> Section:
    """A type-by-type heat map for each group, and the pairs that differ most. Empty without mixing features."""
    values = FamilyValues.of("mixing", table, cohort, comparison)
    if values is None:
        return Section("Which cell types mix", [])
    pairs = {pair_name(*pair): pair for pair in product(types, repeat=2)}
    pairs = {name: pair for name, pair in pairs.items() if name in values.samples}
    matrices = group_matrices(values, pairs)
    found = [pairs[name] for name in values.tests.index[values.tests["found"]] if name in pairs]
    unit = "patient" if cohort and cohort.grouped else "sample"
    sizes = values.patients.groupby("group").size()
    panels = {f"{group} ({counted(sizes[group], unit)})": matrix for group, matrix in matrices.items()}
    caption = (
        f"How often two nearby cells are linked, against the typical pair of types; the mean over {unit}s. "
        f"Red types sit together and blue ones apart. Grey has too few cells: under {FEWEST_CELLS} of a type, "
        "or too few near each other."
    )
    caption += " A dot marks a pair whose test passed the false discovery rate." * bool(found)
    caption += f" Only the first {MOST_GROUPS} groups are drawn." * (len(panels) > MOST_GROUPS)
    blocks: list[Block] = [Figure("mixing", _draw(dict(list(panels.items())[:MOST_GROUPS]), found), caption)]
    if len(values.tests):
        shown = values.test_table({name: " with ".join(pair) for name, pair in pairs.items()}, "pair")
        caption = (
            f"{len(found)} of {counted(len(shown), 'pair')} passed the false discovery rate, with the {unit} "
            "as the unit. These are the clearest; differences.csv has all."
        )
        blocks.append(Table(shown.head(LISTED_PAIRS), caption))
    return Section(f"Which cell types mix{values.where}", blocks)


def group_matrices(values: FamilyValues, pairs: dict[str, tuple[str, ...]]) -> dict[str, pd.DataFrame]:
    """Each group's symmetric matrix of mixing, in which every patient weighs the same."""
    means = values.patients[list(pairs)].groupby("group").mean().dropna(axis=1, how="all")
    first, second = ([pairs[name][side] for name in means] for side in (0, 1))
    types = pd.Index(sorted({*first, *second}))
    rows, columns, matrices = types.get_indexer(first), types.get_indexer(second), {}
    for group in values.groups:
        matrix = np.full((len(types), len(types)), np.nan)
        matrix[rows, columns] = matrix[columns, rows] = means.loc[group]
        matrices[group] = pd.DataFrame(matrix, types, types)
    return matrices


def _draw(panels: dict[str, pd.DataFrame], found: list[tuple[str, ...]]) -> matplotlib.figure.Figure:
    types = next(iter(panels.values())).index
    columns = min(len(panels), PANELS_IN_A_ROW if len(types) <= 20 else 2)
    rows = math.ceil(len(panels) / columns)
    side = min(1.2 + 0.22 * len(types), 7.6 / columns)
    labels = min(0.07 * types.str.len().max(), 2.5)
    figure = plots.new_figure(max(side, 1.8) * columns + labels + 1.3, (side + 0.7 * labels + 0.5) * rows)
    dots = np.array([types.get_indexer(pair) for pair in found], int).reshape(-1, 2)
    for place, (title, matrix) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, place + 1)
        doublings = np.log2(matrix.clip(lower=2**-WIDEST))
        picture = plots.heat_map(axes, doublings, label=None, diverging=True, limits=(-WIDEST, WIDEST))
        picture.set_cmap(picture.get_cmap().with_extremes(bad=TOO_FEW))
        x, y = np.vstack([dots, dots[:, ::-1]]).T
        axes.scatter(x, y, s=14, color=plots.INK, edgecolors="white", linewidths=0.6)
        axes.set_title(title)
        axes.tick_params(labelleft=place % columns == 0)
    bar = figure.colorbar(picture, ax=figure.axes, shrink=0.7, aspect=22, pad=0.02, extend="both")
    ticks = np.arange(-WIDEST, WIDEST + 1)
    bar.set_ticks(ticks.tolist(), labels=[f"{2**tick:g}×" for tick in ticks])
    bar.ax.spines[:].set_visible(False)
    return figure
