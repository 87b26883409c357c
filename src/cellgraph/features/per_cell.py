"""The 21 values of each cell."""

from numpy.typing import NDArray

from cellgraph.features.declare import Feature, Size, Subject
from cellgraph.features.paths import paths
from cellgraph.features.surroundings import MOMENTS, surroundings


def moment_features(prefix: str, of: str, size: Size = Size.BORDER) -> list[Feature]:
    words = ("Mean", "Standard deviation", "Skewness", "Kurtosis")
    return [
        Feature(f"{prefix}_{moment}", f"{word} of {of}", unit, size)
        for moment, word, unit in zip(MOMENTS, words, ("length", "length", "", ""), strict=True)
    ]


PER_CELL = (
    Feature("degree", "Number of neighbours", "cells", Size.BORDER),
    Feature("clustering_c", "Share of a cell's pairs of neighbours that are linked", "", Size.BORDER),
    Feature("clustering_d", "Share of linked pairs among a cell and its neighbours", "", Size.BORDER),
    Feature("clustering_e", "Share of linked pairs of neighbours, isolated cells left out", "", Size.BORDER),
    Feature("eccentricity", "Hops to the farthest reachable cell", "hops", Size.GROWS),
    Feature("eccentricity_90", "Hops that cover 90% of the reachable cells", "hops", Size.GROWS),
    Feature("closeness", "Mean hops to the reachable cells", "hops", Size.GROWS),
    Feature("betweenness", "Number of shortest paths that pass through a cell", "paths", Size.GROWS),
    *moment_features("knn", "the distances to cells two hops away"),
    *moment_features("physical_knn", "the distances to cells within two link radii"),
    *moment_features("edge_length", "a cell's link lengths"),
    Feature("hybrid_edges", "Number of neighbours of another type", "cells", Size.BORDER),
)


def per_cell(subject: Subject) -> dict[str, NDArray]:
    """The values by name, in the order of `PER_CELL` and of the subject's network."""
    values = subject.once(paths).by_name | subject.once(surroundings)
    return {feature.name: values[feature.name] for feature in PER_CELL}
