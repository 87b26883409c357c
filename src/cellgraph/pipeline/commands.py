"""The steps that can be taken by themselves: `segment`, `graph` and `features`."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import features, graphs, io
from cellgraph.core import CellGraph, InputError, Tissue
from cellgraph.io.files import ending
from cellgraph.io.graphs.formats import GRAPH_ENDINGS
from cellgraph.io.tables.writing import WRITERS
from cellgraph.pipeline import outputs
from cellgraph.pipeline.inputs import Inputs
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stages import find_all_cells, measure_all, temporary_workshop
from cellgraph.runner import Workshop, cache_of, limit_threads, results_folder
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.graphs import GraphSettings
from cellgraph.settings.pipeline import (
    DetailSettings,
    FeatureCommandSettings,
    GraphCommandSettings,
    SegmentCommandSettings,
)
from cellgraph.settings.reading import ReadSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Segmentation:
    """By sample, the number of cells found, or the reason for a failure."""

    folder: Path
    counts: Mapping[str, int]
    failures: Mapping[str, str]


def segment(images: Any, output: str | Path, **options: Any) -> Segmentation:
    """Find the nuclei in image files, a folder or a sheet, and write cells.csv and the label images.

    Each image is sized by itself. For one image in memory, use `find_cells`.
    """
    settings = SegmentCommandSettings.of(**options)
    inputs, recipe, details = Inputs.of(images), Recipe.of(settings), dict[str, Any]()
    if inputs.sheet is None:
        raise InputError("segment takes images, a folder, or a sheet with a 'file' column.")
    with results_folder(
        output, command="segment", settings=settings, inputs=inputs.paths, details=details
    ) as folder:
        workshop = Workshop(cache_of(output), settings.stage(ExecutionSettings))
        inventory = inputs.inventory(recipe.settings, workshop)
        workshop.failures |= dict.fromkeys(inventory.tables, "It is a table, not an image.")
        inventory.tables.clear()
        samples, recipe = find_all_cells(
            inventory,
            recipe,
            workshop,
            one_size=False,
            label_files="all" if settings.save_labels else "small",
        )
        outputs.write_cells(samples, folder)
        outputs.write_images(samples, folder)
        counts = {sample.name: sample.about["count"] for sample in samples}
        details |= {"shared": recipe.shared, "cells": counts, "failures": workshop.failures}
        workshop.cache.drop_unused()
    return Segmentation(Path(output), counts, workshop.failures)


def feature_table(cells: Any, output: str | Path | None = None, **options: Any) -> pd.DataFrame:
    """The features of each sample and compartment of cell tables: files, a folder, a DataFrame or an AnnData.

    With `output`, the table is written there and its settings beside it. `.attrs["failures"]` has the reason
    for each sample that is missing. For one graph in memory, use `measure`.
    """
    settings = FeatureCommandSettings.of(**options)
    features.chosen_families(settings.families)
    inputs, recipe = Inputs.of(cells), Recipe.of(settings)
    path = None if output is None else checked_output(output, inputs.paths, WRITERS)
    if path is None and (settings.per_cell or settings.map_window):
        raise InputError(
            "per_cell and map_window need an output. In memory, use cell_values and feature_map."
        )
    with temporary_workshop(settings, output) as workshop, limit_threads(settings.jobs):
        inventory = inputs.inventory(recipe.settings, workshop)
        if inventory.images:
            raise InputError(
                "features takes cell tables. For images, use `cellgraph segment` or `cellgraph run`."
            )
        inventory.require_one_kind()
        samples, recipe = find_all_cells(inventory, recipe, workshop)
        measured = measure_all(
            samples, recipe, settings.stage(DetailSettings), workshop, types=settings.types
        )
        if path:
            outputs.write_features(measured, path)
            if settings.per_cell:
                outputs.write_cell_values(measured.samples, outputs.beside(path, "cell_values.csv"))
            if settings.map_window:
                outputs.write_maps(measured, outputs.beside(path, "maps.csv"), settings.map_feature)
    measured.features.attrs["failures"] = workshop.failures
    return measured.features


def link_table(cells: Any, output: str | Path, **options: Any) -> Mapping[str, str]:
    """Link the cells of each sample of a table, and write the graphs in the format of the extension.

    Nodes are numbered by input row. A rule that makes several graphs writes a file for each.
    Returns the reason for each sample that failed.
    """
    settings = GraphCommandSettings.of(**options)
    path = checked_output(output, [cells], GRAPH_ENDINGS)
    markers = [item.split("=")[0] for item in settings.markers]
    table = io.read_cell_table(cells, markers=markers, **settings.stage(ReadSettings).given())
    if not table.samples:
        raise InputError(next(iter(table.failures.values()), "The table holds no cells."))
    recipe = Recipe.of(settings, unit=table.samples[0].unit)
    recipe = recipe.sharing(graphs.shared_graph_values(table.samples, settings.stage(GraphSettings)))
    rule = recipe.settings.stage(GraphSettings)
    by_sample = [graphs.build_graphs(Tissue(one), rule) for one in table.samples]
    for name in dict.fromkeys(name for made in by_sample for name in made):
        found = [
            (made[name], table.rows[one.sample]) for one, made in zip(table.samples, by_sample, strict=True)
        ]
        linked = [graph for graph, _ in found]
        io.write_graph(
            linked,
            path.with_stem(f"{path.stem}_{io.safe_name(name)}") if name else path,
            rows=None if name == "glands" else [_input_rows(graph, rows) for graph, rows in found],
            values=[features.cell_values(graph) for graph in linked] if settings.per_cell else None,
            pixel_size=settings.pixel_size,
        )
        counts = sum(map(len, linked)), sum(graph.edge_count for graph in linked)
        log.info(
            "%s", f"{name or 'The graph'} has {counts[0]:,} cells and {counts[1]:,} edges: {linked[0].rule}."
        )
    return table.failures


def checked_output(output: str | Path, inputs: Iterable[object], endings: Iterable[str]) -> Path:
    """The output's path, checked before the long work and not after it."""
    path = Path(output)
    if ending(path) not in endings:
        raise InputError(f"{path} must end in one of {', '.join(endings)}.")
    for source in inputs:
        if (
            isinstance(source, str | Path)
            and path.exists()
            and Path(source).exists()
            and path.samefile(source)
        ):
            raise InputError(f"{path} is an input, and inputs are never changed. Give another output.")
    return path


def _input_rows(graph: CellGraph, rows: Any) -> Any:
    assert graph.cells is not None
    return rows[graph.cells.table["input_row"].to_numpy()] if "input_row" in graph.cells.table else rows
