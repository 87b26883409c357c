"""The boundary of a flat shape as short directed segments, and the boundary of a mask."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

# A binomial filter of one pixel's standard deviation takes the staircase out of the perimeter.
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
_MARGIN = 3


@dataclass(frozen=True)
class Outline:
    """A shape of any number of pieces and holes.

    `segments` yields (m, 4) arrays of x0, y0, x1, y1, with the inside on the left; it can be read once.
    The shape's convex hull is that of `core`, widened by `rounding`. No detail is finer than `resolution`.
    """

    segments: Iterable[NDArray]
    core: NDArray
    rounding: float
    resolution: float


def mask_outline(mask: NDArray, spacing: tuple[float, ...] = (1.0, 1.0)) -> Outline:
    """The sub-pixel outline of a 2D mask whose pixels are `spacing` apart along (y, x)."""
    padded = np.pad(np.asarray(mask, bool), _MARGIN)
    segments = np.empty((_trace(padded, _SMOOTHING, np.empty((0, 4))), 4))
    _trace(padded, _SMOOTHING, segments)
    segments = (segments - _MARGIN) * np.tile(spacing[::-1], 2)
    return Outline([segments], segments[:, :2], 0.0, max(spacing))


@njit(cache=True, nogil=True)
def _level(mask: NDArray, smoothing: NDArray, row: int, column: int) -> float:
    """How far inside the smoothed mask a pixel lies. It keeps its side, so that thin parts survive."""
    value = -0.5
    for dy in range(5):
        for dx in range(5):
            value += smoothing[dy] * smoothing[dx] * mask[row + dy - 2, column + dx - 2]
    if (value > 0.01 and mask[row, column]) or (value < -0.01 and not mask[row, column]):
        return value
    return max(abs(value), 0.01) * (1.0 if mask[row, column] else -1.0)


@njit(cache=True, nogil=True)
def _trace(mask: NDArray, smoothing: NDArray, segments: NDArray) -> int:
    """Marching squares. Returns the number of segments, and writes them if there is room."""
    count = 0
    for row in range(2, mask.shape[0] - 3):
        for column in range(2, mask.shape[1] - 3):
            first = mask[row, column]
            if first == mask[row, column + 1] == mask[row + 1, column] == mask[row + 1, column + 1]:
                continue
            xs, ys = (column, column + 1, column + 1, column), (row, row, row + 1, row + 1)
            for leaving in range(4):
                if not mask[ys[leaving], xs[leaving]] or mask[ys[(leaving + 1) % 4], xs[(leaving + 1) % 4]]:
                    continue
                entering = (leaving + 1) % 4
                while not mask[ys[(entering + 1) % 4], xs[(entering + 1) % 4]]:
                    entering = (entering + 1) % 4
                for end in range(2 if len(segments) else 0):
                    a = entering if end else leaving
                    b = (a + 1) % 4
                    here, there = _level(mask, smoothing, ys[a], xs[a]), _level(mask, smoothing, ys[b], xs[b])
                    share = here / (here - there)
                    segments[count, 2 * end] = xs[a] + share * (xs[b] - xs[a])
                    segments[count, 2 * end + 1] = ys[a] + share * (ys[b] - ys[a])
                count += 1
    return count
