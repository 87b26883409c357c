"""What `compare` found, and how it is said."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cellgraph.analysis.cohort import Cohort
from cellgraph.core import InputError, counted, listed, nearest_name
from cellgraph.io import write_table
from cellgraph.settings.comparison import CompareSettings
from cellgraph.stats.differences import Design

if TYPE_CHECKING:
    import matplotlib.figure

    from cellgraph.report import Section

TOP = 6
CANDIDATES = 200
NEAR_COPY = 0.9
EXTREMES = 3


class Finding(StrEnum):
    """What a feature with a low q-value is evidence of."""

    COMPOSITION = "composition"
    ARCHITECTURE = "architecture"
    DENSITY = "follows density"
    GRAPH = "graph"
    CELLS = "cells"
    STAIN = "stain"
    OTHER = "difference"


@dataclass(frozen=True, eq=False)
class Comparison:
    """`differences` has a row per column of the cohort, by rising p-value.

    `contrasts` has every pair, where there are more than two groups. `patient_values` holds what was tested:
    the mean of each patient's samples of one label.
    """

    differences: pd.DataFrame
    contrasts: pd.DataFrame | None
    patient_values: pd.DataFrame
    design: Design
    cohort: Cohort
    settings: CompareSettings
    own_notes: tuple[str, ...]

    @property
    def kind(self) -> str:
        return self.cohort.require_outcome().kind

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.cohort.notes, *self.own_notes)

    @property
    def counts(self) -> dict[str, int]:
        """The number of findings of each kind."""
        return {kind.value: int((self.differences["finding"] == kind).sum()) for kind in Finding}

    @property
    def tested(self) -> int:
        return int(self.differences["p_value"].notna().sum())

    @cached_property
    def top(self) -> list[str]:
        """The clearest columns, less near copies of a clearer one, and with the best of each main kind."""
        ranked = self.differences.dropna(subset="p_value")
        main = ranked[ranked["finding"].isin([Finding.COMPOSITION, Finding.ARCHITECTURE])]
        chosen = list(main.drop_duplicates("finding").index)
        names = list(dict.fromkeys([*chosen, *ranked.index[:CANDIDATES]]))
        # Features that all follow the groups correlate through them, and are not copies for that.
        values = self.patient_values[names].reset_index(drop=True)
        if self.design.groups:
            values -= values.groupby(self.design.labels).transform("mean")
        likeness = values.corr().abs()
        for name in names[len(chosen) :]:
            if len(chosen) < TOP and not (likeness.loc[name, chosen] > NEAR_COPY).any():
                chosen.append(name)
        return [name for name in ranked.index if name in chosen]

    @cached_property
    def extremes(self) -> pd.DataFrame:
        """For each top column, the samples with the `lowest` and the `highest` values."""
        outcome, rows = self.cohort.require_outcome(), []
        labels = outcome.labels if outcome.has_classes else outcome.values
        for name in self.top:
            values = self.cohort.features[name].reset_index(drop=True).dropna().sort_values(kind="stable")
            count = min(EXTREMES, len(values) // 2)
            for end, part in (("lowest", values.iloc[:count]), ("highest", values.iloc[::-1].iloc[:count])):
                rows += [
                    (name, end, self.cohort.samples[row], labels[row], value) for row, value in part.items()
                ]
        return pd.DataFrame(rows, columns=["column", "end", "sample", "label", "value"])

    @property
    def answer(self) -> str:
        found, name = sum(self.counts.values()), self.cohort.require_outcome().name
        relation = {
            "classes": f"differ between {listed(self.design.groups)}",
            "ordered": f"rise or fall from {listed(self.design.groups[:1])} to {listed(self.design.groups[-1:])}",
            "number": f"change with {name}",
            "survival": "go with the hazard",
        }[self.kind]
        people = counted(len(set(self.design.patients)), self.cohort.individual)
        first = (
            f"{f'{found:,}' if found else 'None'} of {counted(self.tested, 'feature')} "
            f"{'were' if found > 1 else 'was'} found to {relation} "
            f"(q < {self.settings.fdr:g}, {people}){self.cohort.caveat}."
        )
        lead = "The clearest" if found else "The nearest, which chance could explain"
        return " ".join(filter(None, [first, self._kinds(), f"{lead}: {self.sentence(self.top[0])}"]))

    def _kinds(self) -> str:
        counts = self.counts
        sentences = []
        if counts[Finding.COMPOSITION]:
            names = self.differences.index[self.differences["finding"] == Finding.COMPOSITION]
            sentences.append(f"There is a finding of density or composition, in {listed(names, 3)}.")
        if counts[Finding.ARCHITECTURE]:
            holding = counted(counts[Finding.ARCHITECTURE], "feature")
            sentences.append(
                f"There is a finding of architecture: density does not explain {holding} of the graphs."
            )
        elif counts[Finding.DENSITY]:
            following = counted(counts[Finding.DENSITY], "feature")
            sentences.append(
                f"There is no finding of architecture: density could explain the {following} of the graphs that differ."
            )
        elif counts[Finding.COMPOSITION] and "adjusted_effect" in self.differences:
            sentences.append("There is no finding of architecture.")
        return " ".join(sentences)

    def direction(self, column: str) -> str:
        """Which way a column goes, as words that follow its name."""
        row = self.differences.loc[column]
        rises, groups = row["effect"] > 0, self.design.groups
        if self.kind == "survival":
            return f"goes with a {'higher' if rises else 'lower'} hazard"
        if self.kind == "number":
            return f"{'rises' if rises else 'falls'} with {self.cohort.require_outcome().name}"
        score = self.design.contrasts[row["contrast"]]
        low, high = self.design.labels[np.nanargmin(score)], self.design.labels[np.nanargmax(score)]
        if self.kind == "ordered" and len(groups) > 2:
            return f"{'rises' if rises else 'falls'} from {low} to {high}"
        return f"is {'higher' if rises else 'lower'} in {high} than in {low}"

    def size(self, column: str) -> str:
        """A column's effect with its interval."""
        row, name = self.differences.loc[column], "hazard_ratio" if self.kind == "survival" else "effect"
        return f"{row[name]:.2f} ({row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f})"

    def sentence(self, column: str) -> str:
        what = (
            "a hazard ratio per standard deviation"
            if self.kind == "survival"
            else "an effect in standard deviations"
        )
        q_value = self.differences.loc[column, "q_value"]
        return f"{column} {self.direction(column)}, with {what} of {self.size(column)} and q = {q_value:.2g}."

    @property
    def methods(self) -> str:
        from cellgraph.analysis.comparison.sections import methods

        return methods(self)

    def summary(self) -> dict[str, Any]:
        top = self.differences.loc[self.top].reset_index()
        return {
            "outcome": self.kind,
            "patients": len(set(self.design.patients)),
            "paired_patients": self.design.paired_patients,
            "tested_features": self.tested,
            "significant_features": sum(self.counts.values()),
            "findings": self.counts,
            "top_differences": top.to_dict("records"),
        }

    def sections(self) -> list[Section]:
        from cellgraph.analysis.comparison.sections import sections

        return sections(self)

    def plot(self, feature: str) -> matplotlib.figure.Figure:
        """A feature in each compartment, with a dot per patient."""
        from cellgraph.analysis.comparison.figures import feature_figure

        return feature_figure(self, feature)

    def save(self, folder: Path) -> None:
        write_table(self.differences.reset_index(drop=True), folder / "differences.csv")
        if self.contrasts is not None:
            write_table(self.contrasts.reset_index(drop=True), folder / "contrasts.csv")


def check_feature_names(cohort: Cohort, names: Sequence[str]) -> None:
    known = {*cohort.columns["feature"], *cohort.table.select_dtypes("number")} if names else set()
    for name in names:
        if name not in known:
            raise InputError(f"--plot: there is no feature '{name}'. {nearest_name(name, sorted(known))}")
