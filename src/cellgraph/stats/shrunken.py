"""Sparse scores from the few features that follow the outcome most, as in nearest shrunken centroids."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


def shrunken_scores(
    train: NDArray[np.float32], test: NDArray[np.float32], targets: NDArray[np.float32], cuts: NDArray
) -> NDArray[np.float32]:
    """(cuts, test rows, draws, columns) scores, given centred and weighted `train` rows.

    A feature counts by how far its covariance with the targets passes a share of the strongest one's.
    `cuts` are those shares, rising.
    """
    rows, draws, columns = targets.shape
    covariances = (targets.reshape(rows, -1).T @ train).reshape(draws, columns, -1)
    strengths = np.einsum("dtp,dtp->dp", covariances, covariances)
    scores = _scores(covariances, strengths, strengths.max(axis=1), np.ascontiguousarray(test.T), cuts)
    return scores.transpose(1, 3, 0, 2)


@njit(cache=True, nogil=True, fastmath=True)
def _scores(
    covariances: NDArray, strengths: NDArray, strongest: NDArray, test: NDArray, cuts: NDArray
) -> NDArray:
    draws, columns, width = covariances.shape
    rows = test.shape[1]
    scores = np.zeros((draws, len(cuts), columns, rows), np.float32)
    passing, norms = np.empty(width + 1, np.uint32), np.empty(len(cuts))
    for draw in range(draws):
        count, least = 0, np.float32(max(strongest[draw] * cuts[0] ** 2, 1e-12))
        for feature in range(width):
            passing[count] = feature
            count += strengths[draw, feature] > least
        norms.fill(1e-30)
        for place in range(count):
            feature = passing[place]
            strength = np.sqrt(strengths[draw, feature])
            share = strength / np.sqrt(strongest[draw])
            for cut in range(len(cuts)):
                excess = share - cuts[cut]
                if excess <= 0:
                    break
                norms[cut] += excess**2
                for column in range(columns):
                    weight = np.float32(excess * covariances[draw, column, feature] / strength)
                    for row in range(rows):
                        scores[draw, cut, column, row] += weight * test[feature, row]
        for cut in range(len(cuts)):
            scale = np.float32(1 / np.sqrt(norms[cut]))
            for column in range(columns):
                for row in range(rows):
                    scores[draw, cut, column, row] *= scale
    return scores
