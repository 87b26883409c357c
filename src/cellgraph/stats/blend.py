"""The default model: simple models of each family of features, averaged by how well they predict.

No single model suits every small, wide cohort. The signal may lie in one family, thinly in all, or in
a few features among thousands, and a few dozen patients cannot settle which. So the blend fits ridge
models to each family and to all together, and sparse models to the strongest features, and weighs each
by its likelihood on the inner folds. All are linear: a Gaussian kernel would tell small specimens from
large ones by how noisy their features are.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cellgraph.stats.learners import Choice, Fold, Scorer
from cellgraph.stats.metrics import ratio
from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.ridge import Smoother, kernel_basis, landmarks
from cellgraph.stats.shrunken import shrunken_scores
from cellgraph.stats.splits import Rows
from cellgraph.stats.targets import predictions, regression_targets

PENALTIES = (0.05, 0.5, 5.0)
SPARSE_CUTS = (0.4, 0.65, 0.85)
PATIENT_CORRELATION = 0.5
"""How alike two samples of one patient are taken to be, in weighing rows."""
TEMPERING = 0.5
"""Out-of-fold fits vary about twice as much as independent ones, so their log likelihood counts half."""
LEADING_SHARE = 0.1
MOST_LEADING = 25
EVERYTHING, STRONGEST, GIVEN = "all features", "strongest features", "covariates"


@dataclass(frozen=True, eq=False)
class Blend:
    """`families` maps names to columns; by default all columns are one family.

    The family named `simplest` starts with as much weight as all other single families together.
    Columns that are `given`, such as clinical covariates, get a model of their own that the rest is added to.
    """

    families: Mapping[str, Rows] = field(default_factory=dict)
    simplest: str | None = None
    given: tuple[int, ...] = ()
    robust = True

    def prepare(self, fold: Fold) -> PreparedBlend:
        return PreparedBlend(self, fold)


@dataclass(frozen=True, eq=False)
class _Ridge:
    source: str
    basis: NDArray[np.float64]
    prior: float


class PreparedBlend:
    def __init__(self, blend: Blend, fold: Fold) -> None:
        self.fold = fold
        self.weights = 1 / (1 + PATIENT_CORRELATION * (np.bincount(fold.patients)[fold.patients] - 1))
        free = np.setdiff1d(np.arange(fold.values.shape[1]), blend.given)
        self.families = dict(blend.families) if len(blend.families) > 1 else {EVERYTHING: free}
        self.free, self.singles = free, fold.values[:, free].astype(np.float32)
        self.ridges = self._family_ridges(blend.simplest)
        if blend.given:
            basis = fold.values[:, blend.given] / np.sqrt(len(blend.given))
            self.ridges.append(_Ridge(GIVEN, basis, 1))
        ridges = [(ridge.source, ridge.prior / len(PENALTIES)) for ridge in self.ridges for _ in PENALTIES]
        sources, priors = zip(*ridges, *[(STRONGEST, 1 / len(SPARSE_CUTS))] * len(SPARSE_CUTS), strict=True)
        self.sources, self.priors = np.array(sources), np.array(priors)
        self.parts = [self.sources != GIVEN, *([self.sources == GIVEN] if blend.given else [])]
        self.candidates = len(sources)

    def _family_ridges(self, simplest: str | None) -> list[_Ridge]:
        """Single families share a prior of 1, as do the models of all features, and the sparse models."""
        marks = landmarks(self.fold.trained)
        priors = {name: max(len(self.families) - 1, 1) if name == simplest else 1 for name in self.families}
        ridges, products = [], []
        for name, columns in self.families.items():
            values = self.fold.values[:, columns] / np.sqrt(len(columns))
            products.append(values @ values[marks].T)
            basis = values if len(columns) <= len(marks) else kernel_basis(products[-1], marks)
            ridges.append(_Ridge(name, basis, priors[name] / sum(priors.values())))
        if len(self.families) > 1:
            # Each family counts alike here, so that a large one cannot drown a small one.
            ridges.append(_Ridge(EVERYTHING, kernel_basis(np.mean(products, axis=0), marks), 1))
        return ridges

    def scorer(self, train: Rows, test: Rows) -> Scorer:
        weights = self.weights[train]
        # In proportion to the rows, so that inner and outer scores are on one scale.
        strength = weights.sum() / self.fold.trained
        smoothers = [
            Smoother.fit(ridge.basis[train], ridge.basis[test], weights, strength * np.array(PENALTIES))
            for ridge in self.ridges
        ]
        shares = (weights / weights.sum()).astype(np.float32)
        singles = self.singles[train]
        mean = shares @ singles
        singles, tested = (singles - mean) * shares[:, None], self.singles[test] - mean

        def scores(outcome: Outcome) -> NDArray:
            targets = self._targets(outcome)[train]
            result = np.empty((self.candidates, len(test), *targets.shape[1:]), np.float32)
            flat, start = targets.reshape(len(train), -1), 0
            for smoother in smoothers:
                stop = start + len(PENALTIES)
                smoother.predict(flat, out=result[start:stop].reshape(-1, flat.shape[1]))
                start = stop
            result[start:] = shrunken_scores(singles, tested, targets, np.array(SPARSE_CUTS))
            return result

        return scores

    def _targets(self, outcome: Outcome) -> NDArray[np.float32]:
        """(rows, draws, columns), kept while the loop goes through the splits with one outcome."""
        if getattr(self, "_outcome", None) is not outcome:
            targets = regression_targets(outcome, self.weights).swapaxes(0, 1)
            self._outcome, self._latest = outcome, np.ascontiguousarray(targets, dtype=np.float32)
        return self._latest

    def decide(self, outcome: Outcome, inner: NDArray, outer: NDArray) -> tuple[NDArray, NDArray]:
        targets, total = self._targets(outcome), self.weights.sum()
        shares = (self.weights / total).astype(np.float32)[:, None, None]
        columns = targets.shape[2]
        agreement = np.einsum("cndt,ndt->cdt", inner, targets * shares).sum(axis=2).astype(float)
        size = np.sqrt(np.einsum("cndt,cndt->cdt", inner, inner * shares).sum(axis=2).astype(float))
        size[size < 1e-6] = 0
        explained = (ratio(agreement, size).clip(0) ** 2 / columns).clip(max=0.999)
        evidence = np.log(self.priors)[:, None] - TEMPERING * total * columns / 2 * np.log1p(-explained)
        weights = np.zeros_like(evidence)
        for part in self.parts:
            likelihood = np.exp(evidence[part] - evidence[part].max(axis=0)) * (size[part] > 0)
            weights[part] = ratio(likelihood, likelihood.sum(axis=0))
        mixes = [(ratio(weights, size) * part[:, None]).astype(np.float32) for part in self.parts]
        inner, outer = (
            np.stack([np.einsum("cndt,cd->ndt", scores, mix) for mix in mixes], axis=-1)
            .swapaxes(0, 1)
            .astype(float)
            for scores in (inner, outer)
        )
        return predictions(outcome, self.weights, inner, outer), weights

    def explain(self, outcome: Outcome, weights: NDArray) -> Choice:
        """Each model's weight is shared among its features by their squared covariance with the outcome."""
        targets = regression_targets(outcome, self.weights)[0] * self.weights[:, None]
        strengths = ((targets.T @ self.fold.values[: self.fold.trained]) ** 2).sum(axis=0)
        by_source = {
            str(name): float(weights[self.sources == name].sum()) for name in dict.fromkeys(self.sources)
        }
        importance, together = np.zeros((2, len(strengths)))
        for name, columns in self.families.items():
            together[columns] = strengths[columns] / len(columns)
            if name != EVERYTHING:
                importance[columns] += by_source[name] * ratio(strengths[columns], strengths[columns].sum())
        importance += by_source[EVERYTHING] * ratio(together, together.sum(keepdims=True))
        relative = np.sqrt(ratio(strengths[self.free], strengths[self.free].max()))
        for cut, weight in zip(SPARSE_CUTS, weights[self.sources == STRONGEST], strict=True):
            excess = (relative - cut).clip(0) ** 2
            importance[self.free] += weight * ratio(excess, excess.sum())
        leading = np.argsort(-importance, kind="stable")[:MOST_LEADING]
        return Choice(leading[importance[leading] > LEADING_SHARE * importance.max()], by_source)
