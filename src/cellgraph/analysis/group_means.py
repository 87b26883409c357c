"""One family's features by group and patient, for the report parts that draw them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from cellgraph.analysis.wide import family_and_role, with_keys
from cellgraph.core import ALL

if TYPE_CHECKING:
    from cellgraph.analysis.cohort import Cohort
    from cellgraph.analysis.comparison.result import Comparison

EVERYONE = "all samples"


@dataclass(frozen=True, eq=False)
class FamilyValues:
    """A family's features of the whole tissue, by (`group`, `patient`, `sample`), in one graph.

    `tests` holds the comparison's rows for them, by feature and rising p-value, with `found` and `direction`.
    """

    samples: pd.DataFrame
    groups: list[str]
    graph: str
    tests: pd.DataFrame

    @classmethod
    def of(
        cls, family: str, table: pd.DataFrame, cohort: Cohort | None, comparison: Comparison | None
    ) -> FamilyValues | None:
        """The values in the first graph that has any. Without classes, all samples are one group."""
        names = [name for name in table if family_and_role(str(name))[0] == family]
        rows = with_keys(table[[*table.columns.intersection(["sample", "compartment", "graph"]), *names]])
        owners, groups = sample_owners(rows["sample"], cohort)
        rows = rows[(rows["compartment"] == ALL) & rows[names].notna().any(axis=1)].merge(owners)
        if rows.empty:
            return None
        graph = rows["graph"].iloc[0]
        samples = rows[rows["graph"] == graph].set_index(["group", "patient", "sample"])[names].sort_index()
        groups = [group for group in groups if group in samples.index]
        return cls(samples, groups, graph, _tests(comparison, names, graph))

    @property
    def patients(self) -> pd.DataFrame:
        return self.samples.groupby(["group", "patient"]).mean()

    @property
    def where(self) -> str:
        """What a title must add where a sample has several graphs."""
        return f", in the graph {self.graph}" if self.graph else ""

    def test_table(self, names: dict[str, str], heading: str) -> pd.DataFrame:
        """The tests as a report shows them, under these names for the features."""
        tests = self.tests[self.tests.index.isin(names)]
        effect = "hazard_ratio" if "hazard_ratio" in tests else "effect"
        shown = {"direction": "direction", effect: effect.replace("_", " "), "q_value": "q"}
        return tests[list(shown)].rename(index=names, columns=shown).rename_axis(heading)


def sample_owners(samples: pd.Series, cohort: Cohort | None) -> tuple[pd.DataFrame, list[str]]:
    """The `sample`, `patient` and `group` of each sample that counts, and the groups in order."""
    if cohort is None:
        names = samples.unique()
        return pd.DataFrame({"sample": names, "patient": names, "group": EVERYONE}), [EVERYONE]
    owners = pd.DataFrame({"sample": cohort.samples, "patient": cohort.patients, "group": EVERYONE})
    if cohort.outcome is None or not cohort.outcome.has_classes or cohort.by_compartment:
        return owners.drop_duplicates(), [EVERYONE]
    return owners.assign(group=cohort.outcome.labels), list(cohort.outcome.classes)


def _tests(comparison: Comparison | None, names: list[str], graph: str) -> pd.DataFrame:
    if comparison is None:
        return pd.DataFrame({"found": pd.Series(dtype=bool)})
    tests = comparison.differences.dropna(subset="p_value")
    tests = tests[(tests["compartment"] == ALL) & tests["feature"].isin(names)]
    tests = tests[tests["graph"].isin(["", graph])] if "graph" in tests else tests
    return tests.assign(
        found=tests["q_value"] < comparison.settings.fdr,
        direction=[comparison.direction(column).removeprefix("is ") for column in tests.index],
    ).set_index("feature")
