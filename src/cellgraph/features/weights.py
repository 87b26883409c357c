"""Features of a weighted graph's edge weights."""

import math

import numpy as np

from cellgraph.features.declare import Family, Feature, Subject
from cellgraph.features.distribution import MOMENTS, named_moments


def _compute(subject: Subject) -> dict[str, float]:
    graph = subject.graph
    weights = graph.weights
    assert weights is not None
    strengths = graph.adjacency.sum(axis=1)
    values = {f"weight_{name}": value for name, value in named_moments(weights).items()}
    values |= {"strength_mean": strengths.mean(), "strength_std": strengths.std()}
    shared = (graph.degrees > 1) & (strengths != 0)
    if shared.any():
        squares = graph.adjacency.power(2).sum(axis=1)[shared]
        values["weight_disparity"] = np.mean(graph.degrees[shared] * squares / strengths[shared] ** 2)
    lengths = graph.lengths
    varied = len(weights) > 1 and all(part.std() > 1e-9 * np.abs(part).max() for part in (weights, lengths))
    values["weight_length_correlation"] = np.corrcoef(weights, lengths)[0, 1] if varied else math.nan
    return values


FAMILY = Family(
    "weights",
    "How strong the links are, in a weighted graph.",
    (
        *(
            Feature(f"weight_{name}", f"{meaning} of the edges' weights.")
            for name, meaning in MOMENTS.items()
        ),
        Feature("strength_mean", "Mean over the cells of their edges' summed weights."),
        Feature("strength_std", "Standard deviation over the cells of their edges' summed weights."),
        Feature("weight_disparity", "1 if a cell's edges weigh the same; more if one of them dominates."),
        Feature("weight_length_correlation", "Correlation of an edge's weight with its length."),
    ),
    _compute,
    needs=("weights",),
)
