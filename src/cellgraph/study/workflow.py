"""`run`: from a sample sheet to a results folder."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import features, io
from cellgraph.pipeline.inputs import Inputs
from cellgraph.pipeline.recipe import Recipe
from cellgraph.runner import (
    FORMAT_VERSION,
    Workshop,
    cache_of,
    content_hash,
    fingerprint,
    is_up_to_date,
    limit_threads,
    read_manifest,
    results_folder,
)
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.study import RunSettings
from cellgraph.study.result import Study

log = logging.getLogger(__name__)


def run(sheet: Any, output: str | Path, *, cells: Any = None, **options: Any) -> Study:
    """Do what `cellgraph run` does, with its options as keywords.

    `sheet` is a sample sheet (a file or a DataFrame), a folder with a subfolder per label, or a cell table
    that holds its own labels. `cells` is the cell table of the sheet's samples: a file, DataFrame or AnnData.
    """
    return run_study(Inputs.of(sheet, cells), output, RunSettings.of(**options), "run", [sheet, cells])


def run_study(
    inputs: Inputs, output: str | Path, settings: RunSettings, command: str, given: list[Any]
) -> Study:
    key = _fingerprint(inputs, settings)
    if key and is_up_to_date(Path(output), key):
        log.info("Nothing has changed since the results in %s were made.", output)
        return Study(output)
    details: dict[str, Any] = {}
    earlier = (read_manifest(output) or {}).get("shared", {})
    paths = [*given, *inputs.paths, settings.types]
    with (
        results_folder(output, command=command, settings=settings, inputs=paths, details=details) as folder,
        limit_threads(settings.jobs),
    ):
        workshop = Workshop(cache_of(output), settings.stage(ExecutionSettings))
        result = _fill(folder, inputs, settings, workshop, details)
        _say_what_moved(earlier, details.get("shared", {}))
        result |= {"notices": workshop.warnings, "failures": workshop.failures}
        io.write_json(folder / "result.json", {"format_version": FORMAT_VERSION, **result})
        # A failure may be a passing one, so such a run is never taken as up to date.
        details |= {"fingerprint": None if workshop.failures else key}
    return Study(output)


def _fill(
    folder: Path, inputs: Inputs, settings: RunSettings, workshop: Workshop, details: dict[str, Any]
) -> dict[str, Any]:
    # Imported here, so that a run with nothing to do ends at once.
    from cellgraph.pipeline import outputs, stages
    from cellgraph.settings.pipeline import DetailSettings
    from cellgraph.study import answers, page, pictures, preview

    features.chosen_families(settings.families)
    recipe = Recipe.of(settings)
    inventory = inputs.inventory(recipe.settings, workshop)
    stages.require_some(list(inventory.rows), workshop)
    inventory.require_one_kind()
    stages.refuse_unused_image_options(inventory, settings)
    answers.check_columns(inventory.sheet, settings)
    if settings.preview:
        return preview.write_preview(folder, inventory, recipe, workshop)

    samples, recipe = stages.find_all_cells(
        inventory, recipe, workshop, label_files="all" if settings.save_labels else "none"
    )
    measured = stages.measure_all(
        samples,
        recipe,
        settings.stage(DetailSettings),
        workshop,
        types=settings.types,
        draw=pictures.early_drawing(len(samples)),
    )
    samples = [sample.stored for sample in measured.samples]
    sheet = inventory.sheet[inventory.sheet["sample"].isin([sample.name for sample in samples])]
    outputs.write_cells(samples, folder)
    outputs.write_images(samples, folder)
    outputs.write_features(measured, folder / "features.csv")
    io.write_table(_portable(sheet), folder / "samples.csv")
    if settings.per_cell:
        outputs.write_cell_values(measured.samples, folder / "cell_values.csv")
    if settings.map_window:
        outputs.write_maps(measured, folder / "maps.csv", settings.map_feature)

    found = answers.analyse(measured, sheet, settings, workshop)
    found.save(folder, measured.recipe)
    page.write_page(folder, measured, found, sheet, settings, workshop)
    workshop.cache.drop_unused()
    details["shared"] = {**measured.recipe.shared, "types": fingerprint(measured.recipe.type_values)}
    return {"answer": found.answer, **found.summary(), "study": measured.facts()}


def _portable(sheet: pd.DataFrame) -> pd.DataFrame:
    """The sheet for `classify` and `compare`: `sample` first, and no paths from this computer."""
    kept = sheet.drop(columns=["sample", "nuclei", "mask", "region"], errors="ignore")
    if "file" in kept:
        first_of_file = sheet.groupby("file")["sample"].transform("first")
        kept = kept.drop(columns="file")
        if first_of_file.duplicated().any():
            kept["file"] = first_of_file
    return pd.concat([sheet[["sample"]], kept], axis=1)


def _fingerprint(inputs: Inputs, settings: RunSettings) -> str | None:
    if inputs.identity is None:
        return None
    options = settings.model_dump(
        mode="json", exclude_unset=True, exclude=set(ExecutionSettings.model_fields)
    )
    return fingerprint(inputs.identity, options, settings.types and content_hash(settings.types))


def _say_what_moved(earlier: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    for name in earlier.keys() & now.keys():
        if earlier[name] != now[name]:
            change = f"The shared {name.replace('_', ' ')} changed from {earlier[name]} to {now[name]}"
            change = "The cell types or neighbourhoods changed" if name == "types" else change
            log.info("%s since the last run, so every sample was done again.", change)
