"""Ridge regression whose costly part does not depend on the outcome."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from cellgraph.stats.splits import Rows

MOST_LANDMARKS = 300
JITTER = 1e-6


def landmarks(trained: int) -> Rows:
    """The training rows that span a kernel: all of them, or in a large cohort an even spread (Nyström)."""
    return np.linspace(0, trained - 1, min(trained, MOST_LANDMARKS)).round().astype(np.intp)


def kernel_basis(kernel: NDArray, marks: Rows) -> NDArray[np.float64]:
    """Coordinates whose products give a kernel, from its columns for the landmarks."""
    factor = np.linalg.cholesky(kernel[marks] + JITTER * np.eye(len(marks)))
    return kernel @ lapack.dtrtri(factor, lower=True)[0].T


@dataclass(frozen=True, eq=False)
class Smoother:
    """The linear map from training targets to test predictions, for several penalties, as a product."""

    factors: tuple[NDArray[np.float32], ...]

    @classmethod
    def fit(cls, train: NDArray, test: NDArray, weights: NDArray, penalties: NDArray) -> Smoother:
        """Predictions are of the target less its weighted training mean."""
        mean = weights @ train / weights.sum()
        root = np.sqrt(weights)[:, None]
        train, test = (train - mean) * root, test - mean
        if train.shape[1] >= len(train):
            both = _solved(train @ train.T, train @ test.T, penalties) * root.T
            return cls((both.astype(np.float32),))
        left = _solved(train.T @ train, test.T, penalties)
        return cls((left.astype(np.float32), (train * root).T.astype(np.float32)))

    def predict(self, targets: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        """Write the (penalties × test rows, columns) predictions."""
        for factor in self.factors[1:]:
            targets = factor @ targets
        np.matmul(self.factors[0], targets, out=out)


def _solved(gram: NDArray, right: NDArray, penalties: NDArray) -> NDArray:
    identity = np.eye(len(gram))
    solutions = [
        lapack.dposv((gram + penalty * identity).T, right, overwrite_a=True)[1] for penalty in penalties
    ]
    return np.concatenate([solution.T for solution in solutions])
