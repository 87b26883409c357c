"""The outline drawn from points: a union of discs, eroded.

It is found exactly, with no raster. Its convex arcs lie around the points, where their discs are not
covered by others. Its concave arcs lie around the corners of the union, where two circles meet.
"""

import math
from collections.abc import Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.geometry.neighbours import SLACK, NeighbourGrid
from cellgraph.geometry.outline import Outline

_TURN = 2 * math.pi
_STEP = _TURN / 64
_ARCS_AT_ONCE = 4_096
_LARGE_PRIME = 2_147_483_647


def disc_outline(points: NDArray, radius: float, erosion: float) -> Outline:
    """The outline of the discs of `radius` around (n, 2) points, eroded by `erosion` < `radius`.

    Coordinates count from the first point, so that very large ones lose no precision.
    """
    points = points - points[0]
    whole = np.tile([0, _TURN], (len(points), 1))
    convex = _uncovered(points, radius * SLACK, whole)
    x, y, _, angle, opening = convex[convex[:, 4] > 0].T
    corners = np.column_stack([x + radius * SLACK * np.cos(angle), y + radius * SLACK * np.sin(angle)])
    concave = _uncovered(corners, erosion, np.column_stack([angle + math.pi - opening, opening]))
    rounding = radius - erosion
    segments = _segments((convex, rounding, False), (concave, erosion, True))
    return Outline(segments, convex[:, :2], rounding, rounding / 4)


def _uncovered(centres: NDArray, radius: float, arcs: NDArray) -> NDArray:
    """The parts of `arcs` (start, span) that no other disc covers, as x, y, start, stop, opening.

    The opening is the angle between the two centres, seen from where the arc stops at another circle.
    """
    grid = NeighbourGrid(centres, 2 * radius)
    # The boundary of a union of n discs has under 6n arcs, and each circle may be cut once more at its start.
    found, parts = np.empty((8 * len(centres), 5)), np.empty((len(centres) + 4, 3))
    count = _clip_arcs(centres[grid.order], arcs[grid.order], radius, *grid.windows(), found, parts)
    return found[:count]


def _segments(*kinds: tuple[NDArray, float, bool]) -> Iterator[NDArray]:
    for arcs, radius, clockwise in kinds:
        for first in range(0, len(arcs), _ARCS_AT_ONCE):
            some = arcs[first : first + _ARCS_AT_ONCE]
            steps = ((some[:, 3] - some[:, 2]) / _STEP).astype(np.int64) + 1
            segments = np.empty((steps.sum(), 4))
            _chords(some, steps, float(radius), clockwise, segments)
            yield segments


@njit(cache=True, nogil=True)
def _clip_arcs(
    centres: NDArray,
    arcs: NDArray,
    radius: float,
    starts: NDArray,
    stops: NDArray,
    found: NDArray,
    parts: NDArray,
) -> int:
    count = 0
    for i in range(len(centres)):
        parts[0, 0], parts[0, 1], parts[0, 2], left = 0.0, arcs[i, 1], 0.0, 1
        for row in range(len(starts)):
            size = stops[row, i] - starts[row, i]
            # In scattered order a dozen neighbours cover an inner circle, however many there are.
            stride, place = _LARGE_PRIME % max(size, 1), 0
            for _ in range(size):
                if not left:
                    break
                place += stride if place + stride < size else stride - size
                j = starts[row, i] + place
                dx, dy = centres[j, 0] - centres[i, 0], centres[j, 1] - centres[i, 1]
                square = dx * dx + dy * dy
                if square == 0 and j < i and arcs[i, 1] == _TURN:
                    left = 0
                if square == 0 or square >= 4 * radius * radius:
                    continue
                half = math.acos(math.sqrt(square) / (2 * radius))
                low = math.atan2(dy, dx) - half - arcs[i, 0]
                low -= _TURN * math.floor(low / _TURN)
                while low + 2 * half > 0:
                    high = low + 2 * half
                    for k in range(left - 1, -1, -1):
                        if low >= parts[k, 1] or high <= parts[k, 0]:
                            continue
                        if high < parts[k, 1]:
                            parts[left, 0], parts[left, 1], parts[left, 2] = high, parts[k, 1], parts[k, 2]
                            left += 1
                        parts[k, 1], parts[k, 2] = low, math.pi - 2 * half
                        if low <= parts[k, 0]:
                            left -= 1
                            parts[k, 0], parts[k, 1], parts[k, 2] = (
                                parts[left, 0],
                                parts[left, 1],
                                parts[left, 2],
                            )
                    low -= _TURN
        for k in range(min(left, len(found) - count)):
            found[count, 0], found[count, 1], found[count, 4] = centres[i, 0], centres[i, 1], parts[k, 2]
            found[count, 2], found[count, 3] = arcs[i, 0] + parts[k, 0], arcs[i, 0] + parts[k, 1]
            count += 1
    return count


@njit(cache=True, nogil=True)
def _chords(arcs: NDArray, steps: NDArray, radius: float, clockwise: bool, segments: NDArray) -> None:
    count = 0
    for i in range(len(arcs)):
        first, last = (arcs[i, 3], arcs[i, 2]) if clockwise else (arcs[i, 2], arcs[i, 3])
        cos, sin = math.cos((last - first) / steps[i]), math.sin((last - first) / steps[i])
        dx, dy = radius * math.cos(first), radius * math.sin(first)
        for _ in range(steps[i]):
            segments[count, 0], segments[count, 1] = arcs[i, 0] + dx, arcs[i, 1] + dy
            dx, dy = dx * cos - dy * sin, dx * sin + dy * cos
            segments[count, 2], segments[count, 3] = arcs[i, 0] + dx, arcs[i, 1] + dy
            count += 1
