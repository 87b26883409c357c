"""A saved grader on new cultures, tissue sections, or acini that were measured before."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import analysis, io
from cellgraph.acini.batch import list_images, measure_images
from cellgraph.acini.grading import acinus_names, feature_rows
from cellgraph.acini.measuring import KEYS
from cellgraph.core import InputError, listed
from cellgraph.pipeline.inputs import Inputs
from cellgraph.pipeline.stages import temporary_workshop
from cellgraph.runner import Workshop, limit_threads
from cellgraph.settings.acini import AciniSettings

log = logging.getLogger(__name__)

LENGTHS = ("nucleus_diameter", "band", "radius")
LAYOUT = ("pixel_size", "axes")


def apply_grader(
    model: analysis.Model, sources: list[Any], options: dict[str, Any], output: Path | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A row per acinus with its grade, and the reason for each image that gave none."""
    failures: dict[str, str] = {}
    if (table := _measured_before(sources)) is None:
        with (
            temporary_workshop(AciniSettings.of(**options), output) as workshop,
            limit_threads(options.get("jobs")),
        ):
            table, failures = _measure_alike(model, Inputs.of(sources), options, workshop), workshop.failures
    if table.empty:
        raise InputError(
            "No acini were found, so there is nothing to grade. Check --channels and --pixel-size."
        )
    if lacking := [name for name in model.columns["feature"] if table.filter([name]).isna().all(axis=None)]:
        log.warning(
            "These acini have no %s, which the grader uses. Their grades are less sure.", listed(lacking)
        )
    grades = model.predict(feature_rows(table)).set_index("sample")
    return table.filter(KEYS).set_axis(acinus_names(table)).join(grades).reset_index(drop=True), failures


def _measured_before(sources: list[Any]) -> pd.DataFrame | None:
    if not all(
        isinstance(source, pd.DataFrame) or (isinstance(source, str | Path) and io.is_table(source))
        for source in sources
    ):
        return None
    if not all({"sample", "acinus"} <= set(io.read_table(source, text=True)) for source in sources):
        return None
    tables = [io.read_table(source, text=("sample", "unit")) for source in sources]
    table = pd.concat(tables, ignore_index=True)
    # Read as features, under each acinus's own name, so that its numbers are checked.
    numbers = io.read_features(table.assign(sample=acinus_names(table))).drop(columns="compartment")
    return numbers.assign(sample=table["sample"], acinus=table["acinus"])


def _measure_alike(
    model: analysis.Model, inputs: Inputs, options: dict[str, Any], workshop: Workshop
) -> pd.DataFrame:
    saved = dict(model.feature_settings or {})
    inventory = list_images(inputs, AciniSettings.of(**saved | options), workshop)
    # A scale or axes that the training images were given say nothing about an image that states its own.
    stated = {name: value for name, value in saved.items() if name not in LAYOUT} | options
    as_stored = list_images(inputs, AciniSettings.of(**stated), Workshop(workshop.cache, workshop.execution))
    for name, source in as_stored.images.items():
        if as_stored.kinds[name][0] or name not in inventory.images:
            inventory.images[name], inventory.kinds[name] = source, as_stored.kinds[name]
            workshop.failures.pop(name, None)
    units = {unit for unit, _ in inventory.kinds.values()}
    if len(units) > 1:
        inventory.require_one_kind()
    if units != {model.unit} or model.unit is None:
        # Lengths in pixels, or in another unit, do not carry over to other images.
        kept = ("band", "radius") if units == {model.unit} else ()
        saved = {name: value for name, value in saved.items() if name not in LENGTHS or name in kept}
    batch = measure_images(inventory.images, AciniSettings.of(**saved | options), workshop)
    workshop.failures |= {
        name: "No acinus was found in it." for name in batch.folders if name not in set(batch.table["sample"])
    }
    return batch.table
