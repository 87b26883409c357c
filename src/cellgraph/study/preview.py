"""`run --preview`: a few fields of each image, and what the whole run would take."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count

from cellgraph import graphs, imaging, io, plots
from cellgraph.core import InputError
from cellgraph.pipeline.finding import SEGMENTING_BYTES, stitch_sources, survey_sources
from cellgraph.pipeline.inventory import Inventory
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.sources import ImageSource
from cellgraph.pipeline.stages import require_some
from cellgraph.report import Gallery, Picture, Section, Table, Viewer, write_report
from cellgraph.runner import Workshop, run_tasks
from cellgraph.settings.graphs import GraphSettings
from cellgraph.settings.segmentation import SegmentSettings
from cellgraph.settings.stitching import StitchSettings

# Measuring and drawing, for one core, and the cache's share of the disk, as benchmarks/commands.py finds them.
SECONDS_PER_CELL = 1.5e-4
CACHE_BYTES_PER_CELL = 250
FIELDS_PER_IMAGE = 4


def write_preview(folder: Path, inventory: Inventory, recipe: Recipe, workshop: Workshop) -> dict[str, Any]:
    if not inventory.images:
        raise InputError("--preview applies only to images, and these samples are cell tables.")
    sources = stitch_sources(inventory.images, recipe.settings.stage(StitchSettings), workshop)
    recipe = recipe.sharing(
        survey_sources(sources, recipe.settings.stage(SegmentSettings), workshop, one_size=True)
    )
    recipe = replace(recipe, unit=next(iter(inventory.kinds.values()))[0])
    task = partial(_preview, recipe, plots.view_budget(FIELDS_PER_IMAGE * len(sources)))
    outcomes = run_tasks(
        task, sources, workshop.execution, description="Previewing", bytes_each=SEGMENTING_BYTES
    )
    workshop.failures |= outcomes.failures
    require_some(list(outcomes.results), workshop)

    table = pd.DataFrame([{"sample": name, **row} for name, (row, _) in outcomes.results.items()])
    views = [view for _, fields in outcomes.results.values() for view in fields]
    cores = workshop.execution.jobs or cpu_count()
    total = {"cells": table["cells"].sum(), "minutes": table["core_minutes"].sum() / cores}
    total |= {name: table[name].sum() for name in ("megabytes", "label_megabytes")}
    answer = (
        f"The whole run would find about {total['cells']:,} cells, in about {total['minutes']:.1f} minutes on "
        f"{cores} cores, and take {total['megabytes']:,.0f} MB of disk. --save-labels would add "
        f"{total['label_megabytes']:,.0f} MB. These are rough estimates from a few fields of each image."
    )
    io.write_table(table, folder / "preview.csv")
    pictures = Gallery([Picture(view.name, view.thumbnail) for view in views])
    sections = [
        Section("The fields", [pictures, Viewer(views)] if views else []),
        Section("By sample", [Table(table)]),
    ]
    write_report(
        folder,
        title="Preview",
        answer=answer,
        facts=recipe.lengths(),
        sections=sections,
        notices=workshop.warnings,
        failures=workshop.failures,
    )
    return {"answer": answer, "preview": total}


def _preview(
    recipe: Recipe, budget: int, source: ImageSource
) -> tuple[dict[str, float], list[plots.TissueView]]:
    preview = imaging.preview_image(source.open(), recipe.settings.stage(SegmentSettings))
    rule = recipe.settings.stage(GraphSettings)
    views = [
        plots.tissue_view(field, next(iter(graphs.build_graphs(field, rule).values())), budget=budget)
        for field in preview.fields[:FIELDS_PER_IMAGE]
    ]
    row = {
        "cells": preview.cells,
        "core_minutes": (preview.seconds + SECONDS_PER_CELL * preview.cells) / 60,
        "megabytes": (preview.table_bytes + CACHE_BYTES_PER_CELL * preview.cells) / 1e6,
        "label_megabytes": 2 * preview.label_bytes / 1e6,
    }
    return row, views
