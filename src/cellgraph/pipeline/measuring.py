"""The stage that links each sample's cells and measures the graphs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cellgraph import features, graphs
from cellgraph.core import CellGraph, Tissue
from cellgraph.features.neighbourhoods import Neighbourhoods, shared_type_values
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stored import OnDemand, StoredSample, cells_of_all
from cellgraph.runner import Workshop, fingerprint, load_frame, save_frame
from cellgraph.settings.features import FeatureSettings
from cellgraph.settings.graphs import GraphSettings
from cellgraph.settings.pipeline import DetailSettings

BYTES_PER_CELL = 4_000
TEXT_COLUMNS = ["sample", "compartment", "graph", "unit", "estimated"]

type Draw = Callable[[Tissue, CellGraph, pd.DataFrame, Path], None]
"""Writes a picture of a sample's first graph and its cells' values into the folder of its tables."""


@dataclass(frozen=True)
class MeasuredSample:
    """A sample and the folder with its tables: features, links, cell_values and, on request, map."""

    stored: StoredSample
    folder: Path

    def table(self, name: str) -> pd.DataFrame:
        return load_frame(self.folder / name)


def share_graph_values(samples: Sequence[StoredSample], recipe: Recipe) -> Recipe:
    """The recipe with the link radius and its like, the way of estimating, and the neighbourhoods fixed."""
    samples = sorted(samples, key=lambda sample: sample.name)
    graph_settings, feature_settings = (
        recipe.settings.stage(GraphSettings),
        recipe.settings.stage(FeatureSettings),
    )
    cells, with_images = cells_of_all(samples), graph_settings.needs_image or graph_settings.needs_labels
    values = graphs.shared_graph_values(
        OnDemand(samples, StoredSample.tissue) if with_images else cells, graph_settings
    )
    values |= features.shared_feature_values((sample.about["count"] for sample in samples), feature_settings)
    if recipe.type_values is None:
        recipe = replace(recipe, type_values=shared_type_values(cells, feature_settings))
    return recipe.sharing(values)


def measure_samples(
    samples: Sequence[StoredSample],
    recipe: Recipe,
    details: DetailSettings,
    workshop: Workshop,
    draw: Draw | None,
) -> list[MeasuredSample]:
    settings = recipe.settings
    shared = [
        settings.stage(GraphSettings).given(),
        settings.stage(FeatureSettings).given(),
        recipe.type_values,
    ]
    by_name = {sample.name: sample for sample in samples}
    folders = workshop.run(
        partial(_measure, recipe, details.map_window, draw),
        by_name,
        key=lambda sample: fingerprint("measure", sample.identity, shared, details.map_window),
        description="Measuring graphs",
        bytes_each=BYTES_PER_CELL * max((sample.about["count"] for sample in samples), default=0),
    )
    return [MeasuredSample(by_name[name], folder) for name, folder in folders.items()]


def linked(sample: StoredSample, recipe: Recipe) -> tuple[Tissue, dict[str, CellGraph]]:
    tissue = sample.tissue()
    return tissue, graphs.build_graphs(tissue, recipe.settings.stage(GraphSettings))


def stacked(measured: Sequence[MeasuredSample], table: str) -> pd.DataFrame:
    """One of the samples' tables, one under the other."""
    frames = [sample.table(table) for sample in measured]
    frame = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    first = [name for name in TEXT_COLUMNS if name in frame]
    return frame[[*first, *frame.columns.drop(first)]]


def describe_links(links: pd.DataFrame) -> Iterator[tuple[str, float]]:
    """For each graph, a sentence on how well its cells are linked, and the mean degree."""
    for name, rows in links.groupby("graph", sort=False) if "graph" in links else [("", links)]:
        cells = max(1, rows["cells"].sum())
        degree, isolated = 2 * rows["edges"].sum() / cells, rows["isolated"].sum() / cells
        where = f"In {name}, the" if name else "The"
        yield f"{where} mean degree is {degree:.1f} and {isolated:.1%} of the cells are isolated.", degree


def _measure(
    recipe: Recipe, map_window: float | None, draw: Draw | None, sample: StoredSample, folder: Path
) -> None:
    tissue, sample_graphs = linked(sample, recipe)
    settings = recipe.settings.stage(FeatureSettings)
    neighbourhoods = Neighbourhoods.from_study(recipe.type_values or {})
    tables: dict[str, list[pd.DataFrame]] = {}
    for name, graph in sample_graphs.items():
        assert graph.cells is not None
        measured = features.measure_tissue(graph, tissue, settings, study=recipe.type_values)
        places = graph.cells.to_frame().filter(["x", "y", "z", "cell_type"])
        if neighbourhoods and graph.cells.types and "gland_cells" not in graph.cells.table:
            places["neighbourhood"] = neighbourhoods.assign(graph.cells)
        counts = {"cells": len(graph), "edges": graph.edge_count, "isolated": np.sum(graph.degrees == 0)}
        if sample.source and len(graph) and "diameter" in graph.cells.table:
            counts["nucleus_diameter"] = graph.cells.table["diameter"].median()
        found = {
            "features": measured.table,
            "links": pd.DataFrame([counts]),
            "cell_values": pd.concat([places, measured.cell_values()], axis=1),
        }
        if map_window:
            options = {"window": map_window, **settings.given()}
            found["map"] = features.feature_map(graph, **options) if len(graph) else pd.DataFrame()
        keys = {"sample": sample.name} | ({"graph": name} if name else {})
        for table, frame in found.items():
            tables.setdefault(table, []).append(pd.concat([pd.DataFrame(keys, frame.index), frame], axis=1))
    for table, frames in tables.items():
        save_frame(pd.concat(frames, ignore_index=True), folder / table)
    if draw:
        draw(tissue, next(iter(sample_graphs.values())), tables["cell_values"][0], folder)
