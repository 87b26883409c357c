"""Thresholds and noise levels that follow the pixels, whatever their bit depth or offset."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellgraph.imaging.filters import Floats, per_axis

BINS = 256


def sample(array: NDArray, count: int = 30_000) -> Floats:
    """About `count` pixels, evenly spread."""
    step = max(1, array.size // count)
    while math.gcd(step, array.shape[-1]) > 1:
        step += 1
    return array.reshape(-1)[::step].astype(np.float32)


def quantiles(values: NDArray, shares: ArrayLike) -> NDArray:
    """Nearest-rank quantiles. On small samples this is several times as fast as numpy's."""
    return np.sort(values, axis=None)[np.rint(np.multiply(shares, values.size - 1)).astype(int)]


def ceiling(values: NDArray, clearance: float, share: float) -> np.float32:
    """A level to clip at, so that hot pixels and bright dirt do not outweigh everything else.

    It is a quantile of the values that are more than `clearance` above the median, however few they are.
    """
    ordered = np.sort(values, axis=None)
    lit = ordered[np.searchsorted(ordered, ordered[len(ordered) // 2] + clearance, side="right") :]
    return np.float32(lit[int(share * (len(lit) - 1))] if lit.size else np.inf)


def otsu(values: NDArray) -> float:
    """Otsu's threshold: the cut with the least variance within the two classes.

    Where several cuts tie, as in an empty gap between the classes, it takes the middle one.

    >>> round(otsu(np.array([1, 1, 2, 8, 9, 9])))
    5
    """
    low, high = float(values.min()), float(values.max())
    if low == high:
        return high
    bins = ((values.ravel().astype(np.float32) - low) * ((BINS - 0.01) / (high - low))).astype(np.intp)
    counts = np.bincount(bins).astype(float)
    below, moment = np.cumsum(counts), np.cumsum(counts * np.arange(len(counts)))
    between = (moment[-1] * below - moment * below[-1])[:-1] ** 2 / (below * (below[-1] - below))[:-1]
    best = np.flatnonzero(between == between.max())
    return low + ((best[0] + best[-1]) / 2 + 1) * (high - low) / BINS


def noise_level(array: NDArray) -> float:
    """The standard deviation of the pixel noise.

    It comes from second differences, which ignore shading, taken two pixels apart, because cameras and
    compression tie neighbours together. The largest tenth, at edges, is set aside.
    """
    rows = array.reshape(-1, array.shape[-1])
    rows = rows[:: max(1, rows.size // 20_000)].astype(np.float32)
    squares = np.sort((rows[:, 4:] - 2 * rows[:, 2:-2] + rows[:, :-4]) ** 2, axis=None)
    if not squares.size:
        return 0.0
    # The smallest 90% of a normal variable's squares have a mean of 0.623 variances.
    trimmed = math.sqrt(squares[: math.ceil(0.9 * squares.size)].mean() / (6 * 0.623))
    # Rare single photons leave most differences at zero, and rounding hides noise under one grey level.
    changed = squares[squares > 1e-9 * squares[-1]]
    step = math.sqrt(changed[0]) if 0 < changed.size < squares.size / 2 else 0.0
    return max(trimmed, min(0.5 * step, math.sqrt(squares.mean() / 6)))


def noise_after_smoothing(noise: float, sigma: ArrayLike, ndim: int) -> float:
    """What a Gaussian blur leaves of white noise."""
    return noise / math.sqrt(math.prod(max(1, 2 * math.sqrt(math.pi) * s) for s in per_axis(sigma, ndim)))
