"""Position, size, shape and brightness of labelled objects, in 2D and 3D."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.imaging.basins import Labels
from cellgraph.imaging.filters import as_volume

type Columns = dict[str, NDArray]


def measure_objects(
    labels: Labels, spacing: Sequence[float], pixels: NDArray | None = None, channels: Sequence[str] = ()
) -> tuple[NDArray, Columns]:
    """The centres ([z,] y, x, in pixels) and measurements of objects numbered 1 to n without gaps.

    `pixels` is (channel, [z,] y, x). Lengths are in the unit of `spacing`. Axes are those of the
    ellipse with the same second moments; `orientation` is in degrees from x towards y.

    >>> centres, columns = measure_objects(np.array([[0, 1, 1], [0, 1, 1]], np.int32), (2, 2))
    >>> centres.tolist(), columns["area"].tolist()
    ([[0.5, 1.5]], [16.0])
    """
    ndim, volume = labels.ndim, as_volume(np.require(labels, np.int32, ["C", "W"]))
    inside = np.flatnonzero(volume != 0)
    owners = volume.reshape(-1)[inside].astype(np.intp)
    count = int(owners.max(initial=0))
    steps = np.array((1.0,) * (3 - ndim) + tuple(spacing))
    sums, first = np.zeros((count + 1, 4, 4)), np.zeros((count + 1, 3), np.int64)
    boundary = np.zeros(count + 1)
    _sum_moments(volume, first, sums)
    _sum_boundary(volume, inside, steps, 3 - ndim, boundary)
    sizes = sums[1:, 3, 3]
    moments = sums[1:, 3 - ndim :, 3 - ndim :] / sizes[:, None, None]
    means = moments[:, -1, :-1]
    # A pixel is a small square, not a point, which adds 1/12 to the variances.
    spread = moments[:, :-1, :-1] - means[:, :, None] * means[:, None, :] + np.eye(ndim) / 12
    spread *= np.outer(spacing, spacing)
    axes = 2 * np.sqrt((ndim + 2) * np.linalg.eigvalsh(spread))
    extent = sizes * math.prod(spacing)
    if ndim == 2:
        columns = {"area": extent, "diameter": 2 * np.sqrt(extent / np.pi), "perimeter": boundary[1:]}
        columns["solidity"] = sizes / _hull_sizes(owners, inside, labels.shape[1], count)
        angle = np.arctan2(2 * spread[:, 0, 1], spread[:, 1, 1] - spread[:, 0, 0]) / 2
        columns["orientation"] = np.degrees(angle)
    else:
        diameter = np.cbrt(6 * extent / np.pi)
        columns = {"volume": extent, "diameter": diameter, "surface_area": boundary[1:]}
        columns["sphericity"] = np.minimum(np.pi * diameter**2 / boundary[1:], 1)
    columns["eccentricity"] = np.sqrt(1 - (axes[:, 0] / axes[:, -1]) ** 2)
    columns["major_axis"], columns["minor_axis"] = axes[:, -1], axes[:, 0]
    for index, name in enumerate(channels if pixels is not None else ()):
        assert pixels is not None
        column = f"mean_{name}" if f"mean_{name}" not in columns else f"mean_{name}_{index}"
        columns[column] = np.bincount(owners, pixels[index].reshape(-1)[inside], count + 1)[1:] / sizes
    return first[1:, 3 - ndim :] + means, columns


def _hull_sizes(owners: NDArray, inside: NDArray, width: int, count: int) -> NDArray:
    """The number of pixels in each object's convex hull."""
    is_end = np.ones(len(owners), bool)
    is_end[1:-1] = (owners[:-2] != owners[2:]) | (owners[1:-1] != owners[2:]) | (inside[2:] - inside[:-2] > 2)
    is_end |= (inside + 1) % width < 2
    owners, inside = owners[is_end], inside[is_end]
    rows, columns = np.divmod(inside[np.argsort(owners, kind="stable")], width)
    sizes = np.zeros(count)
    stops = np.cumsum(np.bincount(owners, minlength=count + 1))
    _count_hull_pixels(rows, columns, stops, np.empty_like(rows), sizes)
    return sizes


