"""The maps that the nucleus network should draw for a crop, and how much each of their cells counts."""

import numba
import numpy as np

from cellgraph.imaging.learned.contract import DIAMETER, STRIDE

# The first four planes line up with the network's maps. TYPE is -1 where unknown.
CENTRE, INSIDE, TO_ROW, TO_COLUMN, TYPE, CENTRE_WEIGHT, INSIDE_WEIGHT, WAY_WEIGHT = range(8)
# By type, the width of a dot's peak, and the distances within which a pixel is surely, or possibly,
# in its nucleus, in pixels when the typical nucleus is DIAMETER across.
_DOT_SIGMA = np.array([2.5, 3.3, 2.7])
_DOT_CORE = np.array([3.0, 3.8, 2.0])
_DOT_REACH = np.array([7.5, 14.0, 13.0])


@numba.njit(cache=True)
def _empty(side: int) -> np.ndarray:
    maps = np.zeros((8, side // STRIDE, side // STRIDE), np.float32)
    maps[TYPE] = -1
    maps[CENTRE_WEIGHT] = 1
    maps[INSIDE_WEIGHT] = 1
    return maps


@numba.njit(cache=True)
def from_outlines(labels: np.ndarray) -> np.ndarray:
    """Each peak has its nucleus's shape, and sits on the part of it that the crop shows."""
    side = len(labels)
    maps = _empty(side)
    sums = np.zeros((labels.max() + 1, 6))
    for y in range(side):
        for x in range(side):
            if labels[y, x]:
                for index, value in enumerate((1, y, x, y * y, x * x, y * x)):
                    sums[labels[y, x], index] += value
                maps[INSIDE, y // STRIDE, x // STRIDE] += 1 / STRIDE**2
    for row in range(side // STRIDE):
        for column in range(side // STRIDE):
            top, left = row * STRIDE, column * STRIDE
            label = labels[top, left]
            if not label:
                label = max(labels[top + 1, left + 1], labels[top, left + 1], labels[top + 1, left])
            if not label:
                continue
            area = sums[label, 0]
            cy, cx = sums[label, 1] / area, sums[label, 2] / area
            yy = 0.55 * (sums[label, 3] / area - cy * cy) + 1.5
            xx = 0.55 * (sums[label, 4] / area - cx * cx) + 1.5
            yx = 0.55 * (sums[label, 5] / area - cy * cx)
            dy, dx = cy - top - 0.5, cx - left - 0.5
            spread = (xx * dy * dy + yy * dx * dx - 2 * yx * dy * dx) / (yy * xx - yx * yx)
            maps[CENTRE, row, column] = np.exp(-spread / 2)
            maps[TO_ROW, row, column] = dy / STRIDE
            maps[TO_COLUMN, row, column] = dx / STRIDE
            # Small nuclei count as much in a score as large ones.
            boost = min(max(np.sqrt(0.8 * DIAMETER**2 / area), 0.6), 2.0)
            maps[CENTRE_WEIGHT, row, column] = boost
            maps[WAY_WEIGHT, row, column] = boost * maps[INSIDE, row, column]
    return maps


@numba.njit(cache=True)
def from_dots(dots: np.ndarray, side: int, zoom: float) -> np.ndarray:
    """Dots say nothing about the ring in which an outline may lie, so that ring does not count."""
    maps = _empty(side)
    nearest = np.full(maps.shape[1:], np.inf)
    for y, x, code in dots:
        kind = int(code)
        sigma, core, reach = _DOT_SIGMA[kind] * zoom, _DOT_CORE[kind] * zoom, _DOT_REACH[kind] * zoom
        at_edge = min(y, x, side - 1 - y, side - 1 - x) < 2
        for row in range(max(int((y - reach) / STRIDE), 0), min(int((y + reach) / STRIDE) + 1, len(nearest))):
            for column in range(
                max(int((x - reach) / STRIDE), 0), min(int((x + reach) / STRIDE) + 1, len(nearest))
            ):
                dy, dx = y - row * STRIDE - 0.5, x - column * STRIDE - 0.5
                distance = np.hypot(dy, dx)
                if distance > min(reach, nearest[row, column]):
                    continue
                nearest[row, column] = distance
                peak = np.exp(-((distance / sigma) ** 2) / 2)
                maps[CENTRE, row, column] = peak
                maps[CENTRE_WEIGHT, row, column] = 0 if at_edge and distance < 2.5 * sigma else 1
                maps[INSIDE, row, column] = distance < core
                maps[INSIDE_WEIGHT, row, column] = 0.5 * (distance < core)
                maps[TO_ROW, row, column] = dy / STRIDE
                maps[TO_COLUMN, row, column] = dx / STRIDE
                maps[WAY_WEIGHT, row, column] = 0.7 * (distance < 1.8 * sigma and not at_edge)
                maps[TYPE, row, column] = kind if distance < 1.3 * sigma else -1
    # Dots miss some nuclei, and the outlines should not learn to.
    maps[INSIDE_WEIGHT] *= np.where(np.isinf(nearest), 0.3, 1.0)
    return maps
