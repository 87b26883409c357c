"""The pixels that the colour and texture families measure."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.features.declare import Subject

_WHOLE_UP_TO = 2**21
_FIELDS = 16
_SIDE = 256


@dataclass(frozen=True)
class Fields:
    """(channel, y, x) arrays: a whole small image, or else `sampled` fields around cells spread over it."""

    pixels: list[NDArray]
    sampled: bool


def image_fields(sample: Subject) -> Fields:
    assert sample.tissue is not None and sample.tissue.image is not None
    image = sample.tissue.image
    if np.prod(image.shape, dtype=float) <= _WHOLE_UP_TO:
        planes = image.read().reshape(len(image.channels), -1, *image.shape[-2:])
        return Fields(list(planes.swapaxes(0, 1)), sampled=False)
    sides = np.minimum((1, _SIDE, _SIDE)[-image.ndim :], image.shape)
    chosen = ((np.arange(_FIELDS) + 0.5) / _FIELDS * len(sample)).astype(int)
    centres = np.rint(sample.points[chosen, ::-1] / image.spacing).astype(int)
    corners = np.unique(np.clip(centres - sides // 2, 0, image.shape - sides), axis=0)
    regions = (
        tuple(map(slice, corner.tolist(), (corner + sides).tolist(), strict=True)) for corner in corners
    )
    return Fields([image.read(region).reshape(-1, *sides[-2:]) for region in regions], sampled=True)
