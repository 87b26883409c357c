"""95% intervals for cross-validated figures, by resampling patients.

Resampling out-of-fold predictions treats them as independent, but each was made by a model that
learned from the others. Plain bootstrap intervals are therefore too narrow, and have no width at all
for a perfect score. The variance is widened for the first, and smoothed for the second.
"""

import numpy as np
from numpy.typing import NDArray

from cellgraph.stats.metrics import Metric
from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.splits import Rows
from cellgraph.stats.survival import NORMAL_QUANTILE

RESAMPLES = 500
SHARED_TRAINING_INFLATION = 2.0
PSEUDO_PATIENTS = 0.5


def interval(
    metric: Metric, outcome: Outcome, scores: NDArray, patients: Rows, seed: int
) -> tuple[float, float]:
    """Wilson's interval, for as many independent trials as would give the resampled variance."""
    span = 1 - metric.lowest
    share = float(np.clip((metric.of(outcome, scores) - metric.lowest) / span, 0, 1))
    variance = _resampled(metric, outcome, scores, patients, seed).var() / span**2
    count = _informative_patients(outcome, patients)
    smoothing = PSEUDO_PATIENTS / count
    trials = (share * (1 - share) + smoothing) / (variance + smoothing / count) / SHARED_TRAINING_INFLATION
    pull = NORMAL_QUANTILE**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = metric.lowest + span * np.clip([centre - reach, centre + reach], 0, 1).round(12)
    return float(low), float(high)


def difference_interval(
    metric: Metric, outcome: Outcome, scores: NDArray, others: NDArray, patients: Rows, seed: int
) -> tuple[float, float]:
    """The interval of the first scores' figure less the others', on the same resampled patients."""
    first, second = (_resampled(metric, outcome, each, patients, seed) for each in (scores, others))
    variance = (first - second).var() + PSEUDO_PATIENTS / _informative_patients(outcome, patients) ** 2
    reach = NORMAL_QUANTILE * np.sqrt(SHARED_TRAINING_INFLATION * variance)
    difference = metric.of(outcome, scores) - metric.of(outcome, others)
    return float(difference - reach), float(difference + reach)


def _resampled(metric: Metric, outcome: Outcome, scores: NDArray, patients: Rows, seed: int) -> NDArray:
    """The Bayesian bootstrap, whose smooth weights never lose a class."""
    weights = np.random.default_rng([seed, 2]).exponential(size=(RESAMPLES, patients.max() + 1))
    return metric.compute(outcome, scores[None], weights[:, patients])


def _informative_patients(outcome: Outcome, patients: Rows) -> float:
    """How many patients a balanced, uncensored cohort of the same precision would have."""
    count = len(np.unique(patients))
    if outcome.events is not None:
        return float(min(count, 2 * max(int(outcome.events.sum()), 1)))
    if not outcome.has_classes:
        return float(count)
    sizes = np.array([len(np.unique(patients[outcome.values == code])) for code in np.unique(outcome.values)])
    return float(min(count, len(sizes) ** 2 / (1 / sizes).sum()))
