"""Resampling on a grid that is anchored to the whole image, so that its tiles agree where they overlap."""

import math

import numpy as np

from ..filters import Taps, mix


def first_sample(origin: int, zoom: float) -> int:
    """The index, in the resampled whole image, of a tile's first pixel."""
    return round(origin * zoom)


def resample(planes: np.ndarray, zoom: float, origin: tuple[int, int] = (0, 0)) -> np.ndarray:
    """(C, Y, X) float32 planes at `zoom` times their size, smoothed as far as shrinking needs."""
    if zoom != 1:
        for axis, start in enumerate(origin, start=1):
            planes = mix(planes, axis, _taps(planes.shape[axis], zoom, start))
    return planes


def _taps(size: int, zoom: float, origin: int) -> Taps:
    first = first_sample(origin, zoom)
    samples = np.arange(first, max(first_sample(origin + size, zoom), first + 1))
    centres = (samples[:, None] + 0.5) / zoom - 0.5 - origin
    reach = max(1.0, 0.75 / zoom)
    index = np.floor(centres - reach) + 1 + np.arange(math.ceil(2 * reach))
    weights = np.maximum(1 - np.abs(index - centres) / reach, 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.clip(index, 0, size - 1).astype(np.uint32), weights.astype(np.float32)
