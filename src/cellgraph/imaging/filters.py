"""Fast float32 filters for 2D and 3D arrays. Sizes are in pixels, one for each axis or one for all."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float32]
type Taps = tuple[NDArray[np.uint32], Floats]
"""For each output position along an axis, the input positions that it mixes and their weights."""


def as_volume(array: NDArray) -> NDArray:
    """A plane as a stack of one slice, so that one kernel serves 2D and 3D."""
    return array.reshape((1,) * (3 - array.ndim) + array.shape)


def as_floats(array: ArrayLike) -> Floats:
    floats = np.ascontiguousarray(array, np.float32)
    # numba would compile every kernel again for a read-only array.
    return floats if floats.flags.writeable else floats.copy()


def per_axis(values: ArrayLike, ndim: int) -> list:
    listed = np.asarray(values).tolist()
    return listed if isinstance(listed, list) else [listed] * ndim


def smooth(array: NDArray, sigma: ArrayLike) -> Floats:
    """Gaussian blur, cut off at three sigmas, with the edge pixels repeated outwards."""
    result = as_floats(array)
    for axis, width in enumerate(per_axis(sigma, array.ndim)):
        if width < 0.25:
            continue
        source, result = result, np.zeros(array.shape, np.float32)
        if axis < array.ndim - 1:
            lines = (math.prod(array.shape[:axis]), array.shape[axis], -1)
            _blur_rows(source.reshape(lines), _gaussian(width), result.reshape(lines))
        else:
            rows = (-1, array.shape[-1])
            _blur_columns(source.reshape(rows), _gaussian(width), result.reshape(rows))
    return result


def shrink(array: NDArray, factors: ArrayLike) -> Floats:
    """The means of blocks of whole pixels. Blocks at the far edges may be smaller.

    >>> shrink(np.array([[0, 2, 7], [4, 6, 9]]), 2).tolist()
    [[3.0, 8.0]]
    """
    result = as_floats(array)
    for axis, factor in enumerate(per_axis(factors, array.ndim)):
        if factor > 1:
            result = mix(result, axis, _block_taps(array.shape[axis], factor))
    return result


def enlarge(array: NDArray, factors: ArrayLike, shape: Sequence[int]) -> Floats:
    """Undo `shrink` by linear interpolation between the blocks' centres."""
    result = as_floats(array)
    for axis, factor in reversed(list(enumerate(per_axis(factors, array.ndim)))):
        if factor > 1:
            result = mix(result, axis, _linear_taps(array.shape[axis], factor, shape[axis]))
    return result


def block_size(length: float, spacing: Sequence[float]) -> tuple[int, ...]:
    """The whole pixels that fit in a length along each axis, and at least one."""
    return tuple(max(1, int(length / step + 1e-6)) for step in spacing)


def background(array: NDArray, width: ArrayLike, blocks: Sequence[int]) -> Floats:
    """What is left when all bright objects narrower than `width` are cut off, found on block means."""
    from scipy import ndimage

    half = np.rint(np.divide(width, blocks) / 2).astype(int)
    # Padding lets the opening follow a slope right up to the image's edge.
    padded = np.pad(shrink(array, blocks), [(size, size) for size in half], mode="edge")
    opened = ndimage.grey_opening(padded, size=tuple(2 * half + 1), mode="nearest")
    inner = tuple(slice(size, total - size) for size, total in zip(half, opened.shape, strict=True))
    return enlarge(smooth(opened[inner], half / 3), blocks, array.shape)


def distance_inside(mask: NDArray, spacing: Sequence[float] | NDArray, limit: float) -> Floats:
    """Each pixel's exact distance to the nearest one outside the mask, up to `limit`.

    The image's edge is no boundary. Time grows with the distances, so keep `limit` near what is needed.
    """
    squared = np.multiply(mask, np.float32(limit**2), dtype=np.float32, order="C")
    for axis, step in enumerate(spacing):
        lines = squared.reshape(math.prod(mask.shape[:axis]), mask.shape[axis], -1)
        squared = squared.copy()
        _nearest_along(lines.reshape(-1), lines.shape, np.float32(step), squared.reshape(-1))
    return np.sqrt(squared, out=squared)


