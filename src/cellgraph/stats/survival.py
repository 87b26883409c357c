"""Cox regression, concordance and Kaplan-Meier curves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import ArrayLike, NDArray

MOST_STEPS = 40
SMALLEST_STEP = 1e-8
NORMAL_QUANTILE = 1.959963984540054


@dataclass(frozen=True)
class CoxFit:
    """Log hazard ratios per unit of each column. An infinite estimate does not converge."""

    coefficients: NDArray[np.float64]
    standard_errors: NDArray[np.float64]
    log_likelihood: float
    converged: bool


def fit_cox(
    x: ArrayLike, times: ArrayLike, events: ArrayLike, *, penalty: float = 0, strata: ArrayLike | None = None
) -> CoxFit:
    """Maximise Efron's partial likelihood less `penalty` / 2 times the squared coefficients."""
    times = np.asarray(times, dtype=float)
    x = np.asarray(x, dtype=float).reshape(len(times), -1)
    groups = np.zeros(len(times), np.intp) if strata is None else np.unique(strata, return_inverse=True)[1]
    order = np.lexsort((-times, groups))
    scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    standard = np.ascontiguousarray(((x - x.mean(axis=0)) / scale)[order])
    seen = np.asarray(events, dtype=bool)[order]
    beta, information, likelihood, converged = _newton(
        standard, times[order], seen, groups[order], penalty / scale**2
    )
    errors = np.sqrt(np.diag(np.linalg.inv(information))) if converged else np.full(len(beta), np.nan)
    return CoxFit(beta / scale, errors / scale, likelihood, converged)


def cox_coefficients(x: NDArray, times: NDArray, events: NDArray, penalty: float) -> NDArray[np.float64]:
    """Ridge Cox coefficients of many data sets at once: (draws, rows, columns) to (draws, columns)."""
    order = np.argsort(-times, axis=1, kind="stable")
    x = np.broadcast_to(x, (len(times), *x.shape[1:]))
    return _newton_each(
        np.ascontiguousarray(np.take_along_axis(x, order[..., None], 1), dtype=float),
        np.ascontiguousarray(np.take_along_axis(times, order, 1)),
        np.ascontiguousarray(np.take_along_axis(events, order, 1)),
        np.full(x.shape[2], float(penalty)),
    )


@njit(cache=True, nogil=True)
def _newton_each(x: NDArray, times: NDArray, events: NDArray, penalties: NDArray) -> NDArray:
    fitted = np.empty((len(x), x.shape[2]))
    strata = np.zeros(x.shape[1], np.intp)
    for draw in range(len(x)):
        beta = _newton(x[draw], times[draw], events[draw], strata, penalties)[0]
        for j in range(len(beta)):
            fitted[draw, j] = beta[j]
    return fitted


@njit(cache=True, nogil=True)
def _newton(
    x: NDArray, times: NDArray, events: NDArray, strata: NDArray, penalties: NDArray
) -> tuple[NDArray, NDArray, float, bool]:
    width = x.shape[1]
    beta, step = np.zeros(width), np.zeros(width)
    best = -np.inf
    for _ in range(MOST_STEPS):
        likelihood, gradient, information = _efron(x, times, events, strata, beta)
        for j in range(width):
            likelihood -= penalties[j] * beta[j] ** 2 / 2
            gradient[j] -= penalties[j] * beta[j]
            information[j, j] += penalties[j]
        if not likelihood >= best - 1e-9:
            for j in range(width):
                step[j] /= 2
                beta[j] -= step[j]
            continue
        best = likelihood
        if not _solve(information.copy(), gradient):
            break
        step, largest = gradient, 0.0
        for j in range(width):
            beta[j] += step[j]
            largest = max(largest, abs(step[j]))
        if largest < SMALLEST_STEP:
            return beta, information, best, True
    return beta, information, best, False


@njit(cache=True, nogil=True)
def _solve(matrix: NDArray, vector: NDArray) -> bool:
    """Solve in place from the lower triangle. False where the matrix is singular."""
    width = len(vector)
    for i in range(width):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if i == j and not total > 1e-9:
                return False
            matrix[i, j] = np.sqrt(total) if i == j else total / matrix[j, j]
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] /= matrix[i, i]
    for i in range(width - 1, -1, -1):
        for k in range(i + 1, width):
            vector[i] -= matrix[k, i] * vector[k]
        vector[i] /= matrix[i, i]
    return True


