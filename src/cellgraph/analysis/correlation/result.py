"""What `correlate` found, as maps and as tables."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.analysis.cohort import Cohort
from cellgraph.core import ALL, counted, listed
from cellgraph.io import write_table
from cellgraph.settings.comparison import CorrelateSettings
from cellgraph.stats.correlations import cluster_agreement

if TYPE_CHECKING:
    from cellgraph.report import Section


@dataclass(frozen=True, eq=False)
class CorrelationMap:
    """One group's correlations among one compartment's features, which are in order of family.

    `pairs` lists each tested pair once. `clusters` count from 1; 0 marks a feature that could not be correlated.
    """

    group: str
    compartment: str
    graph: str
    patients: int
    r: pd.DataFrame
    significant: NDArray[np.bool_]
    pairs: pd.DataFrame
    families: NDArray
    clusters: NDArray[np.intp]

    @property
    def tested(self) -> int:
        return len(self.pairs)

    @property
    def found(self) -> int:
        return int(self.significant.sum()) // 2

    @property
    def place(self) -> str:
        name = "the whole tissue" if self.compartment == ALL else self.compartment
        return f"{name}, {self.graph}" if self.graph else name

    @property
    def keys(self) -> dict[str, str]:
        return {"compartment": self.compartment, "graph": self.graph, "group": self.group}

    def by_family(self) -> pd.DataFrame:
        """How many pairs are tested and significant, within each family and between each two."""
        codes, names = pd.factorize(self.families)
        members = np.eye(len(names))[codes]
        tested = np.triu(self.r.notna().to_numpy(), 1)
        counts = {"pairs": tested, "significant": tested & self.significant}
        first, second = np.triu_indices(len(names))
        table = pd.DataFrame({"family_a": names[first], "family_b": names[second]})
        for name, pairs in counts.items():
            table[name] = (members.T @ pairs @ members)[first, second].astype(int)
        return table[table["pairs"] > 0]


@dataclass(frozen=True, eq=False)
class Change:
    """How the clusters of one compartment differ between two groups: a bipartite graph."""

    first: CorrelationMap
    second: CorrelationMap

    @cached_property
    def features(self) -> pd.DataFrame:
        """The features that both groups could cluster, with `cluster_a` and `cluster_b`."""
        table = pd.DataFrame(
            {
                "feature": self.first.r.index,
                "cluster_a": self.first.clusters,
                "cluster_b": self.second.clusters,
            }
        )
        return table[(self.first.clusters > 0) & (self.second.clusters > 0)]

    @property
    def links(self) -> pd.DataFrame:
        """A row for each two clusters that share features."""
        shared = self.features.groupby(["cluster_a", "cluster_b"])["feature"]
        return shared.agg(count="size", features="; ".join).reset_index()

    @property
    def agreement(self) -> float:
        return cluster_agreement(self.features["cluster_a"].to_numpy(), self.features["cluster_b"].to_numpy())

    @property
    def keys(self) -> dict[str, str]:
        place = {"compartment": self.first.compartment, "graph": self.first.graph}
        return place | {"group_a": self.first.group, "group_b": self.second.group}


@dataclass(frozen=True, eq=False)
class Correlation:
    """A map for each compartment and group."""

    maps: tuple[CorrelationMap, ...]
    cohort: Cohort
    settings: CorrelateSettings
    own_notes: tuple[str, ...]

    @cached_property
    def places(self) -> list[list[CorrelationMap]]:
        """The maps of each compartment and graph: the whole tissue first, then by falling number of cells."""
        table = self.cohort.table
        cells = table.groupby("compartment")["nodes"].sum().to_dict() if "nodes" in table else {}
        places: dict[tuple[str, str], list[CorrelationMap]] = {}
        for one in sorted(
            self.maps, key=lambda one: (one.compartment != ALL, -cells.get(one.compartment, 0))
        ):
            places.setdefault((one.compartment, one.graph), []).append(one)
        return sorted(places.values(), key=lambda maps: all(len(one.r) < 10 for one in maps))

    @cached_property
    def changes(self) -> list[Change]:
        changes = (Change(*pair) for maps in self.places for pair in combinations(maps, 2))
        return [change for change in changes if len(change.features)]

    @property
    def correlations(self) -> pd.DataFrame:
        """Every tested pair of features."""
        return stacked([(one.keys, one.pairs) for one in self.maps])

    @property
    def clusters(self) -> pd.DataFrame:
        tables = [
            (
                one.keys,
                pd.DataFrame({"feature": one.r.index, "family": one.families, "cluster": one.clusters}),
            )
            for one in self.maps
        ]
        return stacked(tables).query("cluster > 0").reset_index(drop=True)

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.cohort.notes, *self.own_notes)

    @property
    def threshold(self) -> str:
        return f"{'p' if self.settings.uncorrected else 'q'} < {self.settings.fdr:g}"

    @property
    def answer(self) -> str:
        maps = self.places[0]
        shares = listed(f"{one.found / one.tested:.0%} in {one.group} ({one.patients})" for one in maps)
        within = "" if self.cohort.by_compartment else f" of {maps[0].place}"
        answer = f"Of the pairs of features{within}, those that correlate ({self.threshold}) are {shares}"
        answer += (
            f"{self.cohort.caveat}. Numbers in brackets count patients, and larger groups find more pairs."
        )
        if changes := [change for change in self.changes if change.first in maps]:
            least = min(changes, key=lambda change: change.agreement)
            answer += (
                f" The clusters of features in {least.first.group} and {least.second.group} are joined by "
                f"{counted(len(least.links), 'link')}, and agree at {least.agreement:.2f} (1 is the same, 0 is "
                "unrelated). That describes these patients and is not a test."
            )
        return answer

    @property
    def methods(self) -> str:
        settings = self.settings
        known = [*filter(None, [settings.batch]), *settings.covariates]
        allowed = f", after regression on {listed(known, len(known))}" if known else ""
        corrected = "" if settings.uncorrected else " (Benjamini-Hochberg, within each map)"
        return (
            f"In each group and compartment, {settings.correlation.title()} correlations between features were "
            f"computed over patients' means{allowed}, and called significant at {self.threshold}{corrected}. "
            f"Features were put into {settings.feature_clusters} clusters by k-means on their signed correlations "
            "with all features. Clusters were compared between groups by the adjusted Rand index."
        )

    def summary(self) -> dict[str, Any]:
        return {
            "correlation_maps": [
                one.keys | {"patients": one.patients, "pairs": one.tested, "significant_pairs": one.found}
                for one in self.maps
            ],
            "cluster_changes": [
                change.keys | {"links": len(change.links), "agreement": change.agreement}
                for change in self.changes
            ],
        }

    def sections(self, compartments: int = 3) -> list[Section]:
        """Figures for this many compartments, and a table of all."""
        from cellgraph.analysis.correlation.sections import sections

        return sections(self, compartments)

    def save(self, folder: Path, *, pairs: bool = True) -> None:
        """Write the tables. Without `pairs`, the long correlations.csv is left out."""
        if pairs:
            write_table(self.correlations, folder / "correlations.csv")
        write_table(self.clusters, folder / "feature_clusters.csv")
        families = stacked([(one.keys, one.by_family()) for one in self.maps])
        write_table(families, folder / "family_correlations.csv")
        if self.changes:
            links = stacked([(change.keys, change.links) for change in self.changes])
            write_table(links, folder / "cluster_changes.csv")


def stacked(tables: list[tuple[dict[str, str], pd.DataFrame]]) -> pd.DataFrame:
    """The tables as one, each behind columns of its keys. `graph` is left out where there is only one."""
    keys = pd.DataFrame([own for own, _ in tables])
    keys = keys if keys["graph"].any() else keys.drop(columns="graph")
    rows = keys.iloc[np.repeat(keys.index, [len(table) for _, table in tables])].reset_index(drop=True)
    return rows.join(pd.concat([table for _, table in tables], ignore_index=True))
