"""Grade acini and compare their groups, with the image, and never the acinus, as the independent unit."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellgraph import analysis, io, stats
from cellgraph.acini.measuring import KEYS
from cellgraph.acini.polarity import SECTION_FEATURES
from cellgraph.analysis.classification.trials import figures_table
from cellgraph.analysis.sheet_rows import one_spelling, patient_column
from cellgraph.core import counted, listed
from cellgraph.settings.acini import GradingSettings
from cellgraph.settings.analysis import ClassifySettings, ModelSettings
from cellgraph.stats.selection.rankings import f_scores

CLASSIFIERS = ("lda", "qda", "naive-bayes", "knn", "svm")
USUAL_COLUMNS = {
    "label": ("label", "grade"),
    "line": ("line", "cell_line", "cell line", "cellline", "cell-line"),
}
SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class _AcinusCohort(analysis.Cohort):
    """A row per acinus. Messages name what the acini are grouped by."""

    group: str

    @property
    def individual(self) -> str:
        return self.group

    @property
    def caveat(self) -> str:
        return ""


def sheet_column(sheet: pd.DataFrame, settings: GradingSettings, option: str) -> str | None:
    """The column of the grade or of the cell line, if the sheet has one."""
    if named := getattr(settings, option):
        return io.find_column(sheet, named, option)
    present = {str(column).casefold(): column for column in sheet if sheet[column].notna().any()}
    return next((present[name] for name in USUAL_COLUMNS[option] if name in present), None)


def acinus_names(table: pd.DataFrame) -> pd.Series:
    return table["sample"].astype(str) + " #" + table["acinus"].astype(int).astype(str)


def feature_rows(table: pd.DataFrame, *, section_only: bool = False) -> pd.DataFrame:
    """A feature table in which each acinus is a sample."""
    columns = (
        [*SECTION_FEATURES, "unit"] if section_only else table.columns.drop([*KEYS, "z"], errors="ignore")
    )
    return table.filter(columns).assign(sample=acinus_names(table))


def acinus_cohort(
    table: pd.DataFrame, sheet: pd.DataFrame, settings: GradingSettings, *, section_only: bool
) -> tuple[analysis.Cohort, ClassifySettings]:
    options = settings.model_dump(
        include={"patient", "classifier", "permutations", "seed"}, exclude_none=True
    )
    label = sheet_column(sheet, settings, "label")
    classifying = ClassifySettings.of(
        **options, label=label, outcome="classes", whole_organ=True, tables="top-features"
    )
    # The cohort takes rows that share a file as one individual.
    rows = table[["sample"]].merge(sheet, on="sample").assign(sample=acinus_names(table).to_numpy())
    cohort = analysis.build_cohort(feature_rows(table, section_only=section_only), rows, classifying)
    group = patient_column(sheet.drop(columns=label or []), settings.patient, []) or "image"
    values = {field.name: getattr(cohort, field.name) for field in fields(cohort)}
    return _AcinusCohort(**values, group=group), classifying


@dataclass(frozen=True, eq=False)
class Grading:
    """A validated grader of the acini in `table`. `line` is the sheet's column of the cell line."""

    evaluation: analysis.Evaluation
    table: pd.DataFrame
    line: str | None

    @cached_property
    def lines(self) -> pd.Series | None:
        if self.line is None:
            return None
        return (
            one_spelling(self.evaluation.cohort.sheet[self.line]).fillna("not given").reset_index(drop=True)
        )

    @cached_property
    def grades(self) -> pd.DataFrame:
        """Each acinus's label, and its grade by the models that never saw its image."""
        held_out = self.evaluation.predictions.drop(columns="patient")
        if self.lines is not None:
            held_out.insert(1, "line", self.lines)
        keys = self.table[KEYS].set_axis(acinus_names(self.table))
        return keys.join(held_out.set_index("sample"), how="inner").reset_index(drop=True)

    @cached_property
    def classifiers(self) -> pd.DataFrame:
        trials = self.evaluation.trials
        validations = {
            name: self.evaluation.validation
            if name == trials.model.classifier
            else trials.run(name, model=ModelSettings.of(classifier=name, seed=trials.settings.seed))
            for name in CLASSIFIERS
        }
        return figures_table(validations, "classifier")

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """F-scores over all acini. They describe the data; the accuracy curve ranks afresh in each fold."""
        cohort = self.evaluation.cohort
        values = cohort.features.fillna(cohort.features.median()).fillna(0)
        outcome = cohort.require_outcome()
        (scores,) = f_scores(values.to_numpy(), replace(outcome, values=outcome.values[np.newaxis]))
        table = pd.DataFrame({"feature": values.columns, "f_score": scores})
        return table.sort_values("f_score", ascending=False, kind="stable").reset_index(drop=True)

    @cached_property
    def unseen_line(self) -> stats.Validation | None:
        """Leave one line out at a time, where every grade has another line to learn from."""
        cohort = self.evaluation.cohort
        if self.lines is None or self.lines.groupby(cohort.require_outcome().labels).nunique().min() < 2:
            return None
        splits = stats.batch_splits(self.lines.to_numpy(str), cohort.patients)
        if any(len(set(cohort.patients[train])) < 3 for train, _ in splits):
            return None
        return self.evaluation.trials.run("Leaving out each line", splits=splits)

    @cached_property
    def by_line(self) -> pd.DataFrame | None:
        """The percentage of each line's acini that got each grade."""
        if self.lines is None:
            return None
        outcome, grades = self.evaluation.validation.outcome, self.evaluation.predictions
        keys = [grades["label"], self.lines.rename("line")]
        shares = pd.DataFrame({f"percent_{name}": grades["prediction"] == name for name in outcome.classes})
        if self.unseen_line:
            shares["percent_right_when_left_out"] = self.unseen_line.scores.argmax(axis=1) == outcome.values
        table = 100 * shares.groupby(keys).mean()
        table.insert(0, "acini", shares.groupby(keys).size())
        return table.reset_index()

    @property
    def answer(self) -> str:
        main, cohort = self.evaluation.validation, self.evaluation.cohort
        low, high = main.interval()
        p = "" if main.p_value is None else f"; p = {main.p_value:.2g}"
        sentences = [
            f"{counted(len(cohort), 'acinus', 'acini')} of {counted(len(set(cohort.patients)), cohort.individual)} "
            f"were graded as {listed(main.outcome.classes, word='or')} with a balanced accuracy of {main.value:.2f} "
            f"(95% interval {low:.2f} to {high:.2f}; chance {main.chance:.2g}{p}), each by models that never saw its "
            f"{cohort.individual}."
        ]
        if main.p_value is not None and main.p_value >= SIGNIFICANT:
            sentences.append("That is not shown to be better than chance.")
        if self.unseen_line:
            sentences.append(f"On a cell line that the model never saw, it is {self.unseen_line.value:.2f}.")
        elif self.lines is not None:
            sentences.append(
                "No line could be left out, so the grader may be recognising lines and not grades."
            )
        return " ".join(sentences)

    def summary(self) -> dict[str, Any]:
        summary = self.evaluation.summary()
        summary["graded_acini"] = summary.pop("samples")
        summary["tables"]["classifiers"] = self.classifiers.to_dict("records")
        unseen = self.unseen_line and {
            "balanced_accuracy": self.unseen_line.value,
            "confidence_interval": list(self.unseen_line.interval()),
        }
        accuracy = float(np.mean(self.grades["label"] == self.grades["prediction"]))
        return summary | {"accuracy": accuracy, "leave_one_line_out": unseen}

    def save(self, folder: Path, feature_settings: dict[str, Any]) -> None:
        self.evaluation.save(folder, application="acini", feature_settings=feature_settings)
        io.write_table(self.grades, folder / "grades.csv")
        tables = {"classifiers": self.classifiers, "f-scores": self.ranking, "lines": self.by_line}
        for name, table in tables.items():
            if table is not None:
                io.write_table(table, folder / "tables" / f"{name}.csv")
