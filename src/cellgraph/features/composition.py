"""The share of each cell type."""

from cellgraph.features.cell_types import type_counts
from cellgraph.features.declare import Family, Feature, Subject


def _compute(sample: Subject) -> dict[str, float]:
    return {f"share_{name}": count / len(sample) for name, count in sample.once(type_counts).items()}


FAMILY = Family(
    "composition",
    "Which cells there are, whatever their arrangement.",
    (Feature("share_{type}", "Share of the cells that are {type}."),),
    _compute,
    needs=("types",),
    whole_only=True,
    role="baseline",
)
