"""Correlations among features, their significance, and clusters of features that correlate alike."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc

from cellgraph.stats.differences import standardised
from cellgraph.stats.slopes import Array, divide

FEWEST_PATIENTS = 4
RESTARTS = 10


def correlations(values: Array, covariates: Array, *, ranks: bool = False) -> tuple[Array, Array, Array]:
    """For each pair of rows: r, its two-sided p-value and the patients who have both.

    Both arrays are (measure, patient). What the covariates explain of a measure is removed first.
    """
    values = pd.DataFrame(values).rank(axis=1).to_numpy() if ranks else values
    scores, fitted = _without(standardised(values), covariates)
    seen, scores = np.isfinite(scores) * 1.0, np.nan_to_num(scores)
    count, sums = seen @ seen.T, scores @ seen.T
    squares = scores**2 @ seen.T - divide(sums**2, count, 0)
    squares[squares < 1e-9] = 0
    r = np.clip(divide(scores @ scores.T - divide(sums * sums.T, count), np.sqrt(squares * squares.T)), -1, 1)
    r[count - fitted < FEWEST_PATIENTS] = np.nan
    return r, betainc(np.maximum(count - fitted - 2, 1) / 2, 0.5, 1 - r**2), count


def _without(scores: Array, covariates: Array) -> tuple[Array, int]:
    """The residuals, and how many numbers beyond the mean were fitted."""
    if not len(covariates):
        return scores, 0
    design = np.vstack([np.ones(scores.shape[1]), covariates]).T
    complete = np.isfinite(design).all(axis=1)
    residuals = np.full_like(scores, np.nan)
    patterns, pattern_of = np.unique(np.isfinite(scores) & complete, axis=0, return_inverse=True)
    for place, known in enumerate(patterns):
        block = np.ix_(pattern_of.ravel() == place, known)
        residuals[block] = scores[block] - scores[block] @ design[known] @ np.linalg.pinv(design[known])
    return residuals, int(np.linalg.matrix_rank(design[complete])) - 1


def cluster_features(r: Array, count: int, *, seed: int = 0) -> NDArray[np.intp]:
    """Each feature's k-means cluster, by its signed correlations with all features.

    Clusters are numbered from 1 by falling size. A feature with no correlation at all gets 0.
    """
    from scipy.cluster.vq import kmeans, vq

    known = np.isfinite(np.diag(r))
    clusters = np.zeros(len(r), np.intp)
    if not known.any():
        return clusters
    profiles = np.nan_to_num(r[np.ix_(known, known)])
    centres, _ = kmeans(profiles, min(count, len(profiles)), iter=RESTARTS, seed=seed)
    labels = pd.factorize(vq(profiles, centres)[0])[0]
    clusters[known] = 1 + np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return clusters


def cluster_agreement(first: NDArray, second: NDArray) -> float:
    """The adjusted Rand index: 1 for the same clusters, about 0 for unrelated ones.

    >>> cluster_agreement(np.array([1, 1, 2, 2]), np.array([2, 2, 1, 1]))
    1.0
    """
    shared = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(shared, (first, second), 1)
    both, rows, columns, total = (
        np.sum(n * (n - 1)) for n in (shared, shared.sum(axis=1), shared.sum(axis=0), shared.sum())
    )
    chance = rows * columns / max(total, 1)
    return float(divide(np.asarray(both - chance), np.asarray((rows + columns) / 2 - chance), 1))
