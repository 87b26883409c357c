"""Whether new rows are unlike those that a model learnt from."""

import numpy as np
from numpy.typing import NDArray

from cellgraph.stats.scaling import standardise
from cellgraph.stats.splits import Rows, inner_splits

MARGIN = 1.2
USUAL_SPREADS = 4


def unusual_rows(train: NDArray, patients: Rows, new: NDArray) -> NDArray[np.bool_]:
    """The new rows that lie clearly further from the centre than training patients do when they are held out."""
    held_out = np.concatenate([_distances(train[rest], train[rows]) for rest, rows in inner_splits(patients)])
    limit = max(MARGIN * np.quantile(held_out, 0.99), held_out.mean() + USUAL_SPREADS * held_out.std())
    return _distances(train, new) > limit


def _distances(train: NDArray, new: NDArray) -> NDArray[np.float64]:
    scaled = standardise(np.concatenate([train, new]), len(train), robust=True)[len(train) :]
    return np.sqrt((scaled**2).sum(axis=1) / (~np.isnan(new)).sum(axis=1).clip(1))


def beyond_range(train: NDArray, new: NDArray) -> NDArray[np.bool_]:
    """The new values that lie outside their column's training range by more than that range's width.

    >>> beyond_range(np.array([[0.0], [1.0]]), np.array([[1.9], [2.1], [np.nan]])).ravel().tolist()
    [False, True, False]
    """
    low, high = np.fmin.reduce(train, axis=0), np.fmax.reduce(train, axis=0)
    return (new < 2 * low - high) | (new > 2 * high - low)
