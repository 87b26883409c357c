"""A selector and a classical model, with the best of their parameters chosen on the inner folds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cellgraph.settings.analysis import ModelSettings
from cellgraph.stats.classifiers import CLASSIFIERS, Task
from cellgraph.stats.learners import Choice, Fold, Scorer
from cellgraph.stats.metrics import METRICS, ratio
from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.selection.selectors import kept_counts, prepare_selection
from cellgraph.stats.splits import Rows
from cellgraph.stats.targets import memberships, predictions, recentre

MOST_VALUES_HELD = 2_000_000

type Features = tuple[NDArray, NDArray, NDArray]


@dataclass(frozen=True, eq=False)
class Tuned:
    """`views` maps names to alternative sets of columns, such as those of each link radius."""

    settings: ModelSettings
    views: Mapping[str, Rows] = field(default_factory=dict)
    robust = False

    def prepare(self, fold: Fold) -> PreparedTuned:
        return PreparedTuned(self, fold)


class PreparedTuned:
    def __init__(self, tuned: Tuned, fold: Fold) -> None:
        self.fold, self.settings = fold, tuned.settings
        self.classifier = CLASSIFIERS[tuned.settings.classifier or "svm"]
        self.views = dict(tuned.views) or {"": np.arange(fold.values.shape[1])}
        self.grid = [
            (view, count, parameters)
            for view, columns in self.views.items()
            for count in kept_counts(self.settings, len(columns))
            for parameters in self.classifier.grid
        ]
        self.candidates = len(self.grid)

    def scorer(self, train: Rows, test: Rows) -> Scorer:
        values = self.fold.values
        sources = [
            self._source(values[train][:, view], values[test][:, view]) for view in self.views.values()
        ]
        widest = max(len(train), values.shape[1] if self.settings.selector != "none" else 0)
        step = max(1, MOST_VALUES_HELD // (len(train) * min(widest, 2 * len(train))))
        lots = np.random.default_rng(self.fold.seed).permutation(len(train))

        def some_scores(outcome: Outcome) -> NDArray:
            copies, weights = _balance(outcome, self.settings.balance, lots)
            scores = [
                self.classifier.scores(Task(*features, outcome, copies, weights, self.fold.seed))
                for source in sources
                for features in source(outcome)
            ]
            return _without_absent(np.concatenate(scores), outcome, weights).swapaxes(1, 2)

        def scores(outcome: Outcome) -> NDArray:
            outcome = outcome.take(train)
            starts = range(0, len(outcome.values), step)
            return np.concatenate([some_scores(outcome.draws(slice(at, at + step))) for at in starts], axis=2)

        return scores

    def _source(self, train: NDArray, test: NDArray) -> Callable[[Outcome], list[Features]]:
        """What gives the training rows, test rows and width for each count of kept features."""
        if self.settings.selector == "none":
            shared = [(*self._narrowed(train, test), np.full((1, 1, 1), float(train.shape[1])))]
            return lambda _: shared
        select = prepare_selection(train, self.settings)
        # Padding picks the last column, which is zero.
        train, test = (np.pad(rows.T, [(0, 1), (0, 0)]) for rows in (train, test))

        def selected(outcome: Outcome) -> list[Features]:
            chosen = select(outcome)
            kept = [chosen[:, :count] for count in kept_counts(self.settings, len(train) - 1)]
            return [
                (train[columns].mT, test[columns].mT, (columns >= 0).sum(axis=1).clip(1.0)[:, None, None])
                for columns in kept
            ]

        return selected

    def _narrowed(self, train: NDArray, test: NDArray) -> tuple[NDArray, NDArray]:
        """Wide rows on their principal axes, with a last column for what test rows have beyond those."""
        most = self.classifier.most_components or len(train)
        if not self.classifier.rotates or train.shape[1] <= most + 1:
            return train[None], test[None]
        variances, vectors = np.linalg.eigh(train @ train.T)
        kept = np.flatnonzero(variances > 1e-9 * variances[-1])[-most:]
        roots, vectors = np.sqrt(variances[kept]), vectors[:, kept]
        vectors = vectors * np.sign(vectors[abs(vectors).argmax(axis=0), np.arange(len(kept))])
        along = test @ train.T @ vectors / roots
        beyond = np.sqrt(((test**2).sum(axis=1) - (along**2).sum(axis=1)).clip(0))
        return np.pad(vectors * roots, [(0, 0), (0, 1)])[None], np.column_stack([along, beyond])[None]

    def decide(self, outcome: Outcome, inner: NDArray, outer: NDArray) -> tuple[NDArray, NDArray]:
        inner, outer = inner.swapaxes(1, 2), outer.swapaxes(1, 2)
        rows = np.ones(inner.shape[2]) if outcome.kept is None else outcome.kept.astype(float)
        draws = np.arange(inner.shape[1])
        if outcome.has_classes and self.settings.balance == "thresholds":
            inner, outer = _levelled(inner), _levelled(outer)
            outer = np.array([recentre(outcome, rows, *pair) for pair in zip(inner, outer, strict=True)])
            inner = np.array([recentre(outcome, rows, scores, scores) for scores in inner])
        figures = np.array([METRICS[outcome.kind].compute(outcome, scores, rows) for scores in inner])
        best = figures.round(9).argmax(axis=0)
        inner, outer = inner[best, draws], outer[best, draws]
        if not outcome.has_classes:
            outer = predictions(outcome, rows, inner[..., None], outer[..., None])
        return outer, np.arange(self.candidates)[:, None] == best

    def explain(self, outcome: Outcome, weights: NDArray) -> Choice:
        view, count, parameters = self.grid[int(weights.argmax())]
        columns = self.views[view]
        if self.settings.selector != "none":
            select = prepare_selection(self.fold.values[: self.fold.trained, columns], self.settings)
            chosen = select(outcome)[0, :count]
            columns = columns[chosen[chosen >= 0]]
        return Choice(columns, ({"graph": view} if view else {}) | {"features": len(columns)} | parameters)


def _balance(outcome: Outcome, method: str, lots: Rows) -> tuple[NDArray, NDArray]:
    """Each row's copies after resampling, and its weight. `lots` is the order in which rows are drawn."""
    kept = np.ones(outcome.values.shape) if outcome.kept is None else outcome.kept.astype(float)
    if method == "none" or not outcome.has_classes:
        return kept, kept
    members = memberships(outcome, kept)
    sizes = members.sum(axis=1)
    own = np.take_along_axis(sizes, outcome.values, axis=1)
    if method not in ("under", "over"):
        return kept, kept * ratio(
            sizes.sum(axis=1, keepdims=True), own * (sizes > 0).sum(axis=1, keepdims=True)
        )
    wanted = sizes.max(axis=1) if method == "over" else sizes.min(axis=1, where=sizes > 0, initial=np.inf)
    turns = np.empty_like(kept)
    turns[:, lots] = (members[:, lots].cumsum(axis=1) * members[:, lots]).sum(axis=2)
    copies = kept * (wanted[:, None] // own.clip(1) + (turns <= wanted[:, None] % own.clip(1)))
    return copies, copies


def _levelled(scores: NDArray) -> NDArray:
    """Class scores around 0 with their tails drawn in, so that one very sure row cannot move a threshold."""
    return np.arcsinh(scores - scores.mean(axis=-1, keepdims=True))


def _without_absent(scores: NDArray, outcome: Outcome, weights: NDArray) -> NDArray:
    """A class that the training rows lack is never predicted."""
    if not outcome.has_classes:
        return scores
    present = memberships(outcome, weights).any(axis=1)[:, None]
    return np.where(present, scores, scores.min(axis=-1, keepdims=True, where=present, initial=np.inf) - 1)
