"""Read an image at scattered places, a block at a time, so that a slide is never loaded whole."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cellgraph.core.errors import InputError
from cellgraph.core.image import Image

_BLOCK = {2: (1024, 1024), 3: (32, 512, 512)}


def require_image(image: Image | None, ndim: int, rule: str) -> Image:
    if not isinstance(image, Image):
        raise InputError(f"The {rule} rule reads the image, so it cannot be used on a table of cells.")
    if image.ndim != ndim:
        raise InputError(f"The cells are {ndim}D, but the image {image.name} is {image.ndim}D.")
    return image


def pixels_at(image: Image, points: NDArray, channels: Sequence[int] | None = None) -> NDArray[np.float64]:
    """The (n, channels) values of the pixels nearest to (n, ndim) points; NaN outside the image."""
    channels = range(len(image.channels)) if channels is None else channels
    values = np.full((len(points), len(channels)), np.nan)
    places = np.floor(points[:, ::-1] / image.spacing + 0.5).astype(np.int64)
    inside = np.flatnonzero(((places >= 0) & (places < image.shape)).all(axis=1))
    blocks = np.ravel_multi_index(tuple((places[inside] // _BLOCK[image.ndim]).T), image.shape)
    by_block = np.argsort(blocks, kind="stable")
    for rows in np.split(inside[by_block], np.flatnonzero(np.diff(blocks[by_block])) + 1):
        if len(rows):
            some = places[rows].T
            first = some.min(axis=1)
            region = tuple(map(slice, first, some.max(axis=1) + 1, strict=True))
            values[rows] = image.read(region, channels=channels)[(slice(None), *(some - first[:, None]))].T
    return values


def unit_colours(values: NDArray, image: Image) -> NDArray:
    """Red, green and blue scaled to lie from 0 to 1."""
    return np.clip(values / (np.iinfo(image.dtype).max if image.dtype.kind in "iu" else 1), 0, 1)
