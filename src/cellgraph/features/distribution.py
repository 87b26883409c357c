"""The four moments of one set of values, by name."""

import numpy as np
from numpy.typing import NDArray

from cellgraph.features.surroundings import moments

MOMENTS = {"mean": "Mean", "std": "Standard deviation", "skewness": "Skewness", "kurtosis": "Kurtosis"}


def named_moments(values: NDArray) -> dict[str, float]:
    """The moments of the finite values."""
    return dict(zip(MOMENTS, moments(values[np.isfinite(values)].astype(np.float64)).tolist(), strict=True))
