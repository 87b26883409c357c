"""The report of a study: the answer, the evidence, then the samples."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cellgraph.analysis.mixing import mixing_section
from cellgraph.analysis.neighbourhoods import neighbourhood_section
from cellgraph.pipeline.stages import Measurements
from cellgraph.report import Section, write_report
from cellgraph.runner import Workshop
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.study import RunSettings
from cellgraph.study import compartments, explanation, methods, overview, pictures
from cellgraph.study.answers import Answers

log = logging.getLogger(__name__)

# How well the model predicts and what else could explain that come first; its inner workings can wait.
LEADING_MODEL_SECTIONS = 2


def write_page(
    folder: Path,
    measured: Measurements,
    found: Answers,
    sheet: pd.DataFrame,
    settings: RunSettings,
    workshop: Workshop,
) -> None:
    log.info("Drawing the report.")
    samples = overview.sample_table(measured, found.cohort)
    sections = [
        *_evidence(measured, found),
        *_cell_types(measured, found),
        *pictures.sections(measured, samples, workshop),
    ]
    sections.append(overview.section(samples, measured, found.cohort))
    if found.correlation:
        sections += [
            replace(section, collapsed=True) for section in found.correlation.sections(compartments=1)
        ]
    used = settings.model_dump(mode="json", exclude=set(ExecutionSettings.model_fields))
    write_report(
        folder,
        title="Tissue organisation",
        answer=found.answer,
        facts=_facts(measured, found),
        sections=sections,
        notices=workshop.warnings,
        failures=workshop.failures,
        settings=used | {"types": settings.types and settings.types.name} | dict(measured.recipe.shared),
        methods=methods.paragraph(measured, found),
        references=methods.REFERENCES,
    )


def _evidence(measured: Measurements, found: Answers) -> list[Section]:
    model = found.evaluation.sections() if found.evaluation else []
    sections = model[:LEADING_MODEL_SECTIONS]
    if found.comparison:
        sections += [*found.comparison.sections(), explanation.section(measured, found.comparison)]
    if found.markers:
        sections.append(found.markers.section())
    return [*sections, compartments.section(found.parts), *model[LEADING_MODEL_SECTIONS:]]


def _cell_types(measured: Measurements, found: Answers) -> list[Section]:
    table, type_values = measured.features, measured.recipe.type_values or {}
    stored = {sample.stored.name: sample.stored for sample in measured.samples}
    return [
        mixing_section(table, type_values.get("types", ()), found.cohort, found.comparison),
        neighbourhood_section(
            table, type_values, found.cohort, found.comparison, lambda name: stored[name].cells()
        ),
    ]


def _facts(measured: Measurements, found: Answers) -> dict[str, object]:
    study = measured.facts()
    facts: dict[str, object] = {"Samples": study["samples"]}
    if found.cohort and found.cohort.grouped:
        facts["Patients"] = len(set(found.cohort.patients))
    facts |= {"Cells": f"{study['cells']:,}", **measured.recipe.lengths()}
    return facts | {
        "Mean degree": f"{study['mean_degree']:.1f}",
        "Isolated cells": f"{study['percent_isolated']:.1f}%",
    }
