"""The classical models, each fitted to many labellings at once over its grid of parameters.

Each function returns (grid, draws, test rows, columns) scores. Grids start at their smoothest model,
which therefore wins a tie.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from cellgraph.stats.metrics import ratio
from cellgraph.stats.outcomes import Outcome
from cellgraph.stats.survival import cox_coefficients
from cellgraph.stats.svm import svm_scores
from cellgraph.stats.targets import memberships, regression_targets

COSTS = (0.3, 3.0, 30.0)
GAMMAS = (0.1, 1.0)
SHRINKAGES = (0.9, 0.5, 0.1)
NEIGHBOURS = (15, 9, 5, 3, 1)
PENALTIES = (3.0, 0.3, 0.03)
HIDDEN_UNITS, TRAINING_STEPS, LEARNING_RATE, WEIGHT_DECAY = 16, 80, 0.02, 0.01
MOST_NEWTON_STEPS = 30


@dataclass(frozen=True, eq=False)
class Task:
    """Features are (draws or 1, rows, columns), padded with zero columns beyond each draw's `width`.

    A training row counts `copies` times, as resampling left it, and `weights` in all.
    """

    train: NDArray[np.float64]
    test: NDArray[np.float64]
    width: NDArray[np.float64]
    outcome: Outcome
    copies: NDArray[np.float64]
    weights: NDArray[np.float64]
    seed: int

    def products(self) -> NDArray:
        """Of all rows with the training rows, per feature."""
        return np.concatenate([self.train, self.test], axis=1) @ self.train.mT / self.width

    def squared_distances(self) -> NDArray:
        lengths = np.concatenate([(self.train**2).sum(axis=2), (self.test**2).sum(axis=2)], axis=1)
        trained = lengths[:, None, : self.train.shape[1]]
        return (lengths[..., None] + trained) / self.width - 2 * self.products()

    def class_means(self) -> tuple[NDArray, NDArray, NDArray]:
        """Each row's share of its class, the classes' means, and their shares of the whole."""
        members = memberships(self.outcome, self.weights)
        sizes = members.sum(axis=1, keepdims=True)
        members = ratio(members, sizes)
        return members, members.mT @ self.train, sizes / sizes.sum(axis=2, keepdims=True)


def _log(shares: NDArray) -> NDArray:
    return np.log(shares.clip(1e-12))


def _svm(task: Task) -> NDArray:
    distances = task.squared_distances()
    return np.concatenate([_svm_on(np.exp(-gamma * distances), task) for gamma in GAMMAS])


def _linear_svm(task: Task) -> NDArray:
    return _svm_on(task.products(), task)


def _svm_on(kernels: NDArray, task: Task) -> NDArray:
    return svm_scores(kernels, task.outcome.values, task.weights, len(task.outcome.classes), COSTS)


def _lda(task: Task) -> NDArray:
    _, means, priors = task.class_means()
    residuals = task.train - np.take_along_axis(means, task.outcome.values[..., None], axis=1)
    shares = task.weights / task.weights.sum(axis=1, keepdims=True)
    covariance = (residuals * shares[..., None]).mT @ residuals
    sphere = (np.einsum("dpp->d", covariance)[:, None, None] / task.width + 1e-9) * np.eye(means.shape[2])
    scores = []
    for shrinkage in SHRINKAGES:
        slopes = np.linalg.solve((1 - shrinkage) * covariance + shrinkage * sphere, means.mT)
        scores.append(task.test @ slopes - (means.mT * slopes).sum(axis=1, keepdims=True) / 2 + _log(priors))
    return np.stack(scores)


def _qda(task: Task) -> NDArray:
    members, means, priors = task.class_means()
    scores = np.empty((len(SHRINKAGES), len(means), task.test.shape[1], means.shape[1]))
    for code in range(means.shape[1]):
        residuals, offsets = (rows - means[:, None, code] for rows in (task.train, task.test))
        covariance = (residuals * members[..., code, None]).mT @ residuals
        for place, shrinkage in enumerate(SHRINKAGES):
            shrunk = (1 - shrinkage) * covariance + shrinkage * np.eye(means.shape[2])
            distances = (offsets.mT * np.linalg.solve(shrunk, offsets.mT)).sum(axis=1)
            scores[place, ..., code] = -(distances + np.linalg.slogdet(shrunk)[1][:, None]) / 2
    return scores + _log(priors)


def _naive_bayes(task: Task) -> NDArray:
    members, means, priors = task.class_means()
    # Features have unit variance. The floor stops one that is constant in a class from deciding alone.
    variances = (members.mT @ task.train**2 - means**2).clip(0) + 0.01
    distances = task.test**2 @ (1 / variances).mT - 2 * task.test @ (means / variances).mT
    constants = (means**2 / variances + np.log(variances)).sum(axis=2)[:, None]
    return (_log(priors) - (distances + constants) / 2)[None]


def _knn(task: Task) -> NDArray:
    order = task.squared_distances()[:, task.train.shape[1] :].round(9).argsort(axis=2, kind="stable")
    if task.copies.all():
        order = order[..., : max(NEIGHBOURS)]
    labels, copies, weights = (
        np.take_along_axis(values[:, None], order, axis=2)
        for values in (task.outcome.values, task.copies, ratio(task.weights, task.copies))
    )
    nearer, members = (
        copies.cumsum(axis=2) - copies,
        labels[..., None] == np.arange(len(task.outcome.classes)),
    )
    votes = np.stack(
        [np.einsum("dmn,dmnk->dmk", (k - nearer).clip(0, copies) * weights, members) for k in NEIGHBOURS]
    )
    return ratio(votes, votes.sum(axis=3, keepdims=True))


def _with_intercept(task: Task) -> tuple[NDArray, NDArray]:
    train, test = (
        np.pad(rows, [(0, 0), (0, 0), (0, 1)], constant_values=1) for rows in (task.train, task.test)
    )
    return train, test


def _logistic(task: Task) -> NDArray:
    """Ridge logistic regression by Newton's method, each class against the rest."""
    train, test = _with_intercept(task)
    classes, weights = len(task.outcome.classes), task.weights[..., None]
    scores = np.zeros((len(PENALTIES), len(weights), test.shape[1], classes))
    for code in range(classes == 2, classes):
        wanted = (task.outcome.values == code)[..., None]
        slopes = np.zeros((len(weights), train.shape[2], 1))
        for place, penalty in enumerate(PENALTIES):
            ridge = penalty * task.width * np.diag([*np.ones(train.shape[2] - 1), 0]) + 1e-6 * np.eye(
                train.shape[2]
            )
            for _ in range(MOST_NEWTON_STEPS):
                chances = expit(train @ slopes)
                hessian = (train * (weights * chances * (1 - chances))).mT @ train + ridge
                step = np.linalg.solve(hessian, train.mT @ (weights * (wanted - chances)) - ridge @ slopes)
                slopes += step
                if abs(train @ step).max() < 1e-2:
                    break
            scores[place, ..., code] = (test @ slopes)[..., 0]
    return scores


