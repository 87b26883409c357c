"""Reading an image in parts: representative fields, reduced copies, and the level that suits the nuclei."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import Image, Region
from cellgraph.imaging.filters import Floats, shrink
from cellgraph.imaging.thresholds import noise_level, quantiles

# Limits in pixels, by number of dimensions.
LARGE = {2: 6000**2, 3: 2**27}
ONE_FIELD = {2: 2048**2, 3: 2**24}
FIELD_SHAPE = {2: (512, 512), 3: (48, 256, 256)}
MOST_FIELDS = {2: 16, 3: 5}
MOST_BYTES_LOADED = 2**29
NUCLEUS_PIXELS = 11.5
"""A level suits the nuclei when they are at least this wide in it."""


def is_large(image: Image) -> bool:
    """Whether an image is only ever read in parts, with coarse masks and, unless asked for, no labels."""
    return math.prod(image.shape) > LARGE[image.ndim]


def loaded(image: Image) -> Image:
    """The image held in memory if it is small, so that its file is decoded once."""
    if (
        is_large(image)
        or math.prod(image.shape) * len(image.channels) * image.dtype.itemsize > MOST_BYTES_LOADED
    ):
        return image
    held = Image.from_array(image.read(), axes="C" + "ZYX"[-image.ndim :])
    return replace(image, levels=held.levels, reader=held.reader)


def read_finite(image: Image, region: Region | None, level: int, channels: Sequence[int] | None) -> NDArray:
    """Pixels in which NaN and infinity, as left by registration, have the lowest value there is."""
    pixels = image.read(region, level=level, channels=channels)
    if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
        lowest = [plane[ok].min() if ok.any() else 0 for plane, ok in zip(pixels, finite, strict=True)]
        return np.where(finite, pixels, np.array(lowest, pixels.dtype).reshape(-1, *[1] * image.ndim))
    return pixels


def level_scale(image: Image, level: int) -> NDArray:
    """How many full-size pixels one of this level spans, along each axis."""
    return np.divide(image.shape, image.levels[level])


def coarsest_level(image: Image, widest_pixel: float) -> int:
    """The smallest level whose pixels are no wider than this, in the working unit."""
    widths = [level_scale(image, level)[-1] * image.spacing[-1] for level in range(len(image.levels))]
    return max((level for level, width in enumerate(widths) if width <= widest_pixel), default=0)


def blocks(shape: Sequence[int], size: Sequence[int]) -> Iterator[Region]:
    """The regions of a grid that covers a shape, row by row."""
    cuts = [
        [slice(start, min(start + step, total)) for start in range(0, total, step)]
        for total, step in zip(shape, size, strict=True)
    ]
    return itertools.product(*cuts)


def covering(region: Region, shape: Sequence[int], other: Sequence[int]) -> Region:
    """The part of an array of shape `other` that covers a region of one of `shape`."""
    return tuple(
        slice(part.start * new // old, -(-part.stop * new // old))
        for part, old, new in zip(region, shape, other, strict=True)
    )


def read_shrunk(image: Image, channel: int, level: int, factors: Sequence[int]) -> Floats:
    """One channel's block means, read piece by piece."""
    shape = image.levels[level]
    result = np.empty([-(-size // factor) for size, factor in zip(shape, factors, strict=True)], np.float32)
    piece = (2048, 2048) if image.ndim == 2 else (32, 512, 512)
    for part in blocks(result.shape, [max(1, size // f) for size, f in zip(piece, factors, strict=True)]):
        region = tuple(slice(p.start * f, p.stop * f) for p, f in zip(part, factors, strict=True))
        result[part] = shrink(read_finite(image, region, level, [channel])[0], factors)
    return result


def sample_fields(image: Image, level: int, channels: Sequence[int]) -> list[NDArray]:
    """The whole of a small image, or fields of a larger one that are spread over its content."""
    shape = image.levels[level]
    if math.prod(shape) <= ONE_FIELD[image.ndim]:
        return [read_finite(image, None, level, channels)]
    regions = list(blocks(shape, FIELD_SHAPE[image.ndim]))
    regions = [regions[index] for index in np.random.default_rng(0).permutation(len(regions))]
    if len(image.levels) > level + 1 and math.prod(image.levels[-1]) <= ONE_FIELD[image.ndim]:
        overview = read_finite(image, None, len(image.levels) - 1, channels[:3])
        spans = [max(np.ptp(c[covering(r, shape, c.shape)].astype(float)) for c in overview) for r in regions]
        low = 0.2 * quantiles(np.array(spans), 0.99)
        regions = [regions[index] for index in np.argsort(np.less(spans, low), kind="stable")]
    fields = []
    for region in regions:
        if has_content(field := read_finite(image, region, level, channels), faintest=0.1 * image.rgb):
            fields.append(field)
        if len(fields) == MOST_FIELDS[image.ndim]:
            break
    return fields or [field]


def has_content(pixels: NDArray, faintest: float = 0) -> bool:
    """Whether any channel has detail beyond noise and shading, and beyond `faintest` of its brightness."""
    for channel in pixels:
        coarse = shrink(channel, (1,) * (channel.ndim - 2) + (4, 4))
        detail = np.abs(coarse[..., 4:] - 2 * coarse[..., 2:-2] + coarse[..., :-4]).max(initial=0)
        if detail > max(4.5 * noise_level(channel), faintest * coarse.max()):
            return True
    return False
