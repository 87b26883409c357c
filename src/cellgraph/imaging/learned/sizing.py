"""How large an image's nuclei are.

The size network knows diameters of 4.5 to 36 pixels. It is shown a few windows of the image at full size,
at half, at a quarter and so on, and the places where it sees a nucleus vote.
"""

from pathlib import Path

import numpy as np

from ..filters import shrink
from . import network
from .contract import BLOCK, SIZES, SIZES_PER_OCTAVE
from .intensity import Levels, encode, intensity_levels, to_planes

WINDOW = 8 * BLOCK
# Windows per halving: this share of the image's area, within these counts.
_SHARE, _FEWEST, _MOST = 0.1, 2, 12
_HALVINGS = 5
# Votes are by area, and this makes them by number: from afar a gland looks like a nucleus, but glands are fewer.
_FINER = 4.0
# A place's confidence that it shows a nucleus, which at least one must reach.
_SURE = 0.5
# In microns. Nuclei outside this range are so rare that votes for them are taken for mistakes.
_USUAL_DIAMETERS = (3.5, 25.0)


def estimate_diameter(
    pixels: np.ndarray,
    *,
    brightfield: bool,
    pixel_size: float | None = None,
    levels: Levels | None = None,
    weights: Path = network.SIZE_WEIGHTS,
) -> float | None:
    """The typical nucleus's diameter in pixels, or None if a (Y, X) or (Y, X, 3) image shows no nuclei.

    `pixel_size` is in microns. For a piece of a larger image, give that image's `levels`.
    """
    planes = to_planes(
        pixels, levels or intensity_levels([pixels], brightfield=brightfield), brightfield=brightfield
    )
    count = int(np.clip(_SHARE * planes[0].size / WINDOW**2, _FEWEST, _MOST))
    votes, views = np.zeros((2, len(SIZES) + _HALVINGS * SIZES_PER_OCTAVE))
    surest = 0.0
    for halving in range(_HALVINGS + 1):
        batch = np.stack(
            [network.pad_to_blocks(encode(window, brightfield)) for window in _windows(planes, count)]
        )
        chances = network.run(weights, batch)[:, :-1]
        confidence = chances.sum(axis=1, keepdims=True)
        surest = max(surest, float(confidence.max()))
        seen = slice(halving * SIZES_PER_OCTAVE, halving * SIZES_PER_OCTAVE + len(SIZES))
        votes[seen] += (chances * confidence**2).mean(axis=(0, 2, 3))
        views[seen] += 1
        if min(planes.shape[1:]) < 3 * BLOCK:
            break
        planes = shrink(planes, (1, 2, 2))
    if surest < _SURE:
        return None
    return _winner(votes / np.maximum(views, 2), pixel_size)


def _windows(planes: np.ndarray, count: int) -> list[np.ndarray]:
    """Up to `count` windows: the one with most contrast, and others spread over the ranks that have some."""
    _, height, width = planes.shape
    tops, lefts = (
        np.linspace(0, max(size - WINDOW, 0), -(-size // WINDOW)).astype(int) for size in (height, width)
    )
    windows = [planes[:, top : top + WINDOW, left : left + WINDOW] for top in tops for left in lefts]
    if len(windows) > count:
        contrast = np.array([window[0, ::3, ::3].std() for window in windows])
        busy = max(count, int(np.count_nonzero(contrast > 0.3 * contrast.max())))
        ranked = np.argsort(-contrast, kind="stable")
        windows = [
            windows[index]
            for index in ranked[np.arange(count) * busy // (count + 1) if busy > count else slice(count)]
        ]
    return [np.ascontiguousarray(window) for window in windows]


def _winner(votes: np.ndarray, pixel_size: float | None) -> float:
    """The mean of the votes round the most popular diameter, on a scale of octaves."""
    octaves = np.log2(SIZES[0]) + np.arange(len(votes)) / SIZES_PER_OCTAVE
    if pixel_size:
        microns = octaves + np.log2(pixel_size)
        votes = votes * np.exp(-8 * (microns - np.clip(microns, *np.log2(_USUAL_DIAMETERS))).clip(-1, 1) ** 2)
    centre = octaves[np.convolve(votes / _FINER**octaves, [1, 2, 3, 2, 1], mode="same").argmax()]
    for _ in range(2):
        centre = np.average(octaves, weights=votes * np.exp(-2 * (octaves - centre) ** 2))
    return float(2**centre)