@njit(cache=True, nogil=True)
def _sum_moments(labels: Labels, first: NDArray, sums: NDArray) -> None:
    """Sum the products of (z, y, x, 1), measured from each object's first pixel to keep precision."""
    for z in range(labels.shape[0]):
        for y in range(labels.shape[1]):
            start = 0
            for x in range(labels.shape[2]):
                label = labels[z, y, x]
                if x + 1 < labels.shape[2] and labels[z, y, x + 1] == label:
                    continue
                if label:
                    if sums[label, 3, 3] == 0:
                        first[label, 0], first[label, 1], first[label, 2] = z, y, start
                    run, middle = x + 1 - start, (start + x) / 2 - first[label, 2]
                    place = (float(z - first[label, 0]), float(y - first[label, 1]), middle, 1.0)
                    for row in range(4):
                        for column in range(4):
                            sums[label, row, column] += run * place[row] * place[column]
                    sums[label, 2, 2] += run * (run * run - 1) / 12
                start = x + 1


@njit(cache=True, nogil=True)
def _sum_boundary(labels: Labels, inside: NDArray, steps: NDArray, first_axis: int, totals: NDArray) -> None:
    """Sum the exposed pixel faces, each foreshortened by the local slope, so that staircases do not count."""
    _, height, width = labels.shape
    flat, strides, voxel = labels.reshape(-1), (height * width, width, 1), steps[0] * steps[1] * steps[2]
    for pixel in inside:
        label, row = flat[pixel], pixel // width
        position = (row // height, row % height, pixel - row * width)
        for axis in range(first_axis, 3):
            for side in (-1, 1):
                at, size, stride = position[axis], labels.shape[axis], side * strides[axis]
                if 0 <= at + side < size and flat[pixel + stride] == label:
                    continue
                tilt = 1.0
                for across in range(first_axis, 3):
                    if across == axis:
                        continue
                    # The boundary's height in the columns on either side gives its slope.
                    # Among flat voxels, both looks go further along the finer axis.
                    rise, ratio = 0, steps[axis] / steps[across]
                    lag, reach = max(1, int(ratio + 0.5)), 3 * max(1, int(1 / ratio + 0.5))
                    for way in (-1, 1):
                        if 0 <= position[across] + way * lag < labels.shape[across]:
                            beside = pixel + way * lag * strides[across]
                            for up in range(1 - reach, reach + 1):
                                if 0 <= at + up * side < size:
                                    rise += way * (flat[beside + up * stride] == label)
                    tilt += (rise * ratio / (2 * lag)) ** 2
                totals[label] += voxel / steps[axis] / math.sqrt(tilt)


@njit(cache=True, nogil=True)
def _count_hull_pixels(y: NDArray, x: NDArray, stops: NDArray, chain: NDArray, sizes: NDArray) -> None:
    """Andrew's monotone chain on the sorted pixels, then Pick's theorem."""
    for label in range(len(sizes)):
        twice_area = on_edges = 0
        for way in (1, -1):
            length = 0
            for step in range(stops[label + 1] - stops[label]):
                new = stops[label] + step if way == 1 else stops[label + 1] - 1 - step
                while length > 1:
                    a, b = chain[length - 2], chain[length - 1]
                    if (y[b] - y[a]) * (x[new] - x[a]) > (x[b] - x[a]) * (y[new] - y[a]):
                        break
                    length -= 1
                chain[length] = new
                length += 1
            for corner in range(1, length):
                a, b = chain[corner - 1], chain[corner]
                twice_area += y[a] * x[b] - y[b] * x[a]
                on_edges += math.gcd(abs(y[b] - y[a]), abs(x[b] - x[a]))
        sizes[label] = (abs(twice_area) + on_edges) / 2 + 1
