"""Effect sizes and tests for many measures at once, with the patient as the unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtr

from cellgraph.core.errors import InputError
from cellgraph.stats.slopes import Array, divide, means_by, patient_slope

TREND = "trend"
SLOPE = "slope"
Z_95 = float(ndtri(0.975))
SKEWED = 1.0
ENTRIES_AT_ONCE = 2**22


@dataclass(frozen=True)
class Design:
    """The rows that tests see: one for each patient and label, however many samples it has.

    `contrasts` gives each row's score in each comparison, or NaN for a row that is not part of it.
    """

    row_of_sample: NDArray[np.intp]
    patients: NDArray[Any]
    labels: NDArray[Any]
    groups: tuple[Any, ...]
    contrasts: dict[str, Array]
    covariates: Array

    @classmethod
    def of(
        cls,
        labels: ArrayLike,
        *,
        patients: ArrayLike | None = None,
        batches: ArrayLike | None = None,
        covariates: pd.DataFrame | None = None,
        order: Sequence[Any] | None = None,
        numeric: bool = False,
    ) -> Self:
        """The design of samples with these labels. Text covariates and batches become indicators."""
        labels = np.asarray(labels)
        patients = np.arange(len(labels)) if patients is None else np.asarray(patients)
        if pd.isna(labels).any() or pd.isna(patients).any():
            raise InputError("Every sample needs a label and a patient. Leave out the samples that lack one.")
        row_of_sample, rows = pd.MultiIndex.from_arrays([patients, labels]).factorize(sort=True)
        row_labels = rows.get_level_values(1).to_numpy()
        present = np.unique(row_labels).tolist()
        groups = () if numeric else tuple(order or present)
        if numeric:
            contrasts = {SLOPE: standardised(row_labels[None].astype(float))[0]}
        elif order and len(order) > 2:
            contrasts = {TREND: np.array([groups.index(label) for label in row_labels], dtype=float)}
        else:
            contrasts = {
                f"{second} - {first}": np.select([row_labels == first, row_labels == second], [0, 1], np.nan)
                for first, second in combinations(groups, 2)
            }
        known = [] if covariates is None else [column for _, column in covariates.items()]
        known += [] if batches is None else [pd.Series(np.asarray(batches), dtype="category")]
        columns = np.vstack([np.empty((0, len(labels))), *map(_as_numbers, known)])
        return cls(
            row_of_sample,
            rows.get_level_values(0).to_numpy(),
            row_labels,
            groups,
            contrasts,
            means_by(columns, row_of_sample),
        )

    @property
    def first_samples(self) -> NDArray[np.intp]:
        """One sample of each row."""
        return np.unique(self.row_of_sample, return_index=True)[1]

    @property
    def paired_patients(self) -> int:
        """How many patients have several labels."""
        return int(np.sum(np.unique(self.patients, return_counts=True)[1] > 1))

    def means(self, values: ArrayLike) -> Array:
        """From (sample, measure) to (measure, row)."""
        numbers = np.asarray(values, dtype=float)
        return means_by(np.where(np.isfinite(numbers), numbers, np.nan).T, self.row_of_sample)

    def effects(self, means: Array, contrast: str, adjust: Sequence[Array] = ()) -> pd.DataFrame:
        """Each measure's effect, its 95% interval and its p-value. `adjust` holds arrays like `means`."""
        rows = np.isfinite(self.contrasts[contrast])
        score = self.contrasts[contrast][rows]
        patients = pd.factorize(self.patients[rows])[0]
        shared = self.covariates[:, rows]
        pieces = 1 + len(means) * rows.sum() * (2 + len(shared) + len(adjust)) // ENTRIES_AT_ONCE
        tables = []
        for part in np.array_split(np.arange(len(means)), min(pieces, max(len(means), 1))):
            values = standardised(means[part][:, rows])
            slope = patient_slope(values, score, patients, [*shared, *(own[part][:, rows] for own in adjust)])
            error = np.sqrt(slope.variance)
            t = divide(slope.estimate, error)
            spread, freedom = _spread_within(values, score, by_group=contrast != SLOPE)
            # The normal approximation to the non-central t, so that the spread's own error counts.
            centre = slope.estimate * (1 - 1 / (4 * slope.freedom))
            margin = Z_95 * error * np.sqrt(1 + t**2 / (2 * slope.freedom))
            table = {
                "effect": divide(slope.estimate * (1 - 3 / (4 * freedom - 1)), spread),
                "effect_low": divide(centre - margin, spread),
                "effect_high": divide(centre + margin, spread),
                "p_value": 2 * stdtr(slope.freedom, -np.abs(t)),
            }
            tables.append(pd.DataFrame(table).where(np.isfinite(t)[:, None].repeat(4, axis=1)))
            tables[-1]["patients"] = slope.patients
        return pd.concat(tables, ignore_index=True)


def _as_numbers(column: pd.Series) -> Array:
    if pd.api.types.is_numeric_dtype(column):
        return standardised(column.to_numpy(float, na_value=np.nan)[None], constant=0)
    indicators = pd.get_dummies(column, drop_first=True, dtype=float).to_numpy()
    return np.where(column.isna().to_numpy(), np.nan, indicators.T)


