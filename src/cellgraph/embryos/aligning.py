"""An embryo laid along its principal axis at a standard size, and its profile and pattern."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.embryos.masks import Labels
from cellgraph.embryos.outlines import Outline
from cellgraph.embryos.pixels import Floats

ALONG, ACROSS = 500, 200
"""The profile's values from head to tail, and from back to belly."""
PROFILE_COLUMNS = [f"ap_{place:03}" for place in range(ALONG)] + [f"dv_{place:03}" for place in range(ACROSS)]
CANVAS = (96, 256)
PATTERN = (24, 64)
RIM = 0.003
"""This share of the length is trimmed all round, as the edge is partly ground. More would lose thin domains."""
OVERSHOOT = 0.8
"""A low threshold takes in this many of the mask's pixels too many on each side."""
# Smoothing by half a cell makes small and large images agree.
_SMOOTHING = np.exp(-0.5 * (np.arange(-4, 5, dtype=np.float32) / 1.5) ** 2)
# Where the profile's values lie on the canvas. Its outermost lines have too few pixels to stand alone.
_ALONG_PLACES, _ACROSS_PLACES = (
    np.clip((np.arange(size) + 0.5) * lines / size - 0.5, tip, lines - 1 - tip)
    for size, lines, tip in ((ALONG, CANVAS[1], 3), (ACROSS, CANVAS[0], 1))
)


def lay_out(planes: Floats, outline: Outline, block: int, *, margin: float = -RIM) -> Floats:
    """The planes on the canvas. `block` is the size of a mask's pixel in theirs."""
    length, width = (
        side - 2 * OVERSHOOT + 2 * margin * outline.length for side in (outline.length, outline.width)
    )
    return _sample(planes, *_frame(outline, length, width, block), *CANVAS)


def extent(labels: Labels, outline: Outline) -> NDArray[np.int64]:
    """For each column of the canvas, the embryo's first row and the row after its last."""
    return _extent(labels, outline.label, *_frame(outline, outline.length, outline.width, 1), *CANVAS)


def _frame(outline: Outline, length: float, width: float, block: int) -> tuple[complex, complex, complex]:
    """The canvas's first point and its steps to the next column and row, each as x + iy."""
    axis = complex(outline.cos, outline.sin) * block
    along, across = axis * length / CANVAS[1], 1j * axis * width / CANVAS[0]
    centre = complex(outline.x, outline.y) * block + (1 + 1j) * (block - 1) / 2
    return centre - along * (CANVAS[1] - 1) / 2 - across * (CANVAS[0] - 1) / 2, along, across


def pattern_of(canvas: Floats, rows: NDArray[np.int64]) -> Floats:
    """A coarse map with each column stretched to the embryo's height, so that all embryos share one shape."""
    return _stretched(canvas, rows, *PATTERN)


def profile_of(canvas: Floats, rows: NDArray[np.int64], base: float, least: float, kind: str) -> Floats:
    """The 500 + 200 values of the stain above `base`. Pixels that exceed it by less than `least` count as 0."""
    lines = _projections(canvas[0], rows, np.float32(base), np.float32(least))
    if kind == "per-nucleus":
        lines[1] = _projections(canvas[1], rows, np.float32(0), np.float32(0))[0]
        lines[1] /= max(lines[1].sum() / (2 * (rows[:, 1] - rows[:, 0]).sum()), 1e-12)
    parts = []
    for part, places in ((lines[:, : CANVAS[1]], _ALONG_PLACES), (lines[:, CANVAS[1] :], _ACROSS_PLACES)):
        sums, counts = (np.correlate(line, _SMOOTHING, "same") for line in part)
        if kind == "subtracted":
            values = _zero_to_one(sums) - _zero_to_one(counts)
        else:
            values = sums / np.maximum(counts, np.float32(1e-6))
        parts.append(np.interp(places, np.arange(len(values)), values))
    return np.concatenate(parts, dtype=np.float32)


def _zero_to_one(values: Floats) -> Floats:
    return (values - values.min()) / (np.ptp(values) or math.inf)


def turned(profile: NDArray, pattern: NDArray, *, end: bool, side: bool) -> tuple[NDArray, NDArray]:
    """A profile and pattern with the ends exchanged, or the sides, or both."""
    along, across = -1 if end else 1, -1 if side else 1
    return np.concatenate([profile[:ALONG][::along], profile[ALONG:][::across]]), pattern[::across, ::along]