@lru_cache(maxsize=128)
def _gaussian(sigma: float) -> Floats:
    reach = int(3 * sigma + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return (weights / weights.sum()).astype(np.float32)


@lru_cache(maxsize=128)
def _block_taps(size: int, factor: int) -> Taps:
    index = np.arange(0, size, factor)[:, None] + np.arange(min(factor, size))
    inside = index < size
    weights = inside / inside.sum(axis=1, keepdims=True)
    return np.minimum(index, size - 1).astype(np.uint32), weights.astype(np.float32)


@lru_cache(maxsize=128)
def _linear_taps(size: int, factor: int, new_size: int) -> Taps:
    before, rest = np.divmod(2 * np.arange(new_size) + 1 - factor, 2 * factor)
    index = np.clip(np.column_stack([before, before + 1]), 0, size - 1)
    weights = np.column_stack([2 * factor - rest, rest]) / (2 * factor)
    return index.astype(np.uint32), weights.astype(np.float32)


def mix(array: Floats, axis: int, taps: Taps) -> Floats:
    """Resample or filter one axis."""
    before, after = array.shape[:axis], array.shape[axis + 1 :]
    result = np.zeros((*before, len(taps[0]), *after), np.float32)
    outer, inner = math.prod(before), math.prod(after)
    if inner == 1:
        _mix_columns(array.reshape(outer, -1), *taps, result.reshape(outer, -1))
    else:
        _mix_rows(array.reshape(outer, -1, inner), *taps, result.reshape(outer, -1, inner))
    return result


@njit(cache=True, nogil=True)
def _mix_rows(source: Floats, index: NDArray, weights: Floats, result: Floats) -> None:
    for plane in range(len(source)):
        for row in range(len(index)):
            target = result[plane, row]
            for tap in range(index.shape[1]):
                weight, values = weights[row, tap], source[plane, index[row, tap]]
                for column in range(len(target)):
                    target[column] += weight * values[column]


@njit(cache=True, nogil=True)
def _mix_columns(source: Floats, index: NDArray, weights: Floats, result: Floats) -> None:
    for row in range(len(source)):
        for tap in range(index.shape[1]):
            for column in range(len(index)):
                result[row, column] += weights[column, tap] * source[row, index[column, tap]]


@njit(cache=True, nogil=True)
def _blur_rows(source: Floats, weights: Floats, result: Floats) -> None:
    size, reach = source.shape[1], len(weights) // 2
    for plane in range(len(source)):
        for row in range(size):
            target = result[plane, row]
            for tap in range(len(weights)):
                weight, values = weights[tap], source[plane, min(max(row + tap - reach, 0), size - 1)]
                for column in range(len(target)):
                    target[column] += weight * values[column]


@njit(cache=True, nogil=True)
def _blur_columns(source: Floats, weights: Floats, result: Floats) -> None:
    size, reach = source.shape[1], len(weights) // 2
    padded = np.empty(size + 2 * reach, np.float32)
    for row in range(len(source)):
        for column in range(reach):
            padded[column], padded[size + reach + column] = source[row, 0], source[row, size - 1]
        middle, target = padded[reach:], result[row]
        for column in range(size):
            middle[column] = source[row, column]
        for tap in range(len(weights)):
            weight, values = weights[tap], padded[tap:]
            for column in range(size):
                target[column] += weight * values[column]


@njit(cache=True, nogil=True)
def _nearest_along(squared: Floats, shape: tuple[int, int, int], step: float, result: Floats) -> None:
    outer, size, inner = shape
    for line in range(outer * size):
        position = line % size
        for pixel in range(line * inner, (line + 1) * inner):
            best, offset = squared[pixel], 1
            while offset < size and (offset * step) ** 2 < best:
                cost = np.float32((offset * step) ** 2)
                if offset <= position:
                    best = min(best, squared[pixel - offset * inner] + cost)
                if position + offset < size:
                    best = min(best, squared[pixel + offset * inner] + cost)
                offset += 1
            result[pixel] = best
