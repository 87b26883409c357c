"""The cells that carry a top feature, drawn on the samples at its two extremes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import matplotlib.figure
import numpy as np
import pandas as pd

from cellgraph import features, plots
from cellgraph.pipeline.measuring import MeasuredSample, linked
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stages import Measurements
from cellgraph.plots.heat_maps import colour_bar
from cellgraph.report import Figure, Section
from cellgraph.settings.features import FeatureSettings

if TYPE_CHECKING:
    from cellgraph.analysis.comparison.result import Comparison

MOST_FEATURES = 2
MOST_DOTS = 60_000


def section(measured: Measurements, comparison: Comparison) -> Section:
    samples = {sample.stored.name: sample for sample in measured.samples}
    figures: list[Figure] = []
    for column in comparison.top:
        about = comparison.cohort.columns.loc[column]
        feature = features.describe(about["feature"])
        ends = comparison.extremes.query("column == @column").drop_duplicates("end")
        if feature and feature.per_cell and len(ends) == 2 and len(figures) < MOST_FEATURES:
            panels = {
                f"{row.end.capitalize()}: {row.sample} ({row.label})": _cell_values(
                    samples[row.sample], measured.recipe, about, feature.per_cell
                )
                for row in ends.itertuples()
            }
            caption = (
                f"{column}: {feature.meaning.rstrip('.')}. "
                f"Cells are coloured by their {feature.per_cell}, grey if none."
            )
            figures.append(
                Figure(f"cells_{column}", _draw(panels, feature.per_cell, measured.recipe.unit), caption)
            )
    return Section("Where it shows in the tissue", figures)


def _cell_values(sample: MeasuredSample, recipe: Recipe, about: pd.Series, name: str) -> pd.DataFrame:
    _, graphs = linked(sample.stored, recipe)
    graph = graphs.get(about["graph"]) or next(iter(graphs.values()))
    assert graph.cells is not None
    compartment = about["compartment"] if about["compartment"] in graph.cells.types else "all"
    options = recipe.settings.stage(FeatureSettings).given()
    values = features.cell_values(graph, compartment=compartment, names=[name], **options)[name]
    cells = graph.cells.to_frame()[["x", "y"]].assign(value=values).iloc[graph.cells.order]
    return cells.iloc[:: 1 + len(cells) // MOST_DOTS]


def _draw(panels: dict[str, pd.DataFrame], name: str, unit: str | None) -> matplotlib.figure.Figure:
    values = pd.concat(panels.values())["value"]
    low, high = values.quantile([0.02, 0.98]).fillna(0)
    # Where nearly all cells are alike, the few others are what the feature counts.
    low, high = (low, high) if low < high else values.quantile([0, 1]).fillna(0)
    figure = plots.new_figure(9, 4.2)
    for axes, (title, cells) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        size = np.clip(22_000 / max(len(cells), 1), 0.3, 30)
        style = {"s": size, "linewidths": 0, "rasterized": True}
        axes.scatter("x", "y", data=cells[cells["value"].isna()], color=plots.FAINT, **style)
        dots = axes.scatter(
            "x", "y", c="value", data=cells.dropna(), cmap=plots.SEQUENTIAL, vmin=low, vmax=high, **style
        )
        axes.set(title=title, aspect="equal")
        axes.invert_yaxis()
        axes.set_axis_off()
        plots.scale_bar(axes, unit)
    colour_bar(axes, dots, name)
    return figure
