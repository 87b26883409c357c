"""Microscope pixels as small colour pictures."""

import io
import itertools
import math
from dataclasses import dataclass

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from cellgraph.core.image import Image

# Green and magenta come first: the pair stays apart for colour-blind readers.
CHANNEL_COLOURS = np.array(
    [[0.2, 1, 0.45], [1, 0.25, 1], [0.2, 0.55, 1], [1, 0.8, 0.1], [1, 0.3, 0.2], [0.2, 1, 1]], np.float32
)
BLOCK_SIDE = 2048
MOST_PLANES = 16


@dataclass(frozen=True)
class Backdrop:
    """An image reduced for display. `extent` is its left, right, bottom and top edge in the working unit."""

    rgb: NDArray[np.uint8]
    extent: tuple[float, float, float, float]

    @property
    def light(self) -> bool:
        """Whether marks on it need to be dark."""
        return bool(self.rgb[::8, ::8].mean() > 120)


def encode_picture(rgb: NDArray, *, quality: int = 80, lossless: bool = False) -> bytes:
    """An (y, x, 3) or (y, x) array, 8-bit or from 0 to 1, as a JPEG file; as a PNG file if `lossless`."""
    if rgb.dtype != np.uint8:
        rgb = (np.clip(np.nan_to_num(rgb), 0, 1) * 255).round().astype(np.uint8)
    buffer = io.BytesIO()
    PIL.Image.fromarray(rgb).save(buffer, "PNG" if lossless else "JPEG", quality=quality)
    return buffer.getvalue()


def to_rgb(pixels: NDArray) -> NDArray[np.uint8]:
    """(channel, y, x) fluorescence as (y, x, 3), each channel stretched and coloured; a lone one grey."""
    colours = np.ones((1, 3), np.float32) if len(pixels) == 1 else CHANNEL_COLOURS[: len(pixels)]
    stretched = np.stack([_stretch(plane) for plane in pixels[: len(colours)]], axis=-1)
    return np.minimum(stretched @ (255 * colours), 255).astype(np.uint8)


def backdrop(image: Image, longest: int = 1600) -> Backdrop:
    """The whole image, at most `longest` pixels a side. A stack shows its brightest value along z."""
    reduced = _reduced(image, longest)
    if image.rgb and reduced.dtype != np.uint8:
        finite = np.nan_to_num(reduced, posinf=0, neginf=0).clip(0)
        reduced = (finite * (255 / max(float(finite.max()), 1e-12))).astype(np.uint8)
    rgb = np.stack(list(reduced), axis=-1) if image.rgb else to_rgb(reduced)
    height, width = image.shape[-2:]
    step_y, step_x = (image.pixel_size[axis] if image.pixel_size else 1.0 for axis in "yx")
    return Backdrop(rgb, (-step_x / 2, (width - 0.5) * step_x, (height - 0.5) * step_y, -step_y / 2))


def _stretch(plane: NDArray) -> NDArray:
    plane = np.nan_to_num(plane.astype(np.float32), posinf=0, neginf=0)
    sample = plane.ravel()[:: max(1, plane.size // 50_000) | 1]
    low, high = np.percentile(sample, [1, 99.8]).astype(np.float32)
    high = high if high > low else plane.max()
    return np.clip((plane - low) / (high - low), 0, 1) if high > low else np.zeros_like(plane)


def _reduced(image: Image, longest: int) -> NDArray:
    """Block means of the smallest level that is large enough, read piece by piece."""
    large_enough = [level for level, shape in enumerate(image.levels) if max(shape[-2:]) >= longest]
    level = max(large_enough, default=0)
    *depth, height, width = image.levels[level]
    factor = math.ceil(max(height, width) / longest)
    channels = range(min(len(image.channels), len(CHANNEL_COLOURS)))
    dtype = np.uint8 if image.rgb and image.dtype == np.uint8 else np.float32
    reduced = np.empty((len(channels), math.ceil(height / factor), math.ceil(width / factor)), dtype)
    planes: list[tuple[slice, ...]] = [()]
    if depth:
        planes = [(slice(z, z + 1),) for z in range(0, depth[0], math.ceil(depth[0] / MOST_PLANES))]
    side = factor * math.ceil(BLOCK_SIDE / factor)
    for top, left in itertools.product(range(0, height, side), range(0, width, side)):
        window = (slice(top, top + side), slice(left, left + side))
        parts = [image.read((*plane, *window), level=level, channels=channels) for plane in planes]
        block = np.concatenate(parts, axis=1).max(axis=1) if depth else parts[0]
        for channel, plane in enumerate(block.astype(dtype, copy=False)):
            small = plane if factor == 1 else np.asarray(PIL.Image.fromarray(plane).reduce(factor))
            row, column = top // factor, left // factor
            reduced[channel, row : row + small.shape[0], column : column + small.shape[1]] = small
    return reduced
