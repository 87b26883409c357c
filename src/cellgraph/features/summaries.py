"""Means and slopes that are NaN, without a warning, where they are undefined."""

import numpy as np
from numpy.typing import NDArray


def mean(values: NDArray) -> float:
    """The mean of the values that are not NaN."""
    values = values[~np.isnan(values)]
    return values.sum() / len(values) if len(values) else np.nan


def weighted_means(weights: NDArray, values: NDArray) -> NDArray:
    """The mean of each row of `values` under each row of `weights`, skipping NaN.

    >>> weighted_means(np.array([[1.0, 3.0], [0.0, 1.0]]), np.array([[4.0, 8.0], [2.0, np.nan]]))
    array([[ 7.,  8.],
           [ 2., nan]])
    """
    present = ~np.isnan(values)
    totals = present @ weights.T
    return np.where(present, values, 0) @ weights.T / np.where(totals > 0, totals, np.nan)


def slope(x: NDArray, y: NDArray) -> float:
    """The least-squares slope of y on x."""
    if len(x) < 2:
        return np.nan
    x = x - x.sum() / len(x)
    return float(x @ (y - y[0]) / (x @ x))
