"""The stages in order, with the values that all samples share fixed between them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from cellgraph.core import InputError
from cellgraph.graphs.limits import refuse_too_many
from cellgraph.pipeline.cell_types import read_new_types
from cellgraph.pipeline.finding import LabelFiles, segment_sources, stitch_sources, survey_sources
from cellgraph.pipeline.inventory import Inventory
from cellgraph.pipeline.measuring import (
    Draw,
    MeasuredSample,
    describe_links,
    measure_samples,
    share_graph_values,
    stacked,
)
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stored import StoredSample
from cellgraph.runner import Cache, Workshop
from cellgraph.settings.base import Settings, flag
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.pipeline import DetailSettings
from cellgraph.settings.segmentation import SegmentSettings
from cellgraph.settings.stitching import StitchSettings

log = logging.getLogger(__name__)

LOWEST_USEFUL_DEGREE = 1
MOST_REASONS_SHOWN = 5


@dataclass(frozen=True)
class Measurements:
    """The feature table, the size of each graph (`links`), and how they were made."""

    features: pd.DataFrame
    links: pd.DataFrame
    samples: Sequence[MeasuredSample]
    recipe: Recipe

    @property
    def summary(self) -> str:
        lengths = [f"{name}: {value}." for name, value in self.recipe.lengths().items()]
        unscaled = ["There is no scale, so lengths are in pixels or the table's own units."] * (
            not self.recipe.unit
        )
        return " ".join([*lengths, *(sentence for sentence, _ in describe_links(self.links)), *unscaled])

    def facts(self) -> dict[str, Any]:
        """The study in numbers. Where there are several graphs, the links are those of the first."""
        links = self.links.drop_duplicates("sample")
        cells = int(links["cells"].sum())
        return {
            "samples": len(self.samples),
            "cells": cells,
            "unit": self.recipe.unit,
            "radius": self.recipe.settings.radius,
            "nucleus_diameter": self.recipe.settings.nucleus_diameter,
            "mean_degree": 2 * links["edges"].sum() / max(cells, 1),
            "percent_isolated": 100 * links["isolated"].sum() / max(cells, 1),
        }


@contextmanager
def temporary_workshop(settings: Settings, beside: str | Path | None) -> Iterator[Workshop]:
    """A workshop for a command without a results folder. A cluster's workers can reach the output's folder."""
    execution = settings.stage(ExecutionSettings)
    parent = Path(beside).absolute().parent if beside and execution.scheduler else None
    with TemporaryDirectory(prefix=".cellgraph-", dir=parent) as folder:
        yield Workshop(Cache(Path(folder)), execution)


def find_all_cells(
    inventory: Inventory,
    recipe: Recipe,
    workshop: Workshop,
    *,
    one_size: bool = True,
    label_files: LabelFiles = "none",
) -> tuple[list[StoredSample], Recipe]:
    """Each sample's cells, in the order of the sheet, and the recipe with the nuclei's size fixed."""
    found = dict(inventory.tables)
    if inventory.images:
        recipe = replace(recipe, replaces_scales=_replaces_scales(inventory, recipe))
        sources = stitch_sources(inventory.images, recipe.settings.stage(StitchSettings), workshop)
        shared = survey_sources(sources, recipe.settings.stage(SegmentSettings), workshop, one_size=one_size)
        recipe = recipe.sharing(shared)
        settings = recipe.settings.stage(SegmentSettings)
        found |= {
            one.name: one for one in segment_sources(sources, settings, workshop, label_files=label_files)
        }
    samples = [found[name] for name in inventory.rows if name in found]
    require_some(samples, workshop)
    return samples, replace(recipe, unit=samples[0].about["unit"])


def measure_all(
    samples: Sequence[StoredSample],
    recipe: Recipe,
    details: DetailSettings,
    workshop: Workshop,
    *,
    types: Path | None = None,
    draw: Draw | None = None,
) -> Measurements:
    samples = _within_limit(samples, workshop)
    if types:
        known = sorted({name for sample in samples for name in sample.about["types"]})
        recipe = replace(recipe, new_types=read_new_types(types, known))
    samples = [replace(sample, new_types=recipe.new_types) for sample in samples]
    recipe = share_graph_values(samples, recipe)
    measured = measure_samples(samples, recipe, details, workshop, draw)
    require_some(measured, workshop)
    result = Measurements(stacked(measured, "features"), stacked(measured, "links"), measured, recipe)
    log.info("%s", result.summary)
    for sentence, degree in describe_links(result.links):
        if degree < LOWEST_USEFUL_DEGREE and (radius := recipe.lengths().get("Link radius")):
            workshop.warn(f"The radius of {radius} links almost nothing. {sentence} Check it and its unit.")
    return result


def _within_limit(samples: Sequence[StoredSample], workshop: Workshop) -> list[StoredSample]:
    """Leave out oversized samples before the shared values are sought in them, which would exhaust the memory."""
    kept = []
    for sample in samples:
        try:
            refuse_too_many(sample.about["count"])
            kept.append(sample)
        except InputError as error:
            workshop.failures[sample.name] = str(error)
    require_some(kept, workshop)
    return kept


def _replaces_scales(inventory: Inventory, recipe: Recipe) -> bool:
    if not recipe.given.pixel_size:
        return False
    source = next(iter(inventory.images.values()))
    options = {name: value for name, value in source.read_options.items() if name != "pixel_size"}
    return replace(source, read_options=options).open().unit is not None


def refuse_unused_image_options(inventory: Inventory, settings: Settings) -> None:
    given = [*settings.stage(SegmentSettings).given(), *settings.stage(StitchSettings).given()]
    if given and inventory.tables and not inventory.images:
        raise InputError(f"{flag(given[0])} applies only to images, and these samples are cell tables.")


def require_some(samples: Sequence[object], workshop: Workshop) -> None:
    if not samples:
        reasons = [f"\n  {name}: {why}" for name, why in list(workshop.failures.items())[:MOST_REASONS_SHOWN]]
        raise InputError(f"No sample could be used.{''.join(reasons)}")