def _neural_network(task: Task) -> NDArray:
    """One hidden layer of tanh units with weight decay, trained by Adam on all rows at once."""
    train, test = (rows.astype(np.float32) for rows in _with_intercept(task))
    wanted = memberships(task.outcome).astype(np.float32)
    shares = (task.weights / task.weights.sum(axis=1, keepdims=True))[..., None].astype(np.float32)
    draws, _, classes = wanted.shape
    first = np.random.default_rng(task.seed).standard_normal((train.shape[2], HIDDEN_UNITS)) / np.sqrt(
        task.width
    )
    shapes = [(draws, *first.shape[1:]), (draws, HIDDEN_UNITS, classes), (draws, 1, classes)]
    layers, means, squares = ([np.zeros(shape, np.float32) for shape in shapes] for _ in range(3))
    layers[0] += first.astype(np.float32)
    for step in range(1, TRAINING_STEPS + 1):
        hidden = np.tanh(train @ layers[0])
        errors = (softmax(hidden @ layers[1] + layers[2], axis=2) - wanted) * shares
        gradients = [
            train.mT @ (errors @ layers[1].mT * (1 - hidden**2)) + WEIGHT_DECAY * layers[0],
            hidden.mT @ errors + WEIGHT_DECAY * layers[1],
            errors.sum(axis=1, keepdims=True),
        ]
        rate = LEARNING_RATE * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for layer, mean, square, gradient in zip(layers, means, squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-6)
    return (np.tanh(test @ layers[0]) @ layers[1] + layers[2])[None].astype(float)


def _centred(task: Task) -> tuple[NDArray, NDArray]:
    mean = task.train.mean(axis=1, keepdims=True)
    return task.train - mean, task.test - mean


def _ridge(task: Task) -> NDArray:
    train, test = _centred(task)
    gram, identity = train.mT @ train, task.width * np.eye(train.shape[2])
    moments = train.mT @ regression_targets(task.outcome, np.ones(train.shape[1]))
    return np.stack([test @ np.linalg.solve(gram + penalty * identity, moments) for penalty in PENALTIES])


def _cox(task: Task) -> NDArray:
    assert task.outcome.events is not None
    train, test = (rows / np.sqrt(task.width) for rows in _centred(task))
    slopes = [
        cox_coefficients(train, task.outcome.values, task.outcome.events, 10 * penalty)
        for penalty in PENALTIES
    ]
    return test @ np.stack(slopes)[..., None]


@dataclass(frozen=True)
class Classifier:
    """`rotates` says that the model is the same on rotated features, so wide tables can be made narrow."""

    scores: Callable[[Task], NDArray]
    grid: tuple[dict[str, Any], ...] = ({},)
    outcomes: tuple[str, ...] = ("classes", "ordered")
    rotates: bool = True
    most_components: int | None = None


def _grid(name: str, values: tuple[float, ...]) -> tuple[dict[str, Any], ...]:
    return tuple({name: value} for value in values)


CLASSIFIERS = {
    "svm": Classifier(_svm, tuple({"gamma": gamma, "cost": cost} for gamma in GAMMAS for cost in COSTS)),
    "linear-svm": Classifier(_linear_svm, _grid("cost", COSTS)),
    "lda": Classifier(_lda, _grid("shrinkage", SHRINKAGES)),
    "qda": Classifier(_qda, _grid("shrinkage", SHRINKAGES)),
    "naive-bayes": Classifier(_naive_bayes, rotates=False),
    "knn": Classifier(_knn, _grid("neighbours", NEIGHBOURS)),
    "neural-network": Classifier(_neural_network),
    "logistic": Classifier(_logistic, _grid("penalty", PENALTIES)),
    "ridge": Classifier(_ridge, _grid("penalty", PENALTIES), ("number",)),
    "cox": Classifier(_cox, _grid("penalty", PENALTIES), ("survival",), most_components=20),
}
