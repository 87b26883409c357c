"""A support vector machine on given kernels, solved for many labellings in one call."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

TOLERANCE, ROUNDING = 1e-3, 1e-10
MOST_STEPS_PER_ROW = 200


def svm_scores(
    kernels: NDArray, labels: NDArray, weights: NDArray, classes: int, costs: tuple[float, ...]
) -> NDArray[np.float64]:
    """(costs, draws, test rows, classes) scores, from kernels of (draws or 1, all rows, training rows).

    Two classes get plus and minus half the margin. More are set against each other in pairs, and get
    their votes, with the margins to break ties.
    """
    scores, votes = np.zeros((2, len(costs), len(labels), kernels.shape[1] - labels.shape[1], classes))
    kernels = np.ascontiguousarray(kernels)
    for second in range(classes):
        for first in range(second):
            signs = (labels == second).astype(float) - (labels == first)
            margins = _margins(kernels, signs, np.ascontiguousarray(weights * abs(signs)), np.array(costs))
            scores[..., second] += margins
            scores[..., first] -= margins
            votes[..., second] += margins > 0
            votes[..., first] += margins <= 0
    return scores / 2 if classes == 2 else votes + scores / (3 * (abs(scores) + 1))


@njit(cache=True, nogil=True)
def _margins(kernels: NDArray, signs: NDArray, weights: NDArray, costs: NDArray) -> NDArray:
    draws, rows = signs.shape
    margins = np.empty((len(costs), draws, kernels.shape[1] - rows))
    low, high = np.empty(rows), np.empty(rows)
    for draw in range(draws):
        kernel = kernels[draw % len(kernels)]
        # Each cost starts from the solution of the one before, which is smaller.
        duals, residuals = np.zeros(rows), signs[draw].copy()
        for place, cost in enumerate(costs):
            for i in range(rows):
                bound = cost * weights[draw, i] * signs[draw, i]
                low[i], high[i] = min(bound, 0.0), max(bound, 0.0)
            offset = _optimise(kernel, low, high, duals, residuals)
            for row in range(margins.shape[2]):
                total = offset
                for i in range(rows):
                    total += duals[i] * kernel[rows + row, i]
                margins[place, draw, row] = total
    return margins


@njit(cache=True, nogil=True)
def _optimise(kernel: NDArray, low: NDArray, high: NDArray, duals: NDArray, residuals: NDArray) -> float:
    """Sequential minimal optimisation with second-order choice of pairs. Returns the offset."""
    rows = len(duals)
    top, bottom = -np.inf, np.inf
    for _ in range(MOST_STEPS_PER_ROW * rows):
        top, bottom, rise, fall, best = -np.inf, np.inf, 0, 0, 0.0
        for i in range(rows):
            if residuals[i] > top and duals[i] < high[i]:
                top, rise = residuals[i], i
        for i in range(rows):
            if duals[i] > low[i]:
                bottom = min(bottom, residuals[i])
                gain = max(top - residuals[i], 0.0) ** 2
                curvature = max(kernel[rise, rise] + kernel[i, i] - 2 * kernel[rise, i], 1e-12)
                if gain > best * curvature:
                    best, fall = gain / curvature, i
        if top - bottom < TOLERANCE:
            break
        headroom, legroom = high[rise] - duals[rise], duals[fall] - low[fall]
        step = min(best / (top - residuals[fall]), headroom, legroom)
        # A dual left a rounding error short of its bound would count as free, and set the offset alone.
        duals[rise] = high[rise] if headroom - step < ROUNDING else duals[rise] + step
        duals[fall] = low[fall] if legroom - step < ROUNDING else duals[fall] - step
        for i in range(rows):
            residuals[i] -= step * (kernel[rise, i] - kernel[fall, i])
    total, free = 0.0, 0
    for i in range(rows):
        if low[i] < duals[i] < high[i]:
            total += residuals[i]
            free += 1
    if free:
        return total / free
    if top == -np.inf or bottom == np.inf:
        # A class of the pair is absent, so the other wins everywhere.
        return (1.0 if top > -np.inf else 0.0) - (1.0 if bottom < np.inf else 0.0)
    return (top + bottom) / 2
