"""Whether the graphs of different markers differ, with each patient as their own control."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cellgraph import plots
from cellgraph.analysis.group_means import sample_owners
from cellgraph.analysis.wide import family_and_role, with_keys
from cellgraph.core import ALL, counted, listed
from cellgraph.features import size_free
from cellgraph.io import write_table
from cellgraph.report import Block, Figure, Section, Table, Text
from cellgraph.stats.differences import Design, log_if_skewed, q_values

if TYPE_CHECKING:
    from cellgraph.analysis.cohort import Cohort

FEWEST_PATIENTS = 3
FEWEST_CELLS = 30
DRAWN_FEATURES = 12
WIDEST_EFFECT = 4.0


@dataclass(frozen=True, eq=False)
class MarkerTests:
    """`sizes` has a row per marker. `differences` has one per marker and feature, by rising p-value."""

    sizes: pd.DataFrame
    differences: pd.DataFrame
    unit: str
    fdr: float

    def _passing(self, column: str) -> pd.DataFrame:
        return self.differences[self.differences[column] < self.fdr]

    @property
    def answer(self) -> str:
        if self.differences.empty:
            return (
                f"The markers' graphs were not compared: that needs {FEWEST_PATIENTS} {self.unit}s in which "
                f"two markers have {FEWEST_CELLS} positive cells each."
            )
        plain, adjusted = self._passing("q_value"), self._passing("adjusted_q_value")
        features = counted(self.differences["feature"].nunique(), "feature")
        basis = f"(q < {self.fdr:g}, {counted(int(self.differences['patients'].max()), self.unit)})"
        if plain.empty:
            return f"The markers' graphs were not found to differ in any of {features} {basis}."
        first = f"The markers' graphs differ in {plain['feature'].nunique()} of {features} {basis}."
        if adjusted.empty:
            return f"{first} Their numbers of positive cells could explain that."
        return (
            f"{first} At equal numbers of positive cells they still differ in {adjusted['feature'].nunique()}, "
            f"such as {listed(adjusted['feature'], 3)}."
        )

    def summary(self) -> dict[str, Any]:
        return {
            "answer": self.answer,
            "tested_features": self.differences["feature"].nunique(),
            "significant_features": self._passing("q_value")["feature"].nunique(),
            "significant_at_equal_numbers": self._passing("adjusted_q_value")["feature"].nunique(),
        }

    def save(self, folder: Path) -> None:
        write_table(self.differences, folder / "markers.csv")

    def section(self) -> Section:
        blocks: list[Block] = [Text(self.answer), Table(self.sizes, f"Means over the {self.unit}s.")]
        if len(self.differences):
            ranked = self.differences.sort_values(["adjusted_q_value", "p_value"], kind="stable")
            features = ranked["feature"].unique()[:DRAWN_FEATURES]
            effects, q = (
                ranked.pivot(index="feature", columns="marker", values=name).loc[features]
                for name in ("effect", "adjusted_q_value")
            )
            figure = plots.new_figure(min(4.6 + 0.4 * effects.shape[1], 10), 1.2 + 0.26 * len(features))
            axes, limits = figure.subplots(), (-WIDEST_EFFECT, WIDEST_EFFECT)
            plots.heat_map(axes, effects, label="standard deviations", diverging=True, limits=limits)
            y, x = np.nonzero(q.to_numpy() < self.fdr)
            axes.scatter(x, y, s=14, color=plots.INK, edgecolors="white", linewidths=0.6)
            caption = (
                f"Each marker against the mean of the other markers in the same {self.unit}. A dot marks a "
                "difference that holds at equal numbers of positive cells. markers.csv has every feature."
            )
            blocks.append(Figure("markers", figure, caption))
        return Section("Whether the markers' graphs differ", blocks)


def compare_markers(table: pd.DataFrame, cohort: Cohort | None = None, fdr: float = 0.05) -> MarkerTests:
    """Test each marker's graph features against the other markers' in the same patient, whatever the labels.

    `table` is a feature table whose `graph` names the markers. Without a cohort, each sample is a patient.
    The `adjusted_` columns allow for the numbers of positive cells; their q-value asks that both tests hold.
    """
    rows = with_keys(table)
    rows = rows[rows["compartment"] == ALL].merge(sample_owners(rows["sample"], cohort)[0], on="sample")
    keys = [rows["graph"].rename("marker"), rows["patient"]]
    about = {"nodes": "positive cells", "average_degree": "mean degree"}
    sizes = rows.filter(list(about)).groupby(keys).mean().groupby("marker").mean().rename(columns=about)
    values = size_free(rows)
    values = values[[name for name in values if family_and_role(str(name))[1] == "graph"]]
    cells = rows.get("nodes", pd.Series(FEWEST_CELLS, rows.index))
    enough = cells >= FEWEST_CELLS
    means = values[enough].groupby(keys).mean()
    means = pd.DataFrame(log_if_skewed(means.to_numpy(float).T)[0].T, means.index, means.columns)
    differences = _against_the_others(means, np.log(cells[enough]).groupby(keys).mean())
    return MarkerTests(sizes, differences, "patient" if cohort and cohort.grouped else "sample", fdr)


def _against_the_others(means: pd.DataFrame, log_cells: pd.Series) -> pd.DataFrame:
    # A feature may be undefined for some markers, and its cell counts must come from the same ones.
    counts = means.notna().mul(log_cells, axis=0).where(means.notna())
    others, other_counts, tables = _mean_of_others(means), _mean_of_others(counts), []
    for marker, own in means.groupby("marker"):
        paired = others.loc[own.index].notna().to_numpy() & own.notna().to_numpy()
        usable = paired.sum(axis=0) >= FEWEST_PATIENTS
        if not usable.any():
            continue
        design = Design.of(np.repeat([0, 1], len(own)), patients=np.tile(np.arange(len(own)), 2))
        (contrast,) = design.contrasts
        values, held = (
            design.means(
                np.vstack([np.where(paired, part.loc[own.index], np.nan) for part in parts])[:, usable]
            )
            for parts in ((others, means), (other_counts, counts))
        )
        plain, adjusted = design.effects(values, contrast), design.effects(values, contrast, [held])
        adjusted = adjusted[["effect", "p_value"]].add_prefix("adjusted_")
        tables.append(
            pd.DataFrame({"marker": marker, "feature": means.columns[usable]}).join([plain, adjusted])
        )
    if not tables:
        return pd.DataFrame(columns=["marker", "feature", "effect", "p_value", "q_value", "adjusted_q_value"])
    table = (
        pd.concat(tables).dropna(subset="p_value").sort_values("p_value", kind="stable", ignore_index=True)
    )
    both = np.maximum(table["p_value"], table["adjusted_p_value"])
    both = both.where(table["effect"] * table["adjusted_effect"] > 0, 1)
    table.insert(table.columns.get_loc("p_value") + 1, "q_value", q_values(table["p_value"]))
    return table.assign(adjusted_q_value=q_values(both))


def _mean_of_others(values: pd.DataFrame) -> pd.DataFrame:
    by_patient = values.groupby("patient")
    count = by_patient.transform("count") - 1
    return (by_patient.transform("sum") - values) / count.where(count > 0)
