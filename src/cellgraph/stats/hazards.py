"""A hazard ratio for each of many measures, with one row per patient."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from cellgraph.stats.differences import Z_95, standardised
from cellgraph.stats.slopes import Array
from cellgraph.stats.survival import CoxFit, fit_cox

FEWEST_EVENTS = 5
# Keeps the estimate finite where a measure or a covariate orders the events perfectly.
RESCUING_PENALTY = 0.5


def hazard_effects(
    means: Array,
    times: Array,
    events: NDArray[np.bool_],
    *,
    covariates: Sequence[Array] = (),
    strata: NDArray | None = None,
) -> pd.DataFrame:
    """Each measure's log hazard ratio per standard deviation, from a Cox model with the covariates.

    `means` is (measure, patient); a covariate has a value per patient, or per measure and patient. The p-value
    is the larger of Wald's and the likelihood ratio's, as Wald's alone trusts one extreme patient too much.
    """
    columns = [np.broadcast_to(column, means.shape) for column in (*covariates, means)]
    strata = np.zeros(len(times), int) if strata is None else np.unique(strata, return_inverse=True)[1]
    rows = np.full((len(means), 4), np.nan)
    for measure in range(len(means)):
        x = np.array([column[measure] for column in columns])
        known = np.isfinite(x).all(axis=0)
        rows[measure, 3] = known.sum()
        if events[known].sum() >= FEWEST_EVENTS:
            rows[measure, :3] = _one_measure(x[:, known], times[known], events[known], strata[known])
    effect, error, statistic, patients = rows.T
    return pd.DataFrame(
        {
            "effect": effect,
            "effect_low": effect - Z_95 * error,
            "effect_high": effect + Z_95 * error,
            "p_value": chdtrc(1, np.maximum(statistic, 0)),
            "patients": patients.astype(int),
        }
    )


def _one_measure(x: Array, times: Array, events: NDArray, strata: NDArray) -> tuple[float, float, float]:
    """The last row's coefficient, its standard error and its chi-squared statistic."""
    x = standardised(x, constant=0).T * np.sqrt(1 - 1 / len(times))
    # A column counts only if neither the strata nor the columns before it determine it.
    indicators = np.eye(strata.max() + 1)[strata][:, np.unique(strata)]
    own_part = np.abs(np.diag(np.linalg.qr(np.hstack([indicators, x]), mode="r")))[indicators.shape[1] :]
    if len(own_part) < x.shape[1] or own_part[-1] < 1e-7:
        return np.nan, np.nan, np.nan
    x = x[:, own_part >= 1e-7]

    def fit(columns: Array, penalty: float) -> CoxFit:
        return fit_cox(columns, times, events, strata=strata, penalty=penalty)

    for penalty in (0, RESCUING_PENALTY):
        if (full := fit(x, penalty)).converged:
            # A huge penalty holds the coefficient at zero, which gives the model with no covariate.
            without = fit(x[:, :-1], penalty) if x.shape[1] > 1 else fit(x, 1e12)
            coefficient, error = full.coefficients[-1], full.standard_errors[-1]
            ratio = 2 * (full.log_likelihood - without.log_likelihood)
            return coefficient, error, min((coefficient / error) ** 2, ratio)
    return np.nan, np.nan, np.nan
