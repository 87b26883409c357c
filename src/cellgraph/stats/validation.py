"""The one nested, grouped validation loop, for any learner and outcome.

A fold's scaling, kernels and factorisations are computed once. The real outcome and all its
permutations then pass through them together.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import ThreadpoolController

from cellgraph.stats.intervals import difference_interval, interval
from cellgraph.stats.learners import Choice, Fold, Learner
from cellgraph.stats.metrics import METRICS, Metric, correlation
from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.permutations import null_draws, p_value, smallest_p_value
from cellgraph.stats.scaling import standardise
from cellgraph.stats.splits import Rows, Split, as_codes, inner_splits, patient_splits
from cellgraph.stats.targets import ABSENT

MOST_SCORES_HELD = 8_000_000
MOST_DRAWS_TOGETHER = 1000


@dataclass(frozen=True, eq=False)
class Validation:
    """Out-of-fold `scores`, averaged over repeats, and what each fold's model chose.

    Scores have a column per class, or else a first column that rises with the number or the hazard. For a
    number, a second holds the prediction. `null` holds the metric of each permutation.
    """

    outcome: Outcome
    patients: Rows
    scores: NDArray[np.float64]
    choices: tuple[Choice, ...] = ()
    null: NDArray[np.float64] | None = None
    p_value: float | None = None
    smallest_p_value: float | None = None
    trend_p_value: float | None = None
    seed: int = 0

    @property
    def metric(self) -> Metric:
        return METRICS[self.outcome.kind]

    @property
    def value(self) -> float:
        return self.metric.of(self.outcome, self.scores)

    @property
    def chance(self) -> float:
        return self.metric.chance(self.outcome)

    @property
    def predicted(self) -> NDArray:
        """The class index, number or risk score of each row."""
        return self.scores.argmax(axis=1) if self.outcome.has_classes else self.scores[:, -1]

    def interval(self, metric: Metric | None = None) -> tuple[float, float]:
        return interval(metric or self.metric, self.outcome, self.scores, self.patients, self.seed)

    def gain_over(self, other: Validation) -> tuple[float, tuple[float, float]]:
        """The paired difference from another model of the same rows, and its interval.

        A model that scores under chance is merely useless, so the difference is then taken from chance.
        """
        if other.value < self.chance:
            low, high = self.interval()
            return self.value - self.chance, (low - self.chance, high - self.chance)
        bounds = difference_interval(
            self.metric, self.outcome, self.scores, other.scores, self.patients, self.seed
        )
        return self.value - other.value, bounds

    def chosen_shares(self, width: int) -> NDArray[np.float64]:
        """The share of folds that chose each of `width` features."""
        chosen = np.concatenate([choice.features for choice in self.choices])
        return np.bincount(chosen, minlength=width) / len(self.choices)


def validate(
    features: ArrayLike,
    outcome: Outcome,
    patients: ArrayLike,
    learner: Learner,
    *,
    splits: Sequence[Split] | None = None,
    permutations: int = 0,
    batches: NDArray | None = None,
    seed: int = 0,
    advance: Callable[[], None] | None = None,
) -> Validation:
    """Score every row with models that never saw its patient, and repeat that with shuffled outcomes.

    `features` may hold NaN. `splits` must test every row, and are `patient_splits` by default. Shuffles stay
    within `batches`. `advance` is called after each split.
    """
    values, codes = np.asarray(features, dtype=float), as_codes(patients)
    splits = splits or patient_splits(codes, seed=seed)
    nulls = null_draws(outcome, codes, batches, permutations, seed) if permutations else []
    draws = outcome.take(np.concatenate([np.arange(len(codes))[None], *nulls]))

    def score(numbered: tuple[int, Split]) -> tuple[NDArray, Choice]:
        number, (train, test) = numbered
        known = _evened(draws, codes, train, test, seed + number)
        return _fit_fold(values[train], known, codes[train], values[test], learner, seed + number)

    totals, votes = np.zeros((2, *draws.values.shape, _columns(outcome)))
    choices = []
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(numba.get_num_threads()) as pool:
        for (_, test), (scores, choice) in zip(splits, pool.map(score, enumerate(splits)), strict=True):
            known = (scores != ABSENT) | (not outcome.has_classes)
            totals[:, test] += scores * known
            votes[:, test] += known
            choices.append(choice)
            if advance:
                advance()
    scores = np.where(votes > 0, totals / votes.clip(1), ABSENT)
    if not nulls:
        return Validation(outcome, codes, scores[0], tuple(choices), seed=seed)

    def tested(figures: NDArray) -> tuple[float, NDArray]:
        each = [(p_value(figures[0], null), null) for null in np.split(figures[1:], len(nulls))]
        return max(each, key=lambda pair: pair[0])

    p, null = tested(METRICS[outcome.kind].compute(draws, scores))
    return Validation(
        outcome,
        codes,
        scores[0].copy(),
        tuple(choices),
        null=null,
        p_value=p,
        smallest_p_value=max(smallest_p_value(outcome, rows) for rows in nulls),
        trend_p_value=tested(correlation(draws, scores))[0] if outcome.kind == "ordered" else None,
        seed=seed,
    )


def fit_predict(
    features: ArrayLike,
    outcome: Outcome,
    patients: ArrayLike,
    new: ArrayLike,
    learner: Learner,
    *,
    seed: int = 0,
) -> tuple[NDArray[np.float64], Choice]:
    """Fit one model to all rows, as a fold would, and score the `new` rows."""
    codes = as_codes(patients)
    draws = outcome.take(np.arange(len(codes))[None])
    with _libraries().limit(limits=1, user_api="blas"):
        scores, choice = _fit_fold(
            np.asarray(features, float), draws, codes, np.asarray(new, float), learner, seed
        )
    return scores[0], choice


def _evened(draws: Outcome, patients: Rows, train: Rows, test: Rows, seed: int) -> Outcome:
    """The training outcomes. Where one patient is left out, one of each other class is marked to go too.

    Otherwise the test patient's class is always the one that is a patient short. A model that feels the
    sizes of the classes then scores far from chance on noise, in either direction.
    """
    known = draws.take(train)
    if not draws.has_classes or np.ptp(patients[test]):
        return known
    lots = np.random.default_rng(seed).permutation(patients.max() + 1)[patients[train]]
    kept = np.ones(known.values.shape, bool)
    for code in range(len(draws.classes)):
        own = (known.values == code) & (draws.values[:, test] != code).all(axis=1, keepdims=True)
        first = own & (lots == np.where(own, lots, lots.max()).min(axis=1, keepdims=True))
        kept &= ~(first & (own & ~first).any(axis=1, keepdims=True))
    return replace(known, kept=kept)


def _fit_fold(
    train: NDArray, draws: Outcome, patients: Rows, test: NDArray, learner: Learner, seed: int
) -> tuple[NDArray, Choice]:
    """The test rows' scores under each draw of the training outcome, and the first draw's choice."""
    trained = len(train)
    values = standardise(np.concatenate([train, test]), trained, robust=learner.robust)
    fold = Fold(values, as_codes(patients), inner_splits(patients, seed), seed)
    prepared = learner.prepare(fold)
    inner_scorers = [(rows, prepared.scorer(others, rows)) for others, rows in fold.splits]
    outer_scorer = prepared.scorer(np.arange(trained), np.arange(trained, len(values)))
    per_draw = prepared.candidates * len(values) * _columns(draws)
    step = int(np.clip(MOST_SCORES_HELD // per_draw, 32, MOST_DRAWS_TOGETHER))
    results = []
    for start in range(0, len(draws.values), step):
        outcome = draws.draws(slice(start, start + step))
        outer = outer_scorer(outcome)
        inner = np.empty((len(outer), trained, *outer.shape[2:]), outer.dtype)
        for rows, scorer in inner_scorers:
            inner[:, rows] = scorer(outcome)
        results.append(prepared.decide(outcome, inner, outer))
    choice = prepared.explain(draws.draws(slice(1)), results[0][1][:, 0])
    return np.concatenate([scores for scores, _ in results]), choice


def _columns(outcome: Outcome) -> int:
    return {"number": 2, "survival": 1}.get(outcome.kind, len(outcome.classes))


@cache
def _libraries() -> ThreadpoolController:
    """BLAS is held to one thread, because its sums depend on how many it has."""
    return ThreadpoolController()
