"""Filling gaps and putting features on one scale, from the training rows alone."""

import numpy as np
from numpy.typing import NDArray

MAD_TO_SD = 1.4826
FARTHEST_SCORE = 5.0


def medians(values: NDArray) -> NDArray[np.float64]:
    """Each column's median, skipping NaN, or 0 with no values. Much faster than `np.nanmedian`.

    >>> medians(np.array([[1, np.nan], [4, np.nan], [np.nan, np.nan]])).tolist()
    [2.5, 0.0]
    """
    ordered = np.sort(values.T, axis=1)
    counts = (~np.isnan(ordered)).sum(axis=1)
    columns = np.arange(len(ordered))
    return np.nan_to_num((ordered[columns, (counts - 1) // 2] + ordered[columns, counts // 2]) / 2)


def standardise(values: NDArray, trained: int, *, robust: bool = False) -> NDArray[np.float64]:
    """Median for NaN, then mean 0 and variance 1 over the first `trained` rows. A constant column is 0.

    `robust` first draws in long tails with an inverse hyperbolic sine, so that one odd sample
    cannot set a feature's scale or decide its weight.
    """
    centre = medians(values[:trained])
    scaled = values - centre
    missing = np.isnan(scaled)
    if robust:
        distances = abs(scaled[:trained])
        typical = np.nansum(distances, axis=0) / np.maximum((~missing[:trained]).sum(axis=0), 1)
        # Most values of a rare type's share are equal, and then the median distance is 0.
        spread = np.maximum(MAD_TO_SD * medians(distances), typical / 2)
    scaled[missing] = 0
    varies = abs(scaled[:trained]).max(axis=0) > 1e-12 * abs(centre)
    if robust:
        scaled = np.arcsinh(scaled / np.where(varies, spread, 1))
    scaled -= scaled[:trained].mean(axis=0)
    scaled *= varies / np.where(varies, scaled[:trained].std(axis=0), 1)
    return scaled.clip(-FARTHEST_SCORE, FARTHEST_SCORE, out=scaled) if robust else scaled
