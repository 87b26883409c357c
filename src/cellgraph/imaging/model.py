"""The learned nucleus model as one of the methods."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import InputError
from cellgraph.imaging import learned
from cellgraph.imaging.finder import Finder, Found, in_pixels
from cellgraph.imaging.stains import Stain

MARGIN = 5


def model_finder(
    stain: Stain, fields: Sequence[NDArray], spacing: Sequence[float], diameter: float, *, types: bool
) -> Finder:
    if types and len(stain.white) != 3:
        raise InputError("--nucleus-types needs H&E images in colour.")
    levels = learned.intensity_levels([_plane(field) for field in fields], brightfield=stain.brightfield)
    width = diameter / float(np.sqrt(np.prod(spacing)))

    def find(pixels: NDArray, origin: tuple[int, ...]) -> Found:
        row, column = origin
        nuclei = learned.detect_nuclei(
            _plane(pixels), diameter=width, brightfield=stain.brightfield, levels=levels, origin=(row, column)
        )
        return Found(nuclei.labels, {"cell_type": nuclei.types} if types else {})

    return Finder(find, (1, 1), in_pixels(MARGIN * diameter, spacing))


def model_diameter(stain: Stain, fields: Sequence[NDArray], pixel_size: float | None) -> float | None:
    """The median over the fields of the diameter in pixels, or None if none shows nuclei."""
    planes, brightfield = [_plane(field) for field in fields], stain.brightfield
    levels = learned.intensity_levels(planes, brightfield=brightfield)
    sizes = [
        learned.estimate_diameter(plane, brightfield=brightfield, pixel_size=pixel_size, levels=levels)
        for plane in planes
    ]
    return float(np.median(found)) if (found := [size for size in sizes if size]) else None


def _plane(pixels: NDArray) -> NDArray:
    return pixels[0] if len(pixels) == 1 else np.moveaxis(pixels, 0, -1)
