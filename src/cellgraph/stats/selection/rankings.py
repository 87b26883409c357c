"""Selectors that give every feature a score, for many labellings at once: (draws, features)."""

from itertools import combinations

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from cellgraph.stats.metrics import ratio
from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.targets import memberships, regression_targets


def f_scores(values: NDArray, outcome: Outcome) -> NDArray[np.float64]:
    """Fisher's score, averaged over pairs of classes. For a number or survival, the squared correlation."""
    values = values - values.mean(axis=0)
    if not outcome.has_classes:
        covariances = regression_targets(outcome, np.ones(len(values)))[..., 0] @ values / len(values)
        return ratio(covariances**2, values.var(axis=0))
    members = np.ascontiguousarray(memberships(outcome).transpose(2, 0, 1))
    sizes = members.sum(axis=2, keepdims=True)
    means = members @ values / sizes.clip(1)
    variances = (members @ values**2 - sizes * means**2).clip(0) / (sizes - 1).clip(1)
    floor = 1e-12 * values.var(axis=0) + 1e-300
    pairs = list(combinations(range(len(members)), 2))
    total = np.zeros(means.shape[1:])
    for a, b in pairs:
        spread = ratio(sizes[a] ** 2 + sizes[b] ** 2, (sizes[a] + sizes[b]) ** 2) * (sizes[a] * sizes[b] > 0)
        total += spread * (means[a] - means[b]) ** 2 / (variances[a] + variances[b] + floor)
    return total / max(len(pairs), 1)


class Relief:
    """ReliefF: how much more a feature differs from a row's nearest misses than from its nearest hits."""

    def __init__(self, values: NDArray, neighbours: int) -> None:
        self.values = np.ascontiguousarray(ratio(values - values.min(axis=0), np.ptp(values, axis=0)))
        self.nearest = np.argsort(squareform(pdist(self.values, "cityblock")), axis=1, kind="stable")
        self.neighbours = neighbours

    def scores(self, outcome: Outcome) -> NDArray[np.float64]:
        return _relief(self.values, self.nearest, outcome.values, len(outcome.classes), self.neighbours)


@njit(cache=True, nogil=True)
def _relief(values: NDArray, nearest: NDArray, labels: NDArray, classes: int, neighbours: int) -> NDArray:
    rows, width = values.shape
    scores = np.zeros((len(labels), width))
    sizes, found = np.empty(classes, np.int64), np.empty(classes, np.int64)
    for draw in range(len(labels)):
        sizes.fill(0)
        for label in labels[draw]:
            sizes[label] += 1
        for row in range(rows):
            own = labels[draw, row]
            found.fill(0)
            for other in nearest[row]:
                label = labels[draw, other]
                if other == row or found[label] == neighbours:
                    continue
                found[label] += 1
                share = -1.0 if label == own else sizes[label] / (rows - sizes[own])
                weight = share / min(neighbours, sizes[label] - (label == own)) / rows
                for feature in range(width):
                    scores[draw, feature] += weight * abs(values[row, feature] - values[other, feature])
    return scores
