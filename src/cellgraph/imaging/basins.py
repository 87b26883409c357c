"""A watershed that needs no markers, and other operations on labelled regions, in 2D and 3D."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.imaging.filters import Floats, as_floats, as_volume, enlarge

type Labels = NDArray[np.int32]


def flood(height: NDArray, mask: NDArray, *, neck: float, depth: float = 0, smallest: float = 0) -> Labels:
    """Split a mask into one region for each clear peak of `height`, numbered from 1.

    Two touching regions stay apart only if the pass between them is lower than `neck` times the lower
    peak and more than `depth` below it, and both have at least `smallest` pixels.

    >>> height = np.array([[1, 5, 4.5, 5, 1, 4, 0, 2]])
    >>> flood(height, height > 0, neck=0.8).tolist()
    [[1, 1, 1, 1, 1, 2, 0, 3]]
    """
    heights, shape = as_floats(height).reshape(-1), as_volume(mask).shape
    pixels = np.flatnonzero(mask)
    inside = np.array(mask, bool, order="C").reshape(-1)
    labels = np.zeros(mask.size, np.int32)
    tops = np.empty(len(pixels) + 1, np.float32)
    count = _climb(heights, inside, pixels, shape, labels, np.empty_like(pixels), tops)
    pairs, passes = np.empty((mask.ndim * len(pixels), 2), np.int32), np.empty(mask.ndim * len(pixels), "f4")
    found = _find_passes(heights, labels, pixels, shape, pairs, passes)
    order = np.argsort(-passes[:found], kind="stable")
    basins = labels[pixels]
    sizes, roots = np.bincount(basins, minlength=count + 1), np.arange(count + 1)
    _merge(pairs[order], passes[order], tops, sizes, float(neck), float(depth), float(smallest), roots)
    numbers = np.cumsum(roots == np.arange(count + 1)) - 1
    labels[pixels] = numbers[roots][basins]
    return labels.reshape(mask.shape)


def components(mask: NDArray) -> Labels:
    """The connected pieces of a mask, numbered from 1. Pixels that meet only at a corner are apart."""
    from scipy import ndimage

    return ndimage.label(mask)[0]


def drop_specks(mask: NDArray, smallest: float) -> NDArray[np.bool_]:
    """The mask without its pieces of fewer than `smallest` pixels."""
    pieces = components(mask)
    keep = np.bincount(pieces.ravel()) >= smallest
    keep[0] = False
    return keep.take(pieces)


def fill_holes(mask: NDArray, largest: float) -> NDArray[np.bool_]:
    """The mask with its holes of fewer than `largest` pixels filled."""
    return ~drop_specks(~mask, largest)


def label_sums(labels: Labels, values: NDArray | None = None) -> NDArray:
    """The sum of `values`, or the number of pixels, in each region. Entry 0, the background, is 0."""
    pixels = np.flatnonzero(labels != 0)
    weights = None if values is None else values.reshape(-1)[pixels]
    return np.bincount(labels.reshape(-1)[pixels], weights, minlength=1)


def keep_labels(labels: Labels, keep: NDArray) -> Labels:
    """Only the regions whose entry in `keep` is true, numbered from 1 again. Entry 0 is ignored."""
    numbers = np.zeros(len(keep), np.int32)
    numbers[1:][keep[1:]] = np.arange(1, np.count_nonzero(keep[1:]) + 1)
    return numbers.take(labels)


def enlarge_labels(labels: Labels, margin: Floats, factors: Sequence[int], shape: Sequence[int]) -> Labels:
    """Labels found on a shrunk image, at full size, with smooth outlines where `margin` crosses zero."""
    if max(factors) == 1:
        return labels
    tiny = np.float32(1e-20)
    signed = np.where(labels > 0, np.maximum(margin, tiny), np.where(margin > 0, -margin, margin))
    inside = enlarge(signed, factors, shape) > 0
    result = np.zeros(shape, np.int32)
    steps = (1,) * (3 - labels.ndim) + tuple(int(factor) for factor in factors)
    _nearest_label(as_volume(labels), as_volume(inside), steps, as_volume(result))
    return result


@njit(cache=True, nogil=True)
def _climb(
    height: Floats,
    inside: NDArray,
    pixels: NDArray,
    shape: tuple[int, int, int],
    labels: Labels,
    path: NDArray,
    tops: Floats,
) -> int:
    """Give each pixel the number of the peak that the steepest way up leads to."""
    count, strides = 0, (shape[1] * shape[2], shape[2], 1)
    for pixel in pixels:
        length = 0
        while labels[pixel] == 0:
            path[length] = best = pixel
            length += 1
            row = pixel // shape[2]
            position = (row // shape[1], row % shape[1], pixel - row * shape[2])
            for axis in range(3):
                for side in (-1, 1):
                    other = pixel + side * strides[axis]
                    if 0 <= position[axis] + side < shape[axis] and inside[other]:
                        rise = height[other] - height[best]
                        if rise > 0 or (rise == 0 and other < best):
                            best = other
            if best == pixel:
                count += 1
                labels[pixel], tops[count] = count, height[pixel]
            pixel = best
        for step in range(length):
            labels[path[step]] = labels[pixel]
    return count


@njit(cache=True, nogil=True)
def _find_passes(
    height: Floats,
    labels: Labels,
    pixels: NDArray,
    shape: tuple[int, int, int],
    pairs: Labels,
    passes: Floats,
) -> int:
    count, strides = 0, (shape[1] * shape[2], shape[2], 1)
    for pixel in pixels:
        for axis in range(3):
            other = pixel + strides[axis]
            if other >= len(labels) or labels[other] == 0 or labels[other] == labels[pixel]:
                continue
            if (pixel // strides[axis]) % shape[axis] < shape[axis] - 1:
                pairs[count, 0], pairs[count, 1] = labels[pixel], labels[other]
                passes[count] = min(height[pixel], height[other])
                count += 1
    return count


@njit(cache=True, nogil=True)
def _merge(
    pairs: Labels,
    passes: Floats,
    tops: Floats,
    sizes: NDArray,
    neck: float,
    depth: float,
    smallest: float,
    roots: NDArray,
) -> None:
    """Join regions across their passes, the highest first: shallow ones in one round, then small ones."""
    for by_size in (False, True):
        for edge in range(len(passes)):
            high, low = np.int64(pairs[edge, 0]), np.int64(pairs[edge, 1])
            while roots[high] != high:
                roots[high] = roots[roots[high]]
                high = roots[high]
            while roots[low] != low:
                roots[low] = roots[roots[low]]
                low = roots[low]
            if tops[low] > tops[high]:
                high, low = low, high
            shallow = passes[edge] >= min(neck * tops[low], tops[low] - depth)
            if high != low and (min(sizes[low], sizes[high]) < smallest if by_size else shallow):
                roots[low] = high
                sizes[high] += sizes[low]
    for region in range(len(roots)):
        while roots[region] != roots[roots[region]]:
            roots[region] = roots[roots[region]]


@njit(cache=True, nogil=True)
def _nearest_label(labels: Labels, inside: NDArray, factors: tuple[int, int, int], result: Labels) -> None:
    for z in range(inside.shape[0]):
        for y in range(inside.shape[1]):
            for x in range(inside.shape[2]):
                if not inside[z, y, x]:
                    continue
                k, j, i = z // factors[0], y // factors[1], x // factors[2]
                # A pixel beyond its region's blocks takes the label of a block on its own side.
                k2 = min(max((2 * z + 1 + factors[0]) // (2 * factors[0]) * 2 - 1 - k, 0), len(labels) - 1)
                j2 = min(
                    max((2 * y + 1 + factors[1]) // (2 * factors[1]) * 2 - 1 - j, 0), labels.shape[1] - 1
                )
                i2 = min(
                    max((2 * x + 1 + factors[2]) // (2 * factors[2]) * 2 - 1 - i, 0), labels.shape[2] - 1
                )
                for corner in range(8):
                    label = labels[k2 if corner & 4 else k, j2 if corner & 2 else j, i2 if corner & 1 else i]
                    if label:
                        result[z, y, x] = label
                        break
