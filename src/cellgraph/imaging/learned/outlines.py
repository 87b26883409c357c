"""From the network's maps to a label image: peaks are nuclei, and pixels join the peak that they point to."""

import numpy as np
from numba import njit

from .contract import CENTRE, INSIDE, TO_COLUMN, TO_ROW

# In map cells, of which a typical nucleus spans six.
_SAME_CENTRE = 1.6
_REACH = 4
_CORE = 0.9


@njit(cache=True, nogil=True)
def find_peaks(maps: np.ndarray, threshold: float) -> np.ndarray:
    """(n, 2) cells whose centre logit passes `threshold`. Of peaks that point to one place, the highest."""
    height, width = maps.shape[1:]
    heat = maps[CENTRE]
    is_peak = np.zeros((height, width), np.bool_)
    count = 0
    for row in range(height):
        for column in range(width):
            if heat[row, column] > threshold:
                highest = True
                for y in range(max(row - 1, 0), min(row + 2, height)):
                    for x in range(max(column - 1, 0), min(column + 2, width)):
                        highest &= heat[y, x] <= heat[row, column]
                is_peak[row, column] = highest
                count += highest
    peaks = np.empty((count, 2), np.int64)
    count = 0
    for row in range(height):
        for column in range(width):
            if is_peak[row, column] and not _is_echo(maps, is_peak, row, column):
                peaks[count, 0], peaks[count, 1] = row, column
                count += 1
    return peaks[:count]


@njit(cache=True, nogil=True)
def _is_echo(maps: np.ndarray, is_peak: np.ndarray, row: int, column: int) -> bool:
    height, width = is_peak.shape
    for y in range(max(row - _REACH, 0), min(row + _REACH + 1, height)):
        for x in range(max(column - _REACH, 0), min(column + _REACH + 1, width)):
            if not is_peak[y, x]:
                continue
            lead = maps[CENTRE, y, x] - maps[CENTRE, row, column]
            dy = y + maps[TO_ROW, y, x] - row - maps[TO_ROW, row, column]
            dx = x + maps[TO_COLUMN, y, x] - column - maps[TO_COLUMN, row, column]
            wins = lead > 0 or (lead == 0 and y * width + x < row * width + column)
            if wins and dy * dy + dx * dx < _SAME_CENTRE**2:
                return True
    return False


@njit(cache=True, nogil=True)
def claim_cells(maps: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """For each half of a map cell each way, the number of the nearest centre, or 0 where none is near."""
    height, width = 2 * maps.shape[1], 2 * maps.shape[2]
    owners = np.zeros((height, width), np.int32)
    nearest = np.full((height, width), (2 * _REACH) ** 2, np.float32)
    for index in range(len(peaks)):
        row, column = peaks[index, 0], peaks[index, 1]
        centre_y = 2 * (row + min(max(maps[TO_ROW, row, column], -0.5), 0.5))
        centre_x = 2 * (column + min(max(maps[TO_COLUMN, row, column], -0.5), 0.5))
        for y in range(max(2 * (row - _REACH), 0), min(2 * (row + _REACH) + 1, height)):
            for x in range(max(2 * (column - _REACH), 0), min(2 * (column + _REACH) + 1, width)):
                distance = (y - centre_y) ** 2 + (x - centre_x) ** 2
                if distance < nearest[y, x]:
                    nearest[y, x], owners[y, x] = distance, index + 1
    return owners


@njit(cache=True, nogil=True, fastmath=True)
def grow_outlines(
    maps: np.ndarray,
    peaks: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    seeds: np.ndarray,
) -> np.ndarray:
    """Labels at the image's own resolution, each grown in one piece from its seed pixel.

    `rows` and `columns` give the map position of every row and column of the image.
    """
    height, width = len(rows), len(columns)
    labels = np.zeros((height, width), np.int32)
    stack = np.empty(height * width, np.int64)
    for index in range(len(seeds)):
        labels[seeds[index, 0], seeds[index, 1]] = index + 1
    for index in range(len(seeds)):
        stack[0], size = seeds[index, 0] * width + seeds[index, 1], 1
        while size:
            size -= 1
            from_y, from_x = divmod(stack[size], width)
            for y, x in (
                (from_y - 1, from_x),
                (from_y + 1, from_x),
                (from_y, from_x - 1),
                (from_y, from_x + 1),
            ):
                if y < 0 or x < 0 or y >= height or x >= width or labels[y, x]:
                    continue
                row, column = rows[y], columns[x]
                # A faint nucleus that the outline map misses still gets its core.
                if (row - peaks[index, 0]) ** 2 + (column - peaks[index, 1]) ** 2 > _CORE**2:
                    if _between(maps, INSIDE, row, column) < 0:
                        continue
                    to_y = int(2 * (row + _between(maps, TO_ROW, row, column)) + 0.5)
                    to_x = int(2 * (column + _between(maps, TO_COLUMN, row, column)) + 0.5)
                    to_y, to_x = min(max(to_y, 0), len(owners) - 1), min(max(to_x, 0), owners.shape[1] - 1)
                    if owners[to_y, to_x] != index + 1:
                        continue
                labels[y, x] = index + 1
                stack[size] = y * width + x
                size += 1
    return labels


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _between(maps: np.ndarray, plane: int, row: float, column: float) -> float:
    y, x = min(int(row), maps.shape[1] - 2), min(int(column), maps.shape[2] - 2)
    down, right = row - y, column - x
    above = maps[plane, y, x] + right * (maps[plane, y, x + 1] - maps[plane, y, x])
    below = maps[plane, y + 1, x] + right * (maps[plane, y + 1, x + 1] - maps[plane, y + 1, x])
    return above + down * (below - above)