@njit(cache=True, nogil=True)
def _efron(
    x: NDArray, times: NDArray, events: NDArray, strata: NDArray, beta: NDArray
) -> tuple[float, NDArray, NDArray]:
    """Log likelihood, gradient and information, for rows in order of stratum and falling time."""
    rows, width = x.shape
    likelihood, gradient, information = 0.0, np.zeros(width), np.zeros((width, width))
    # Moments of (x, 1) weighted by risk: over those at risk, and over those who die at this time.
    at_risk, dying = np.zeros((width + 1, width + 1)), np.zeros((width + 1, width + 1))
    row, mean = np.ones(width + 1), np.zeros(width)
    deaths = 0
    for i in range(rows):
        if i and strata[i] != strata[i - 1]:
            at_risk.fill(0.0)
        score = 0.0
        for j in range(width):
            row[j] = x[i, j]
            score += x[i, j] * beta[j]
        risk = np.exp(score)
        seen = 1.0 if events[i] else 0.0
        deaths += int(seen)
        likelihood += seen * score
        for j in range(width + 1):
            if j < width:
                gradient[j] += seen * row[j]
            for k in range(j + 1):
                at_risk[j, k] += risk * row[j] * row[k]
                dying[j, k] += seen * risk * row[j] * row[k]
        if deaths == 0 or (i + 1 < rows and times[i + 1] == times[i] and strata[i + 1] == strata[i]):
            continue
        for death in range(deaths):
            gone = death / deaths
            total = max(float(at_risk[width, width] - gone * dying[width, width]), 1e-300)
            likelihood -= np.log(total)
            for j in range(width):
                mean[j] = (at_risk[width, j] - gone * dying[width, j]) / total
                gradient[j] -= mean[j]
                for k in range(j + 1):
                    information[j, k] += (at_risk[j, k] - gone * dying[j, k]) / total - mean[j] * mean[k]
                    information[k, j] = information[j, k]
        deaths = 0
        dying.fill(0.0)
    return likelihood, gradient, information


def martingale_residuals(times: NDArray, events: NDArray) -> NDArray[np.float64]:
    """Each event less the Nelson-Aalen hazard up to its time: the gradient of Cox's likelihood at zero.

    >>> martingale_residuals(np.array([[2.0, 1.0]]), np.array([[False, True]])).tolist()
    [[-0.5, 0.5]]
    """
    return _residuals(times, events, np.argsort(times, axis=1))


@njit(cache=True, nogil=True)
def _residuals(times: NDArray, events: NDArray, orders: NDArray) -> NDArray:
    draws, rows = times.shape
    residuals = np.empty((draws, rows))
    for draw in range(draws):
        order, hazard, first = orders[draw], 0.0, 0
        for last in range(rows):
            hazard += events[draw, order[last]] / (rows - first)
            if last + 1 == rows or times[draw, order[last + 1]] != times[draw, order[last]]:
                for place in range(first, last + 1):
                    residuals[draw, order[place]] = events[draw, order[place]] - hazard
                first = last + 1
    return residuals


def concordance(risk: ArrayLike, times: ArrayLike, events: ArrayLike) -> float:
    """Harrell's C: the share of comparable pairs in which the earlier event has the higher risk.

    >>> concordance([3, 1, 2], [1, 2, 3], [True, True, False])
    0.6666666666666666
    """
    return float(concordances(np.atleast_2d(risk), np.atleast_2d(times), np.atleast_2d(events), 1.0)[0])


def concordances(risk: NDArray, times: NDArray, events: NDArray, weights: NDArray | float) -> NDArray:
    """Harrell's C of each draw, a pair counting by the product of its weights. NaN with no comparable pair."""
    risk, times, events, weights = np.broadcast_arrays(risk, times, events, weights)
    numbers = (np.array(array, dtype=float, order="C") for array in (risk, times, events, weights))
    return _concordances(*numbers)


@njit(cache=True, nogil=True)
def _concordances(risk: NDArray, times: NDArray, events: NDArray, weights: NDArray) -> NDArray:
    draws, rows = risk.shape
    shares = np.full(draws, np.nan)
    for d in range(draws):
        right = pairs = 0.0
        for i in range(rows):
            if not events[d, i]:
                continue
            for j in range(rows):
                outlives = (times[d, j] > times[d, i]) | ((times[d, j] == times[d, i]) & (events[d, j] == 0))
                weight = outlives * weights[d, i] * weights[d, j]
                pairs += weight
                right += weight * ((risk[d, i] > risk[d, j]) + 0.5 * (risk[d, i] == risk[d, j]))
        if pairs:
            shares[d] = right / pairs
    return shares


def kaplan_meier(times: ArrayLike, events: ArrayLike) -> pd.DataFrame:
    """A row per distinct `time`: `at_risk`, `events`, `survival`, and its 95% log-log band `low` and `high`."""
    distinct, place, leaving = np.unique(times, return_inverse=True, return_counts=True)
    deaths = np.bincount(place, np.asarray(events, dtype=float))
    at_risk = leaving[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - deaths / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = (
            NORMAL_QUANTILE * np.sqrt(np.cumsum(deaths / at_risk / (at_risk - deaths))) / -np.log(survival)
        )
        low, high = survival ** np.exp(spread), survival ** np.exp(-spread)
    certain = (survival == 0) | (survival == 1)
    return pd.DataFrame(
        {
            "time": distinct,
            "at_risk": at_risk,
            "events": deaths.astype(int),
            "survival": survival,
            "low": np.where(certain, survival, low),
            "high": np.where(certain, survival, high),
        }
    )
