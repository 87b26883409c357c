"""`acini`: from a sheet of stacks to measurements, grades and a report."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cellgraph import analysis, io
from cellgraph.acini import page
from cellgraph.acini.batch import LABELS, Batch, list_images, measure_images
from cellgraph.acini.grading import Grading, acinus_cohort, sheet_column
from cellgraph.acini.measuring import link_radius
from cellgraph.analysis.sheet_rows import known_values, one_spelling
from cellgraph.core import counted, listed, unit_label
from cellgraph.pipeline.inputs import Inputs
from cellgraph.report import write_report
from cellgraph.runner import FORMAT_VERSION, Workshop, cache_of, limit_threads, results_folder
from cellgraph.settings.acini import AciniSettings
from cellgraph.settings.comparison import CompareSettings
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.reading import ReadSettings
from cellgraph.settings.stitching import StitchSettings

if TYPE_CHECKING:
    from cellgraph.analysis.comparison import Comparison

log = logging.getLogger(__name__)

UNGRADED = ("balanced_accuracy", "confidence_interval", "p_value", "leave_one_line_out")


@dataclass(frozen=True, eq=False, repr=False)
class AciniStudy:
    """What `grade_acini` returns. `result` is the content of result.json, and `grades` is None without labels."""

    report: Path
    acini: pd.DataFrame
    excluded: pd.DataFrame
    grades: pd.DataFrame | None
    result: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"AciniStudy({self.answer})"

    @property
    def answer(self) -> str:
        return self.result["answer"]

    @property
    def failures(self) -> dict[str, str]:
        return self.result["failures"]


def grade_acini(sheet: Any, output: str | Path, **options: Any) -> AciniStudy:
    """Do what `cellgraph acini` does, with its options as keywords.

    `sheet` is a sample sheet (a file or a DataFrame), a folder with a subfolder per grade, or one or more images.
    """
    settings, inputs = AciniSettings.of(**options), Inputs.of(sheet)
    given = sheet if isinstance(sheet, list | tuple) else [sheet]
    details: dict[str, Any] = {}
    with (
        results_folder(
            output, command="acini", settings=settings, inputs=[*given, *inputs.paths], details=details
        ) as folder,
        limit_threads(settings.jobs),
    ):
        workshop = Workshop(cache_of(output), settings.stage(ExecutionSettings))
        inventory = list_images(inputs, settings, workshop)
        inventory.require_one_kind()
        rows = inventory.sheet
        # A mistyped column is met before the long work and not after it.
        label, line = (
            sheet_column(rows, settings, option) if len(rows) else None for option in ("label", "line")
        )
        if settings.patient and len(rows):
            io.find_column(rows, settings.patient, "--patient")
        batch = measure_images(inventory.images, settings, workshop)
        unit = inventory.kinds[next(iter(batch.folders))][0]
        _write_measurements(batch, folder, settings)
        answer, grading, comparison = _analyse(batch, rows, label, line, settings, workshop)
        if grading:
            shared = settings.stage(ReadSettings).given() | settings.stage(StitchSettings).given()
            grading.save(folder, shared | batch.settings.given())
        if comparison:
            comparison.save(folder)
        groups = pd.Series("all", rows["sample"])
        if label:
            groups = one_spelling(known_values(rows[label])).fillna("no label").set_axis(rows["sample"])
        write_report(
            folder,
            title="Acini",
            answer=answer,
            facts=_facts(batch, unit),
            sections=[
                *(page.grading_sections(grading) if grading else []),
                page.gallery_section(batch, groups, grading),
                page.feature_section(batch, groups, comparison),
                *page.image_sections(batch),
            ],
            notices=workshop.warnings,
            failures=workshop.failures,
            settings=settings.model_dump(mode="json", exclude=set(ExecutionSettings.model_fields)),
            methods=f"{page.METHODS} {grading.evaluation.methods if grading else ''}".strip(),
            references=page.REFERENCES,
        )
        details["shared"] = {"nucleus_diameter": batch.settings.nucleus_diameter, "unit": unit}
        result = {
            "format_version": FORMAT_VERSION,
            "answer": answer,
            **(grading.summary() if grading else dict.fromkeys(UNGRADED)),
            **{"samples": len(batch.folders), "acini": len(batch.table), "excluded": len(batch.excluded)},
            **{**details["shared"], "notices": workshop.warnings, "failures": workshop.failures},
        }
        io.write_json(folder / "result.json", result)
        workshop.cache.drop_unused()
    return AciniStudy(
        Path(output, "report.html"), batch.table, batch.excluded, grading and grading.grades, result
    )


def _write_measurements(batch: Batch, folder: Path, settings: AciniSettings) -> None:
    for name, table in {"acini": batch.table, "excluded": batch.excluded, "profiles": batch.profiles}.items():
        io.write_table(table, folder / f"{name}.csv")
    (folder / "outlines").mkdir()
    for name, cached in batch.folders.items():
        (folder / "outlines" / f"{io.safe_name(name)}.jpg").write_bytes(batch.picture(name))
        if settings.save_labels:
            (folder / "labels").mkdir(exist_ok=True)
            shutil.copyfile(cached / LABELS, folder / "labels" / f"{io.safe_name(name)}.tif")


def _analyse(
    batch: Batch,
    rows: pd.DataFrame,
    label: str | None,
    line: str | None,
    settings: AciniSettings,
    workshop: Workshop,
) -> tuple[str, Grading | None, Comparison | None]:
    table, grading, comparison = batch.table, None, None
    answer = f"Measured {counted(len(table), 'acinus', 'acini')} in {counted(len(batch.folders), 'image')}"
    answer += f" and left out {counted(len(batch.excluded), 'object')}." if len(batch.excluded) else "."
    if empty := [name for name in batch.folders if name not in set(table["sample"])]:
        workshop.warn(f"No acinus was measured in {listed(empty)}. Check --channels and --nucleus-diameter.")
    if table.empty:
        return answer, None, None
    if label is None:
        return f"{answer} There are no labels, so nothing was graded.", None, None
    try:
        everything, _ = acinus_cohort(table, rows, settings, section_only=False)
        workshop.note(everything.notes)
        comparison = analysis.compare_cohort(everything, CompareSettings.of(whole_organ=True))
        workshop.note(comparison.notices)
        cohort, classifying = acinus_cohort(
            table, rows, settings, section_only=settings.grade_on == "section"
        )
        grading = Grading(analysis.evaluate(cohort, classifying), table, line)
    except analysis.TooFew as error:
        return f"{answer} They were not graded. {error}", None, comparison
    for notice in grading.evaluation.own_notes:
        workshop.warn(notice)
    return grading.answer, grading, comparison


def _facts(batch: Batch, unit: str | None) -> dict[str, object]:
    facts: dict[str, object] = {
        "Images": len(batch.folders),
        "Acini": len(batch.table),
        "Left out": len(batch.excluded),
    }
    if (diameter := batch.settings.nucleus_diameter) and len(batch.table):
        means = np.average(
            batch.table[["graph_average_degree", "graph_percent_isolated"]],
            axis=0,
            weights=batch.table["nuclei"],
        )
        lengths = {
            "Nucleus diameter": f"{diameter:g} {unit_label(unit)}",
            "Link radius": f"{link_radius(batch.settings, unit, diameter):g} {unit_label(unit)}",
            "Mean degree": f"{means[0]:.1f}",
            "Isolated cells": f"{means[1]:.1f}%",
        }
        log.info("%s.", "; ".join(f"{name} {value}" for name, value in lengths.items()).capitalize())
        facts |= lengths
    return facts
