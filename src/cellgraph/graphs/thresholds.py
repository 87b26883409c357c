"""Find the level that parts a stain's negative values from its positive ones."""

import numpy as np
from numpy.typing import NDArray

_CUTS = 512
_LEAST_SPREAD = 0.05


def positive_threshold(values: NDArray) -> float:
    """The minimum-error threshold of Kittler and Illingworth, on an arcsinh scale.

    Unlike Otsu's, it holds where positives are rare. Positive values are those above it.

    >>> positive_threshold(np.array([0, 0, 1, 0]))
    0.5
    """
    values = np.sort(values[np.isfinite(values)])
    if not len(values) or values[0] == values[-1]:
        return float(values[0]) if len(values) else 0.0
    base = values[0]
    # A spike at the least value, such as zeros, must not outweigh the dim cells just above it.
    spike = values.searchsorted(base, side="right")
    values = values[max(0, spike - 1 - (len(values) - spike) // 8) :]
    # Counting from the least value makes a camera's offset irrelevant.
    cofactor = np.median(values[values > base] - base)
    scaled = np.arcsinh((values - base) / cofactor)
    lower = np.unique(scaled.searchsorted(np.linspace(0, scaled[-1], _CUTS, endpoint=False), side="right"))
    sums, squares = np.cumsum(scaled), np.cumsum(scaled**2)
    error = np.zeros(len(lower))
    for count, total, square in (
        (lower, sums[lower - 1], squares[lower - 1]),
        (len(values) - lower, sums[-1] - sums[lower - 1], squares[-1] - squares[lower - 1]),
    ):
        # The floor keeps a class of equal values from winning by its narrowness alone.
        variance = square / count - (total / count) ** 2 + _LEAST_SPREAD * scaled.var()
        error += count * (np.log(variance) / 2 - np.log(count))
    cut = lower[error.argmin()]
    low, high = values[cut - 1], values[cut]
    rounded = float(f"{(low + high) / 2:.4g}")
    return rounded if low <= rounded < high else float((low + high) / 2)
