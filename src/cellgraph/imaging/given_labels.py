"""Nuclei that another tool found, such as Cellpose or StarDist, as a label image."""

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import Image, InputError
from cellgraph.imaging.basins import components, keep_labels, label_sums
from cellgraph.imaging.fields import sample_fields
from cellgraph.imaging.finder import Finder, Found
from cellgraph.imaging.zones import Source, open_raster, source_name

MARGIN = 192
"""Objects up to this many pixels wide are measured whole, wherever the tiles are cut."""


def open_labels(source: Source, image: Image) -> Image:
    labels, name = open_raster(source), source_name(source, "label image")
    if labels.shape != image.shape:
        raise InputError(
            f"{name} is {' × '.join(map(str, labels.shape))}, but {image.name} is "
            f"{' × '.join(map(str, image.shape))}. They must have the same size."
        )
    return labels


def label_finder(labels: Image, name: str) -> Finder:
    """Each value is one object, kept as `object_id`. In a black and white mask, each connected piece is."""
    values = np.unique(np.concatenate([_checked(f, name).ravel() for f in sample_fields(labels, 0, [0])]))
    values = values[values > 0]
    binary = len(values) == 1 and values[0] in (1, 255, 65535)

    def find(pixels: NDArray, origin: tuple[int, ...]) -> Found:
        region = tuple(
            slice(start, start + size) for start, size in zip(origin, pixels.shape[1:], strict=True)
        )
        given = _checked(labels.read(region), name)
        if binary:
            return Found(components(given > 0))
        if given.max() <= given.size:
            present = label_sums(given.astype(np.int32)) > 0
            return Found(keep_labels(given.astype(np.int32), present), {"object_id": np.flatnonzero(present)})
        numbered, inside = np.zeros(given.shape, np.int32), given > 0
        ids, numbers = np.unique(given[inside], return_inverse=True)
        numbered[inside] = numbers + 1
        return Found(numbered, {"object_id": ids.astype(np.int64)})

    return Finder(
        find, (1,) * labels.ndim, (MARGIN // 6,) * (labels.ndim - 2) + (MARGIN, MARGIN), threads=False
    )


def _checked(pixels: NDArray, name: str) -> NDArray:
    if (pixels[1:] != pixels[0]).any():
        raise InputError(f"{name} is a colour picture. Save the labels as one channel of whole numbers.")
    given = pixels[0]
    if given.min() < 0 or (
        given.dtype.kind == "f" and not (np.isfinite(given) & (given == np.rint(given))).all()
    ):
        raise InputError(f"{name} must hold whole numbers: 0 for background and one for each nucleus.")
    return given
