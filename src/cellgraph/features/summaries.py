"""The four moments of one set of values, as the families of whole samples need them."""

import math

import numpy as np
from numpy.typing import NDArray

MOMENTS = {"mean": "Mean", "std": "Standard deviation", "skewness": "Skewness", "kurtosis": "Kurtosis"}


def moments(values: NDArray) -> dict[str, float]:
    """Population moments of the finite values. Equal values have no skewness or kurtosis."""
    counts = None
    if values.dtype in (np.uint8, np.uint16):  # Pixels are quicker to count than to sum.
        counts = np.bincount(values)
        values = np.arange(len(counts))
    values = values[np.isfinite(values)].astype(np.float64)
    if not len(values):
        return dict.fromkeys(MOMENTS, math.nan)
    mean = float(np.average(values, weights=counts))
    squares = (values - mean) ** 2
    variance = float(np.average(squares, weights=counts))
    if math.sqrt(variance) <= 1e-9 * abs(mean):
        return {"mean": mean, "std": 0.0, "skewness": math.nan, "kurtosis": math.nan}
    return {
        "mean": mean,
        "std": math.sqrt(variance),
        "skewness": float(np.average(squares * (values - mean), weights=counts)) / variance**1.5,
        "kurtosis": float(np.average(squares * squares, weights=counts)) / variance**2,
    }
