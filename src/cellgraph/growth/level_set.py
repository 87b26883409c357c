"""The gland's boundary as the zero level of a function on a grid. Lengths are in cell diameters."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import ndimage, optimize

from cellgraph.geometry.rings import as_complex, as_points, level_ring, resampled
from cellgraph.imaging.filters import smooth

GRID_STEP = 1 / 3
RING_STEP = 1 / 3
BAND = 4.0
"""Distances are exact up to here, and constant beyond."""
HALF_GAP = 0.65
"""Half the width below which no cleft closes and no stalk thins."""

_SHORTEST_FOLD = 3.0
_SHORTEST_STALK = 10.0


@dataclass(frozen=True, eq=False)
class LevelSet:
    """`depth` is positive inside, and its pixel (0, 0) lies at `origin`."""

    depth: NDArray[np.float32]
    origin: NDArray[np.float64]

    @classmethod
    def of(cls, ring: NDArray) -> Self:
        """The signed distance to a ring."""
        return cls._with_nearest(ring)[0]

    @classmethod
    def with_axes(cls, ring: NDArray) -> tuple[Self, NDArray, NDArray]:
        """The same, with points along the middle of the ring's narrow gaps and of its narrow stalks."""
        level_set, nearest = cls._with_nearest(ring)
        rows = np.flatnonzero(nearest[:-1] >= 0)
        beside = np.concatenate([rows + 1, rows + nearest.shape[1]])
        rows = np.tile(rows, 2)
        first, second = nearest.ravel()[rows], nearest.ravel()[beside]
        # Across such a middle line, the nearest point of the ring jumps from one wall to the other.
        around = np.abs(first - second)
        around = np.minimum(around, len(ring) - around) * RING_STEP
        jumps = (second >= 0) & (around > _SHORTEST_FOLD)
        one, other, around = ring[first[jumps]], ring[second[jumps]], around[jumps]
        narrow = around > 2 * np.abs(as_complex(one - other))
        inside, middles = level_set.depth.ravel()[rows[jumps]] > 0, (one + other) / 2
        return level_set, middles[narrow & ~inside], middles[narrow & inside & (around > _SHORTEST_STALK)]

    @classmethod
    def _with_nearest(cls, ring: NDArray) -> tuple[Self, NDArray]:
        origin = ring.min(axis=0) - BAND - 1
        columns, rows = np.ceil((ring.max(axis=0) + BAND + 1 - origin) / GRID_STEP).astype(int)
        blank = cls(np.empty((rows, columns), np.float32), origin)
        distance, nearest = blank._distances(ring, np.roll(ring, -1, axis=0), BAND)
        return replace(blank, depth=np.where(blank._enclosed(ring), distance, -distance)), nearest

    def at(self, points: NDArray) -> NDArray:
        """The depth at points of any shape (..., 2)."""
        places = np.moveaxis((points - self.origin) / GRID_STEP, -1, 0)[::-1]
        return ndimage.map_coordinates(self.depth, places, order=1, mode="nearest")

    def capsules(self, starts: NDArray, ends: NDArray, radius: float) -> NDArray[np.float32]:
        """On this grid, the depth inside the segments, each widened by `radius`."""
        reach = radius + BAND / 2
        distance = self._distances(starts, ends, reach)[0]
        return np.where(distance < np.float32(reach - 1e-3), radius - distance, np.float32(-BAND))

    def joined(self, depth: NDArray) -> Self:
        return replace(self, depth=np.maximum(self.depth, depth))

    def flowed(self, time: float) -> Self:
        """Moved inwards at the speed of its curvature, which for a distance function is a short diffusion."""
        return replace(self, depth=smooth(self.depth, math.sqrt(2 * time) / GRID_STEP))

    def without(self, depth: NDArray) -> Self:
        return replace(self, depth=np.minimum(self.depth, -depth))

    def inflated(self, area: float, gaps: NDArray, stalks: NDArray) -> Self:
        """Moved along its normal until it encloses `area`, without entering `gaps` or leaving `stalks`."""

        def moved(by: float, where: NDArray | slice = slice(None)) -> NDArray:
            return np.minimum(np.maximum(self.depth[where] + by, stalks[where]), -gaps[where])

        most = BAND / 2
        near = (np.abs(self.depth) < most + GRID_STEP) | (gaps > -GRID_STEP)
        wanted = area / GRID_STEP**2 - np.count_nonzero((self.depth > 0) & ~near)

        def excess(by: float) -> float:
            return float(np.clip(moved(by, near) / GRID_STEP + 0.5, 0, 1).sum()) - wanted

        low, high = excess(-most), excess(most)
        by = optimize.brentq(excess, -most, most, xtol=1e-3) if low < 0 < high else math.copysign(most, -low)
        return replace(self, depth=moved(by))

    def ring(self) -> NDArray[np.float64]:
        """The zero level. A level line cannot cross itself, and only the outermost is kept."""
        ring = level_ring(np.pad(self.depth, 1, constant_values=-BAND), 0.0)
        assert ring is not None, "the area is held above zero"
        return resampled((ring - 1) * GRID_STEP + self.origin, RING_STEP)

    def _distances(self, starts: NDArray, ends: NDArray, reach: float) -> tuple[NDArray, NDArray]:
        squares = np.full(self.depth.shape, (reach / GRID_STEP) ** 2, np.float32)
        nearest = np.full(self.depth.shape, -1, np.int32)
        segments = np.hstack([starts - self.origin, ends - self.origin]) / GRID_STEP
        _nearest_segments(segments, reach / GRID_STEP, squares, nearest)
        return np.sqrt(squares) * np.float32(GRID_STEP), nearest

    def _enclosed(self, ring: NDArray) -> NDArray[np.bool_]:
        """By the number of times that the ring crosses each row of pixels, up to each pixel."""
        x, y = ((np.vstack([ring, ring[:1]]) - self.origin) / GRID_STEP).T
        spans = np.diff(np.ceil(y)).astype(int)
        side = np.repeat(np.arange(len(ring)), np.abs(spans))
        rows = np.ceil(np.minimum(y[side], y[side + 1])) + np.arange(len(side)) - np.searchsorted(side, side)
        columns = np.ceil(x[side] + (rows - y[side]) * np.diff(x)[side] / np.diff(y)[side])
        crossings = np.zeros(self.depth.shape, np.int8)
        np.add.at(crossings, (rows.astype(int), columns.astype(int)), -np.sign(spans[side]))
        return crossings.cumsum(axis=1, dtype=np.int8) > 0


def outward_normals(ring: NDArray) -> NDArray[np.float64]:
    places = as_complex(ring)
    return as_points(-1j * np.exp(1j * np.angle(np.roll(places, -1) - np.roll(places, 1))))


@njit(cache=True, nogil=True)
def _nearest_segments(segments: NDArray, reach: float, squares: NDArray, nearest: NDArray) -> None:
    """Lower each pixel's squared distance to that of the nearest segment within reach."""
    height, width = squares.shape
    for i in range(len(segments)):
        x0, y0, x1, y1 = segments[i, 0], segments[i, 1], segments[i, 2], segments[i, 3]
        dx, dy = x1 - x0, y1 - y0
        inverse = 1 / max(dx * dx + dy * dy, 1e-12)
        first, last = max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach) + 1, width)
        for row in range(max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach) + 1, height)):
            for column in range(first, last):
                along = min(max(((column - x0) * dx + (row - y0) * dy) * inverse, 0.0), 1.0)
                square = (column - x0 - along * dx) ** 2 + (row - y0 - along * dy) ** 2
                if square < squares[row, column]:
                    squares[row, column], nearest[row, column] = square, i
