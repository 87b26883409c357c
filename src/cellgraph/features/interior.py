"""Border-corrected features: means over the cells whose surroundings are wholly in view."""

import numpy as np
from numpy.typing import NDArray

from cellgraph.features.border import interior
from cellgraph.features.declare import Family, Feature, Size, Subject
from cellgraph.features.network import network
from cellgraph.features.per_cell import PER_CELL
from cellgraph.features.summaries import weighted_means
from cellgraph.features.surroundings import surroundings

FURTHER_PER_CELL = (
    Feature("percent_isolated", "Cells with no neighbour", "%"),
    Feature("percent_end_points", "Cells with one neighbour", "%"),
    Feature("degree_contrast", "How much a cell's degree differs from its neighbours', from 0 to 1"),
    Feature("laplacian_energy", "A cell's part of the sum of the squared Laplacian eigenvalues"),
    Feature("hybrid_share", "Share of a cell's neighbours that are of another type"),
)
VALUES = (*(value for value in PER_CELL if value.size is Size.BORDER), *FURTHER_PER_CELL)
FEATURES = tuple(
    Feature(f"interior_{value.name}", f"{value.meaning}, away from the edge", value.unit, per_cell=value.name)
    for value in VALUES
)
NAMES = [feature.name for feature in FEATURES]
# These depend on the neighbours' neighbours too.
WIDE = np.array(
    ["knn" in value.name or value.name in ("degree_contrast", "laplacian_energy") for value in VALUES]
)


def further_per_cell(subject: Subject) -> dict[str, NDArray]:
    """The values of `FURTHER_PER_CELL`, in the order of the subject's network."""
    graph, near = subject.once(network), subject.once(surroundings)
    degree, own, other = near["degree"], near["degree"][graph.owners], near["degree"][graph.neighbours]
    everyone = subject.whole.degrees[graph.rows]

    def by_cell(values: NDArray) -> NDArray:
        return np.bincount(graph.owners, values, len(graph))

    return {
        "percent_isolated": 100.0 * (degree == 0),
        "percent_end_points": 100.0 * (degree == 1),
        "degree_contrast": by_cell(abs(own - other) / (own + other)) / np.where(degree > 0, degree, np.nan),
        "laplacian_energy": (degree > 0) + by_cell(1 / (own * other)),
        "hybrid_share": near["hybrid_edges"] / np.where(everyone > 0, everyone, np.nan),
    }


def _margins(sample: Subject) -> NDArray:
    return np.array([interior(sample, 1), interior(sample, max(sample.settings.hops, 2))])


def _measure(subject: Subject) -> dict[str, float]:
    by_name = subject.once(surroundings) | further_per_cell(subject)
    inside = subject.sample.once(_margins)[:, subject.once(network).rows].astype(np.float64)
    narrow, wide = weighted_means(inside, np.array([by_name[value.name] for value in VALUES])).T
    return dict(zip(NAMES, np.where(WIDE, wide, narrow).tolist(), strict=True))


FAMILY = Family(
    "interior",
    "Means of the per-cell values over the cells away from the specimen's edge",
    FEATURES,
    _measure,
    needs=("coordinates",),
)
