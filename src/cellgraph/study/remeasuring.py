"""The features of new samples, made exactly as a saved model's were."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph.pipeline.inputs import Inputs
from cellgraph.pipeline.inventory import Inventory
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stages import find_all_cells, measure_all, temporary_workshop
from cellgraph.runner import limit_threads
from cellgraph.settings.pipeline import DetailSettings, RecipeSettings
from cellgraph.settings.reading import ReadSettings
from cellgraph.settings.study import PredictSettings

log = logging.getLogger(__name__)


def measure_alike(
    sources: list[Any], saved: Mapping[str, Any], settings: PredictSettings, output: Path | None
) -> tuple[pd.DataFrame, Mapping[str, str]]:
    """The feature table, and the reason for each sample that failed. Only how files are read may differ."""
    recipe = Recipe.from_data(saved)
    options = recipe.given.given() | settings.stage(ReadSettings).given()
    inputs, recipe = Inputs.of(sources), replace(recipe, given=RecipeSettings.of(**options))
    with temporary_workshop(settings, output) as workshop, limit_threads(settings.jobs):
        inventory = inputs.inventory(recipe.settings, workshop)
        if "pixel_size" in options and not settings.pixel_size and not recipe.replaces_scales:
            del options["pixel_size"]
            _prefer_own_scales(inventory, inputs.inventory(RecipeSettings.of(**options), workshop))
        samples, recipe = find_all_cells(inventory, recipe, workshop)
        return measure_all(samples, recipe, DetailSettings(), workshop).features, workshop.failures


def _prefer_own_scales(inventory: Inventory, as_stored: Inventory) -> None:
    """The training images had no scale and were given one. That says nothing about an image that has its own."""
    inventory.images |= {
        name: source for name, source in as_stored.images.items() if as_stored.kinds[name][0]
    }
