"""How well scores predict each kind of outcome.

Every function takes many draws at once: outcomes and weights are (draws, rows), and scores are
(draws, rows, columns). A leading 1 stands for all draws.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.survival import concordances

type Weights = NDArray | float


def ratio(above: NDArray, below: NDArray) -> NDArray:
    """`above` over `below`, or 0 where that is not positive."""
    return np.where(below > 0, above, 0) / np.where(below > 0, below, 1)


def confusions(outcome: Outcome, scores: NDArray, weights: Weights = 1.0) -> NDArray[np.float64]:
    """The (draws, true, predicted) totals."""
    classes = len(outcome.classes)
    cells, weights = np.broadcast_arrays(outcome.values * classes + scores.argmax(axis=-1), weights)
    cells = cells + classes**2 * np.arange(len(cells))[:, None]
    totals = np.bincount(cells.ravel(), weights.ravel(), minlength=len(cells) * classes**2)
    return totals.reshape(-1, classes, classes)


def balanced_accuracy(outcome: Outcome, scores: NDArray, weights: Weights = 1.0) -> NDArray:
    """The mean, over the classes present, of the share predicted right."""
    table = confusions(outcome, scores, weights)
    sizes = table.sum(axis=2)
    return ratio(np.einsum("dkk->dk", table), sizes).sum(axis=1) / (sizes > 0).sum(axis=1)


def weighted_kappa(outcome: Outcome, scores: NDArray, weights: Weights = 1.0) -> NDArray:
    """Cohen's kappa with quadratic weights."""
    table = confusions(outcome, scores, weights)
    costs = np.subtract.outer(*2 * [np.arange(table.shape[1])]) ** 2
    expected = np.einsum("da,db,ab->d", table.sum(axis=2), table.sum(axis=1), costs) / table.sum(axis=(1, 2))
    return ratio(expected - (table * costs).sum(axis=(1, 2)), expected)


def correlation(outcome: Outcome, scores: NDArray, weights: Weights = 1.0) -> NDArray:
    """Pearson's r between a number and its first score, or between true and predicted grades."""
    predicted = scores.argmax(axis=-1) if outcome.has_classes else scores[..., 0]
    true, predicted, weights = np.broadcast_arrays(outcome.values, predicted, weights)
    true, predicted = (x - np.average(x, axis=1, weights=weights, keepdims=True) for x in (true, predicted))
    spread = np.sqrt((weights * true**2).sum(axis=1) * (weights * predicted**2).sum(axis=1))
    return ratio((weights * true * predicted).sum(axis=1), spread)


def _concordance(outcome: Outcome, scores: NDArray, weights: Weights = 1.0) -> NDArray:
    assert outcome.events is not None
    return np.nan_to_num(concordances(scores[..., 0], outcome.values, outcome.events, weights), nan=0.5)


@dataclass(frozen=True)
class Metric:
    """`key` is its name in result.json. It runs from `lowest` to 1."""

    key: str
    name: str
    compute: Callable[..., NDArray]
    lowest: float

    def of(self, outcome: Outcome, scores: NDArray) -> float:
        """The value for one outcome and its (rows, columns) scores."""
        return float(self.compute(outcome, scores[None])[0])

    def chance(self, outcome: Outcome) -> float:
        return 1 / len(outcome.classes) if self is BALANCED_ACCURACY else (self.lowest + 1) / 2


BALANCED_ACCURACY = Metric("balanced_accuracy", "balanced accuracy", balanced_accuracy, 0)
METRICS = {
    "classes": BALANCED_ACCURACY,
    "ordered": Metric("weighted_kappa", "weighted kappa", weighted_kappa, -1),
    "number": Metric("correlation", "correlation", correlation, -1),
    "survival": Metric("concordance", "concordance", _concordance, 0),
}


def roc_curve(positive: NDArray[np.bool_], score: NDArray) -> tuple[NDArray, NDArray]:
    """The false and the true positive rate at each threshold, from (0, 0) to (1, 1)."""
    steps = np.unique(-score, return_inverse=True)[1]
    false, true = (
        np.append(0, np.bincount(steps, side).cumsum() / side.sum()) for side in (~positive, positive)
    )
    return false, true


def class_margins(scores: NDArray) -> NDArray:
    """Each class's score less the best of the others'."""
    second, best = np.sort(scores, axis=1)[:, -2:].T
    return scores - np.where(scores == best[:, None], second[:, None], best[:, None])
