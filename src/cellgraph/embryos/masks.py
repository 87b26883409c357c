"""A rough mask made into solid, numbered objects.

scipy's morphology and labelling take longer on these small masks than decoding the image does.
"""

import itertools

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Mask = NDArray[np.bool_]
type Labels = NDArray[np.int32]

MOST_NOTCHES = 8
SHALLOWEST_NOTCH = 0.045
"""As a share of the root of the object's area."""


def solid_objects(mask: Mask, gap: int) -> tuple[Labels, int]:
    """Labels and their count, with gaps of twice `gap` closed, holes filled and threads worn away."""
    ground = numbered(~grown(mask, gap), True)[0] > 0
    solid = grown(~grown(ground, gap + 1), 1)
    # Closing must not join an embryo to a border that it only comes near.
    for edge in (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]):
        solid[edge] &= mask[edge]
    return numbered(solid, False)


def notches(mask: Mask) -> list[NDArray]:
    """The (y, x) of the deepest point of each large bay in an object's outline."""
    from scipy.spatial import ConvexHull
    from skimage.measure import find_contours

    contour = max(find_contours(np.pad(mask, 1), 0.5), key=len)[:-1] - 1
    corners = np.sort(ConvexHull(contour).vertices)
    points = np.tile(contour[:, 0] + 1j * contour[:, 1], 2)
    bays = []
    for start, stop in itertools.pairwise([*corners, corners[0] + len(contour)]):
        chord = points[stop] - points[start]
        depths = np.abs(((points[start:stop] - points[start]) * chord.conjugate()).imag) / abs(chord)
        bays.append((depths.max(), (start + depths.argmax()) % len(contour)))
    least = max(SHALLOWEST_NOTCH * np.sqrt(mask.sum()), 2)
    return [contour[place] for depth, place in sorted(bays, reverse=True)[:MOST_NOTCHES] if depth > least]


def cut(mask: Mask, start: NDArray, end: NDArray) -> Mask:
    """The mask without the straight line between two points."""
    points = np.linspace(start, end, 2 * int(np.abs(end - start).max()) + 2)
    result = mask.copy()
    for rounded in (np.floor(points), np.ceil(points)):
        result[tuple(np.clip(rounded, 0, np.array(mask.shape) - 1).astype(int).T)] = False
    return result


@njit(cache=True, nogil=True)
def grown(mask: Mask, steps: int) -> Mask:
    """Dilation by a square."""
    height, width = mask.shape
    result, line = np.zeros_like(mask), np.zeros(width + 2 * steps, np.bool_)
    middle = line[steps:]
    for y in range(height):
        line[:] = False
        for row in range(max(y - steps, 0), min(y + steps + 1, height)):
            for x in range(width):
                middle[x] |= mask[row, x]
        for shift in range(2 * steps + 1):
            shifted = line[shift:]
            for x in range(width):
                result[y, x] |= shifted[x]
    return result


@njit(cache=True, nogil=True)
def numbered(mask: Mask, only_on_border: bool) -> tuple[Labels, int]:
    """The 4-connected parts of a mask, numbered in reading order, and their count."""
    height, width = mask.shape
    # Each run of set pixels has a row, a start, a stop, and an earlier run of the same part.
    runs = np.empty((height * (width // 2 + 1), 4), np.int32)
    count = above = 0
    for y in range(height):
        first, x = count, 0
        while x < width:
            start = x
            while x < width and mask[y, np.uint64(x)] == mask[y, start]:
                x += 1
            if not mask[y, start]:
                continue
            runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = y, start, x, count
            while above < first and runs[above, 2] <= start:
                above += 1
            own = count
            for touching in range(above, first):
                if runs[touching, 1] >= x:
                    break
                root = touching
                while runs[root, 3] != root:
                    runs[root, 3] = runs[runs[root, 3], 3]
                    root = runs[root, 3]
                runs[max(own, root), 3] = min(own, root)
                own = min(own, root)
            count += 1
        above = first
    numbers = np.zeros(count, np.int32)
    for run in range(count):
        runs[run, 3] = runs[runs[run, 3], 3]
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        if not only_on_border or y == 0 or y == height - 1 or start == 0 or stop == width:
            numbers[runs[run, 3]] = 1
    labels, parts = np.zeros((height, width), np.int32), 0
    for run in range(count):
        if numbers[run]:
            parts += 1
            numbers[run] = parts
        labels[runs[run, 0], runs[run, 1] : runs[run, 2]] = numbers[runs[run, 3]]
    return labels, parts