def standardised(values: Array, constant: float = np.nan) -> Array:
    """Each row with mean 0 and spread 1. One that varies by rounding alone becomes `constant`."""
    observed = np.isfinite(values)
    count = observed.sum(axis=1, keepdims=True)
    mean = divide(np.nansum(values, axis=1, keepdims=True), count)
    spread = np.sqrt(divide(np.nansum((values - mean) ** 2, axis=1, keepdims=True), count))
    scores = divide(values - mean, np.where(spread > 1e-11 * np.abs(mean), spread, 0), constant)
    return np.where(observed, scores, np.nan)


def _spread_within(values: Array, score: Array, by_group: bool) -> tuple[Array, Array]:
    """The standard deviation among patients of one label, and its degrees of freedom."""
    observed = np.isfinite(values)
    if by_group:
        levels = np.unique(score, return_inverse=True)[1]
        centres = means_by(values, levels)
        squares, fitted = (
            np.nansum((values - centres[:, levels]) ** 2, axis=1),
            np.isfinite(centres).sum(axis=1),
        )
    else:
        scores = standardised(np.where(observed, score, np.nan))
        explained = divide(np.nansum(values * scores, axis=1) ** 2, observed.sum(axis=1))
        squares, fitted = np.maximum(np.nansum(values**2, axis=1) - explained, 0), np.array(2)
    freedom = observed.sum(axis=1) - fitted
    # Groups with no spread at all are given half their gap, which is the spread of the values as a whole.
    spread = np.sqrt(divide(squares, freedom))
    return np.where(spread < 1e-7, 1, spread), freedom


def log_if_skewed(means: Array) -> tuple[Array, NDArray[np.bool_]]:
    """The measures, with those that have a long right tail and no negative value as logarithms; and which.

    Labels play no part. Where there are zeros, half the lowest decile of the other values is added first.
    """
    skewness = divide(np.nansum(standardised(means) ** 3, axis=1), np.isfinite(means).sum(axis=1), 0)
    logged = (skewness > SKEWED) & ~(means < 0).any(axis=1)
    result = means.copy()
    result[logged] = logarithms(means[logged])
    return result, logged


def logarithms(values: Array) -> Array:
    """Logarithms of measures that may be zero."""
    positive = np.sort(np.where(values > 0, values, np.nan))
    decile = positive[np.arange(len(values)), np.isfinite(positive).sum(axis=1) // 10]
    shifted = values + np.where((values == 0).any(axis=1), decile / 2, 0)[:, None]
    return np.log(np.where(shifted > 0, shifted, np.nan))


def q_values(p_values: ArrayLike) -> Array:
    """Benjamini-Hochberg q-values along the first axis. NaN is not counted as a test.

    >>> q_values([0.01, np.nan, 0.04, 0.03])
    array([0.03,  nan, 0.04, 0.04])
    """
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, axis=0, kind="stable")
    ranks = np.arange(1, len(p) + 1).reshape(-1, *[1] * (p.ndim - 1))
    scaled = np.take_along_axis(p, order, axis=0) * np.isfinite(p).sum(axis=0) / ranks
    q = np.empty_like(p)
    np.put_along_axis(q, order, np.fmin.accumulate(scaled[::-1], axis=0)[::-1], axis=0)
    return q


def strongest_contrast(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """For each measure, the row of its clearest contrast, with Simes's p-value for any difference."""
    p = np.array([table["p_value"] for table in tables.values()])
    clearest = np.argmin(np.nan_to_num(p, nan=2), axis=0)
    stacked = pd.concat([table.assign(contrast=name) for name, table in tables.items()], ignore_index=True)
    chosen = stacked.iloc[clearest * p.shape[1] + np.arange(p.shape[1])].reset_index(drop=True)
    chosen["p_value"] = np.fmin.reduce(q_values(p), axis=0)
    chosen.insert(chosen.columns.get_loc("p_value") + 1, "q_value", q_values(chosen["p_value"]))
    return chosen


def group_differences(
    values: pd.DataFrame,
    labels: ArrayLike,
    *,
    patients: ArrayLike | None = None,
    batches: ArrayLike | None = None,
    covariates: pd.DataFrame | None = None,
    order: Sequence[Any] | None = None,
    numeric: bool = False,
) -> pd.DataFrame:
    """Test each column of `values`, which has a row per sample, for a difference between labels.

    A patient's samples are averaged, and patients with several labels are compared with themselves.
    The result has a row per column: `effect` (Hedges' g) from `effect_low` to `effect_high` (95%),
    `p_value`, `q_value`, `patients`, `contrast` and `scale`. With more than two groups, the effect is that of
    the clearest pair and the p-value allows for that choice. `order` tests a trend over the groups, and
    `numeric` a slope on the labels' values. A column that cannot be tested gets NaN.

    >>> values = pd.DataFrame({"degree": [1.0, 2, 3, 5, 6, 7]})
    >>> group_differences(values, list("aaabbb"))[["effect", "p_value", "contrast"]].round(3)
            effect  p_value contrast
    degree     3.2    0.008    b - a
    """
    design = Design.of(
        labels, patients=patients, batches=batches, covariates=covariates, order=order, numeric=numeric
    )
    if len(set(design.labels)) < 2:
        raise InputError("There is nothing to compare: all samples have the same label.")
    means, logged = log_if_skewed(design.means(values))
    table = strongest_contrast({name: design.effects(means, name) for name in design.contrasts})
    return table.assign(scale=np.where(logged, "log", "linear")).set_axis(values.columns)
