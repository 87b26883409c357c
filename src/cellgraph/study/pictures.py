"""A picture of every sample with its nuclei and graph, so that a bad segmentation is seen at once."""

from functools import partial
from pathlib import Path

import pandas as pd

from cellgraph import plots
from cellgraph.pipeline.measuring import MeasuredSample, linked
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stages import Measurements
from cellgraph.report import Gallery, Picture, Section, Text, Viewer
from cellgraph.runner import Workshop, fingerprint

PLACE_COLUMNS = ["sample", "graph", "x", "y", "z", "cell_type"]


def sections(measured: Measurements, samples: pd.DataFrame, workshop: Workshop) -> list[Section]:
    # In steps of a factor of two, so that one more sample rarely means drawing all again.
    budget = min(2 ** plots.view_budget(len(measured.samples)).bit_length() // 2, 2**23)
    # A sample that cannot be drawn was still measured, so it must not be listed as skipped.
    drawing = Workshop(workshop.cache, workshop.execution)
    folders = drawing.run(
        partial(_draw, measured.recipe, budget),
        {sample.stored.name: sample for sample in measured.samples},
        key=lambda sample: fingerprint("view", sample.folder.name, budget),
        description="Drawing",
    )
    for name, reason in drawing.failures.items():
        workshop.warn(f"{name} could not be drawn: {reason}")
    views = [
        plots.TissueView(
            name, (folder / "thumbnail.jpg").read_bytes(), (folder / "view.txt").read_text("ascii")
        )
        for name, folder in folders.items()
    ]
    gallery = [Picture(view.name, view.thumbnail, _caption(samples.loc[view.name])) for view in views]
    advice = Text(
        "Check that the dots lie on the nuclei and that the links look like neighbours. A click opens a sample."
    )
    return (
        [Section("The samples", [advice, Gallery(gallery)]), Section("Tissue viewer", [Viewer(views)])]
        if views
        else []
    )


def _caption(row: pd.Series) -> str:
    parts = [row.get("label"), f"{row['cells']:,} cells", row["check"]]
    return ", ".join(part for part in parts if isinstance(part, str) and part)


def _draw(recipe: Recipe, budget: int, sample: MeasuredSample, folder: Path) -> None:
    tissue, graphs = linked(sample.stored, recipe)
    name, graph = next(iter(graphs.items()))
    values = sample.table("cell_values")
    values = values[values["graph"] == name] if name else values
    values = values.drop(columns=PLACE_COLUMNS, errors="ignore")
    view = plots.tissue_view(tissue, graph, values, budget=budget)
    (folder / "thumbnail.jpg").write_bytes(view.thumbnail)
    (folder / "view.txt").write_text(view.packed, "ascii")
