"""What `tensor` found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cellgraph.analysis.tensors.datasets import Dataset
from cellgraph.io import write_table
from cellgraph.stats.differences import group_differences

if TYPE_CHECKING:
    from cellgraph.report import Section


@dataclass(frozen=True, eq=False)
class Factorisation:
    """`factors` has a table per mode, with a row per name and a column per component.

    For `couple` and `project`, the matrix's samples come last. `details` is what result.json holds,
    and each of `tables` is saved under its name.
    """

    method: str
    answer: str
    factors: tuple[pd.DataFrame, ...]
    explained_percent: float
    data: Dataset
    methods: str
    matrix: Dataset | None = None
    details: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @property
    def notices(self) -> list[str]:
        return list(
            dict.fromkeys([*self.warnings, *self.data.notes, *(self.matrix.notes if self.matrix else ())])
        )

    def summary(self) -> dict[str, Any]:
        tensor = self.data.tensor
        return {
            "method": self.method,
            "modes": [index.name for index in tensor.modes],
            "shape": tensor.values.shape,
            "missing_percent": 100 * np.isnan(tensor.values).mean(),
            "centre": self.data.centre,
            "scale": "features" if self.data.scale else "none",
            "explained_percent": self.explained_percent,
            **self.details,
        }

    def sections(self) -> list[Section]:
        from cellgraph.analysis.tensors.sections import sections

        return sections(self)

    def save(self, folder: Path) -> None:
        (folder / "factors").mkdir(exist_ok=True)
        for mode, factor in enumerate(self.factors):
            write_table(factor.reset_index(), folder / "factors" / f"mode_{mode}.csv")
        for name, table in self.tables.items():
            write_table(table, folder / f"{name}.csv")


def component_names(count: int) -> list[str]:
    return [f"component_{number}" for number in range(1, count + 1)]


def labelled(factors: Sequence[np.ndarray], modes: Sequence[pd.Index]) -> tuple[pd.DataFrame, ...]:
    pairs = zip(factors, modes, strict=True)
    return tuple(pd.DataFrame(factor, index, component_names(factor.shape[1])) for factor, index in pairs)


def separation(scores: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame | None:
    """How well each component parts the labels, which the fit never saw. None without two labels."""
    if "label" not in groups or groups["label"].nunique() < 2:
        return None
    known = groups["label"].notna().to_numpy()
    scores, labels, patients = scores[known], groups["label"][known], groups["patient"][known]
    numeric = pd.api.types.is_float_dtype(labels)
    table = group_differences(scores, labels, patients=patients, numeric=numeric).drop(columns="scale")
    if labels.nunique() == 2:
        means = scores.groupby([patients.to_numpy(), labels.to_numpy()]).mean()
        second = means.index.get_level_values(1) == max(labels)
        wins = (means.rank()[second].mean() - (second.sum() + 1) / 2) / (~second).sum()
        table.insert(0, "auc", np.maximum(wins, 1 - wins))
    return table.rename_axis("component").reset_index()


def separation_sentence(table: pd.DataFrame | None, data: Dataset, whose: str = "the groups") -> str:
    if table is None or table["q_value"].isna().all():
        return ""
    best = table.loc[table["p_value"].idxmin()]
    if best["q_value"] >= 0.05:
        return f"No component clearly separates {whose} (lowest q = {best['q_value']:.2g})."
    auc = f"AUC {best['auc']:.2f}, " if "auc" in best else ""
    apart = (
        ""
        if data.rows is None or data.rows.grouped
        else f", with each {data.tensor.modes[1].name} counted apart"
    )
    name = best["component"].replace("_", " ").capitalize()
    return f"{name} separates {whose} best ({auc}q = {best['q_value']:.2g}{apart})."
