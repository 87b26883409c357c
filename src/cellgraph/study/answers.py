"""The analyses of a study, and the answer that they give together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cellgraph import analysis, io
from cellgraph.analysis.markers import MarkerTests, compare_markers
from cellgraph.core import ALL, counted, listed
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stages import Measurements
from cellgraph.runner import Workshop
from cellgraph.settings.analysis import ClassifySettings
from cellgraph.settings.comparison import CompareSettings, CorrelateSettings
from cellgraph.settings.study import RunSettings

if TYPE_CHECKING:
    from cellgraph.analysis.comparison.result import Comparison
    from cellgraph.analysis.correlation.result import Correlation

MOST_COMPARTMENTS_APART = 3
FEWEST_VALUES_TO_MATCH = 50
ANSWER_KEYS = ("balanced_accuracy", "patient_balanced_accuracy", "confidence_interval", "p_value")


@dataclass
class Answers:
    """Whatever could be found. `parts` holds further classifications, by the question that each answers."""

    answer: str
    cohort: analysis.Cohort | None = None
    evaluation: analysis.Evaluation | None = None
    comparison: Comparison | None = None
    correlation: Correlation | None = None
    markers: MarkerTests | None = None
    parts: dict[str, analysis.Evaluation] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        main = (
            self.evaluation.summary()
            if self.evaluation
            else dict.fromkeys(ANSWER_KEYS) | {"selected_features": []}
        )
        return main | {
            "parts": {question: part.summary() for question, part in self.parts.items()},
            "comparison": self.comparison and self.comparison.summary(),
            "correlation": self.correlation and self.correlation.summary(),
            "markers": self.markers and self.markers.summary(),
        }

    def save(self, folder: Path, recipe: Recipe) -> None:
        if self.evaluation:
            self.evaluation.save(folder, application="study", feature_settings=recipe.to_data())
        if self.comparison:
            self.comparison.save(folder)
        if self.markers:
            self.markers.save(folder)


def check_columns(sheet: pd.DataFrame, settings: RunSettings) -> None:
    """Meet a mistyped column before the long work and not after it."""
    named: dict[str, Sequence[str | None]] = {
        "--label": [] if (settings.label or "").casefold() == "compartment" else [settings.label],
        "--patient": [settings.patient],
        "--batch": [settings.batch],
        "--time": [settings.time],
        "--event": [settings.event and settings.event.split("=")[0].strip()],
        "--where": [condition.split("=")[0].strip() for condition in settings.where],
        "--covariates": list(settings.covariates),
    }
    for option, names in named.items():
        for name in filter(None, names):
            io.find_column(sheet, name, option)


def analyse(
    measured: Measurements, sheet: pd.DataFrame, settings: RunSettings, workshop: Workshop
) -> Answers:
    _warn_of_copies(measured.features, workshop)
    found = _between_samples(measured, sheet, settings, workshop)
    if settings.rule == "markers":
        found.markers = compare_markers(measured.features, found.cohort, settings.fdr)
    return found


def _warn_of_copies(table: pd.DataFrame, workshop: Workshop) -> None:
    whole = table[table["compartment"] == ALL].drop_duplicates("sample").set_index("sample")
    values = whole.select_dtypes("number").dropna(thresh=FEWEST_VALUES_TO_MATCH)
    if len(copies := values.index[values.duplicated(keep=False)]):
        workshop.warn(f"The samples {listed(copies)} each have an exact copy in the study. Check the sheet.")


def _between_samples(
    measured: Measurements, sheet: pd.DataFrame, settings: RunSettings, workshop: Workshop
) -> Answers:
    table, classifying = measured.features, settings.stage(ClassifySettings)
    size = f"{counted(measured.facts()['cells'], 'cell')} in {counted(len(measured.samples), 'sample')}"
    found = Answers(f"Measured {size}. The sheet has no labels, so no groups were compared.")
    try:
        found.cohort = cohort = analysis.build_cohort(table, sheet, classifying)
        workshop.note(cohort.notes)
        if cohort.outcome is None:
            return found
        found.evaluation = analysis.evaluate(cohort, classifying)
        found.answer = found.evaluation.answer
        workshop.note(found.evaluation.notices)
    except analysis.TooFew as error:
        if "label" in sheet or settings.label or settings.time:
            found.answer = f"{error} The features of {size} were measured all the same."
    if found.cohort is None:
        return found
    try:
        found.comparison = analysis.compare_cohort(found.cohort, settings.stage(CompareSettings), table=table)
        workshop.note(found.comparison.notices)
        found.correlation = analysis.correlate_cohort(found.cohort, settings.stage(CorrelateSettings))
    except analysis.TooFew:
        return found
    if found.evaluation:
        found.parts = _parts(found.cohort, table, sheet, settings)
    return found


def _parts(
    cohort: analysis.Cohort, table: pd.DataFrame, sheet: pd.DataFrame, settings: RunSettings
) -> dict[str, analysis.Evaluation]:
    """Each compartment by itself and, on request, the compartments against each other within each label."""
    types = [name for name in cohort.table["compartment"].unique() if name != ALL]
    questions: dict[str, dict[str, Any]] = {}
    if 1 < len(types) <= MOST_COMPARTMENTS_APART and not cohort.by_compartment:
        questions |= {f"In {name} alone": {"compartment": (name,)} for name in types}
    outcome = cohort.require_outcome()
    if settings.compare_compartments and len(types) > 1 and outcome.has_classes and not cohort.by_compartment:
        unset = {"order": (), "outcome": None, "covariates": ()}
        for label in outcome.classes:
            where = (*settings.where, f"{outcome.name}={label}")
            questions[f"Between compartments, in {label}"] = {"label": "compartment", "where": where, **unset}
    parts = {}
    for question, changes in questions.items():
        narrowed = settings.stage(ClassifySettings).model_copy(update=changes)
        try:
            parts[question] = analysis.evaluate(analysis.build_cohort(table, sheet, narrowed), narrowed)
        except analysis.TooFew:
            continue
    return parts
