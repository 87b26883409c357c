"""The report of a study: the answer, the evidence, then the samples."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cellgraph.pipeline.stages import Measurements
from cellgraph.report import Section, Text, write_report
from cellgraph.runner import Workshop
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.study import RunSettings
from cellgraph.study import explanation, methods, overview, pictures
from cellgraph.study.answers import Answers


def write_page(
    folder: Path,
    measured: Measurements,
    found: Answers,
    sheet: pd.DataFrame,
    settings: RunSettings,
    workshop: Workshop,
) -> None:
    samples = overview.sample_table(measured, found.cohort)
    sections = [*_evidence(measured, found), *pictures.sections(measured, samples, workshop)]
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
    sections = found.evaluation.sections() if found.evaluation else []
    if found.comparison:
        sections += found.comparison.sections()
        sections.append(explanation.section(measured, found.comparison))
    for question, part in found.parts.items():
        blocks = [block for section in part.sections(brief=True) for block in section.blocks]
        sections.append(Section(question, [Text(part.answer), *blocks]))
    return sections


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
