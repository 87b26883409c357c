"""The slope of many measures on one score, with the patient as the unit.

Arrays are (measure, row) unless said otherwise, and NaN marks a missing value.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Array = NDArray[np.float64]

NEGLIGIBLE = 1e-9
# With fewer degrees of freedom, a standard error is too uncertain to weigh an estimate by.
ENOUGH_FREEDOM = 3


@dataclass(frozen=True)
class Slope:
    """For each measure: the estimate, its variance, degrees of freedom, and the patients behind it."""

    estimate: Array
    variance: Array
    freedom: Array
    patients: NDArray[np.intp]


def means_by(values: Array, groups: NDArray[np.intp]) -> Array:
    """The mean of each group's observed rows. Groups are numbered from 0 with no gap."""
    return pd.DataFrame(np.atleast_2d(values).T).groupby(groups).mean().to_numpy().T


def divide(top: Array, bottom: Array, otherwise: float = np.nan) -> Array:
    return np.divide(
        top, bottom, out=np.full(np.broadcast(top, bottom).shape, otherwise, float), where=bottom > 0
    )


def patient_slope(
    values: Array, score: Array, patients: NDArray[np.intp], covariates: Sequence[Array] = ()
) -> Slope:
    """Rows are a patient's means at one score. A covariate has a value per row, or per measure and row.

    Patients with several scores give slopes of their own, and patients' means give a slope between
    patients. Either is a regression with one row per patient; where both exist they are pooled.
    """
    observed = np.isfinite(values)
    for covariate in covariates:
        observed &= np.isfinite(covariate)
    columns = [np.where(observed, column, np.nan) for column in (values, score, *covariates)]
    # Values that come in steps, such as counts, are never surer than half a step.
    gaps = np.diff(np.sort(columns[0]), prepend=-np.inf)
    floor = np.min(gaps, axis=1, where=gaps > 0, initial=np.inf) ** 2 / 4
    if len(np.unique(patients)) == len(patients):
        return _regress(columns[0], columns[1], [observed * 1.0, *columns[2:]], floor)
    means = [means_by(column, patients) for column in columns]
    between = _regress(means[0], means[1], [np.isfinite(means[0]) * 1.0, *means[2:]], floor)
    offsets = [column - mean[:, patients] for column, mean in zip(columns, means, strict=True)]
    spread = means_by(offsets[1] ** 2, patients)
    slopes = [divide(means_by(offset * offsets[1], patients), spread) for offset in offsets]
    within = _regress(slopes[0], slopes[1], slopes[2:], floor / np.ptp(score) ** 2)
    return _pooled(within, between)


def _regress(values: Array, score: Array, covariates: Sequence[Array], floor: Array) -> Slope:
    """Least squares, with the larger of the classical and the HC2 variance, and Bell-McCaffrey freedom.

    HC2 allows unequal spread. Alone it is too sure where a small group misses a skewed measure's tail.
    """
    observed = np.isfinite(values)
    basis = np.zeros((len(values), len(covariates) + 1, values.shape[1]))
    for place, column in enumerate((*covariates, score)):
        column = np.where(observed, column, 0)
        rest = _residual(_residual(column, basis[:, :place]), basis[:, :place])
        length = np.linalg.norm(rest, axis=1, keepdims=True)
        length[length <= NEGLIGIBLE * np.linalg.norm(column, axis=1, keepdims=True)] = 0
        basis[:, place] = divide(rest, length, 0)
    values = np.where(observed, values, 0)
    weights = divide(basis[:, -1], length)
    squares = _residual(values, basis) ** 2
    leverage = np.sum(basis**2, axis=1)
    alone = leverage > 1 - NEGLIGIBLE
    inflated = divide(weights**2, np.where(alone, 0, 1 - leverage), 0)
    size = np.sum(weights**2, axis=1)
    left = np.round(observed.sum(axis=1) - leverage.sum(axis=1))
    classical = size * np.maximum(divide(squares.sum(axis=1), left), floor)
    overlap = (basis * inflated[:, None]) @ basis.mT
    freedom = divide(
        size**2, np.sum(inflated**2 * (1 - 2 * leverage), axis=1) + np.sum(overlap**2, axis=(1, 2))
    )
    # An estimate that rests on a patient who is fitted exactly, such as a group of one, has no error bar.
    unsure = np.any(alone & (basis[:, -1] ** 2 > NEGLIGIBLE), axis=1) | ~np.isfinite(classical)
    variance = np.where(unsure, np.nan, np.maximum(classical, np.vecdot(inflated, squares)))
    return Slope(
        np.vecdot(weights, values), variance, np.where(unsure, np.nan, freedom), observed.sum(axis=1)
    )


def _residual(column: Array, basis: Array) -> Array:
    return column - ((basis @ column[..., None]).mT @ basis)[:, 0]


def _pooled(within: Slope, between: Slope) -> Slope:
    """The inverse-variance mean, with Meier's allowance for weights that are themselves estimates."""
    freedom = np.nan_to_num([within.freedom, between.freedom])
    used = (freedom > 0) & (freedom >= np.minimum(ENOUGH_FREEDOM - NEGLIGIBLE, freedom.max(axis=0)))
    precision = divide(used * 1.0, np.array([within.variance, between.variance]), 0)
    shares = divide(precision, precision.sum(axis=0))
    allowance = 1 + 4 * divide(shares * (1 - shares), freedom, 0).sum(axis=0)
    return Slope(
        np.sum(shares * np.nan_to_num([within.estimate, between.estimate]), axis=0),
        divide(allowance, precision.sum(axis=0)),
        divide(np.ones(1), divide(shares**2, freedom, 0).sum(axis=0)),
        np.where(used[0] & ~used[1], within.patients, between.patients),
    )
