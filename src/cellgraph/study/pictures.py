"""A picture of every sample with its nuclei and graph, so that a bad segmentation is seen at once."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from cellgraph import plots
from cellgraph.core import CellGraph, Tissue
from cellgraph.io.atomic import atomic_path
from cellgraph.pipeline.measuring import Draw, MeasuredSample, linked
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stages import Measurements
from cellgraph.report import Gallery, Picture, Section, Text, Viewer
from cellgraph.runner import Workshop, fingerprint

PLACE_COLUMNS = ["sample", "graph", "x", "y", "z", "cell_type"]


def early_drawing(sample_count: int) -> Draw:
    """Draws each sample while it is measured, which saves reading its image and linking its cells again."""
    return partial(_try_to_draw, _budget(sample_count))


def sections(measured: Measurements, samples: pd.DataFrame, workshop: Workshop) -> list[Section]:
    folders, budget = _drawn(measured, workshop), _budget(len(measured.samples))
    views = [
        plots.TissueView(
            name, (folder / f"{budget}.jpg").read_bytes(), (folder / f"{budget}.txt").read_text("ascii")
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


def _budget(sample_count: int) -> int:
    """In steps of a factor of two, so that one more sample rarely means drawing all again."""
    return min(2 ** plots.view_budget(sample_count).bit_length() // 2, 2**23)


def _drawn(measured: Measurements, workshop: Workshop) -> dict[str, Path]:
    """The folder of each sample's view. Those that lack one of the right size are drawn now."""
    budget = _budget(len(measured.samples))
    samples = {sample.stored.name: sample for sample in measured.samples}
    # A sample that cannot be drawn was still measured, so it must not be listed as skipped.
    drawing = Workshop(workshop.cache, workshop.execution)
    late = drawing.run(
        partial(_draw_stored, measured.recipe, budget),
        {name: sample for name, sample in samples.items() if not (sample.folder / f"{budget}.txt").exists()},
        key=lambda sample: fingerprint("view", sample.folder.name, budget),
        description="Drawing",
    )
    for name, reason in drawing.failures.items():
        workshop.warn(f"{name} could not be drawn: {reason}")
    return {name: late.get(name, samples[name].folder) for name in samples if name not in drawing.failures}


def _draw_stored(recipe: Recipe, budget: int, sample: MeasuredSample, folder: Path) -> None:
    tissue, graphs = linked(sample.stored, recipe)
    name, graph = next(iter(graphs.items()))
    values = sample.table("cell_values")
    _draw(budget, tissue, graph, values[values["graph"] == name] if name else values, folder)


def _try_to_draw(budget: int, tissue: Tissue, graph: CellGraph, values: pd.DataFrame, folder: Path) -> None:
    # The measurements must survive. `_drawn` tries again, and reports the reason.
    with suppress(Exception):
        _draw(budget, tissue, graph, values, folder)


def _draw(budget: int, tissue: Tissue, graph: CellGraph, values: pd.DataFrame, folder: Path) -> None:
    view = plots.tissue_view(
        tissue, graph, values.drop(columns=PLACE_COLUMNS, errors="ignore"), budget=budget
    )
    for ending, content in (("jpg", view.thumbnail), ("txt", view.packed.encode())):
        with atomic_path(folder / f"{budget}.{ending}") as file:
            file.write_bytes(content)