@njit(cache=True, nogil=True, fastmath=True)
def _sample(
    planes: Floats, start: complex, along: complex, across: complex, rows: int, columns: int
) -> Floats:
    """Bilinear samples, as (channel, column, row)."""
    channels, height, width = planes.shape
    canvas = np.empty((channels, columns, rows), np.float32)
    places = np.empty(rows, np.uint32)
    right, down = np.empty(rows, np.float32), np.empty(rows, np.float32)
    step_x, step_y, zero = np.float32(across.real), np.float32(across.imag), np.float32(0)
    last_x, last_y, below = np.float32(width - 1.01), np.float32(height - 1.01), np.uint32(width)
    for column in range(columns):
        first = start + column * along
        for row in range(rows):
            x = min(max(np.float32(first.real) + np.float32(row) * step_x, zero), last_x)
            y = min(max(np.float32(first.imag) + np.float32(row) * step_y, zero), last_y)
            right[row], down[row] = x - np.floor(x), y - np.floor(y)
            places[row] = np.int32(y) * width + np.int32(x)
        for channel in range(channels):
            plane, target = planes[channel].reshape(-1), canvas[channel, column]
            for row in range(rows):
                at, one = places[row], np.uint32(1)
                upper = plane[at] + right[row] * (plane[at + one] - plane[at])
                lower = plane[at + below] + right[row] * (plane[at + below + one] - plane[at + below])
                target[row] = upper + down[row] * (lower - upper)
    return canvas


@njit(cache=True, nogil=True)
def _extent(
    labels: Labels, label: int, start: complex, along: complex, across: complex, rows: int, columns: int
) -> NDArray[np.int64]:
    ends = np.empty((columns, 2), np.int64)
    height, width = labels.shape
    for column in range(columns):
        for side in range(2):
            ends[column, side] = -1
            for step in range(rows):
                row = rows - 1 - step if side else step
                point = start + column * along + row * across + (0.5 + 0.5j)
                x, y = min(max(int(point.real), 0), width - 1), min(max(int(point.imag), 0), height - 1)
                if labels[y, x] == label:
                    ends[column, side] = row + side
                    break
    # The box may reach just past a blunt end.
    for step in range(columns - 1):
        column, inner = (columns // 2 + step + 1, -1) if step < columns // 2 - 1 else (columns - 2 - step, 1)
        if ends[column, 0] < 0:
            ends[column, 0], ends[column, 1] = ends[column + inner, 0], ends[column + inner, 1]
    return np.maximum(ends, 0)


@njit(cache=True, nogil=True, fastmath=True)
def _stretched(canvas: Floats, ends: NDArray[np.int64], rows: int, columns: int) -> Floats:
    pattern = np.zeros((len(canvas), rows, columns), np.float32)
    merged = len(ends) // columns
    share = np.float32(1 / (3 * merged))
    for channel in range(len(canvas)):
        for column in range(len(ends)):
            line, first = canvas[channel, column], ends[column, 0]
            step = (ends[column, 1] - first) / rows
            for row in range(rows):
                top = first + row * step
                total = line[np.uint64(top + step / 6)] + line[np.uint64(top + step / 2)]
                pattern[channel, row, column // merged] += share * (
                    total + line[np.uint64(top + step * 5 / 6)]
                )
    return pattern


@njit(cache=True, nogil=True, fastmath=True)
def _projections(canvas: Floats, ends: NDArray[np.int64], base: np.float32, least: np.float32) -> Floats:
    """The sum and the number of the embryo's pixels in each column, and then in each row."""
    columns, rows = canvas.shape
    lines = np.zeros((2, columns + rows), np.float32)
    sums, counts = lines[0], lines[1]
    for column in range(columns):
        first, last = ends[column, 0], ends[column, 1]
        line, total = canvas[column, first:last], np.float32(0)
        row_sums, row_counts = (
            sums[columns + first : columns + last],
            counts[columns + first : columns + last],
        )
        for row in range(len(line)):
            value = line[row] - base if line[row] - base >= least else np.float32(0)
            total += value
            row_sums[row] += value
            row_counts[row] += np.float32(1)
        sums[column], counts[column] = total, len(line)
    return lines
