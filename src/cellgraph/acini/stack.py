"""One image made ready for measuring: its channels, nuclei, stained voxels and acini."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cellgraph.acini.binarising import Binarised, binarise
from cellgraph.acini.outlining import outline_acini
from cellgraph.core import Image, InputError, Tissue, listed
from cellgraph.imaging import find_cells, noise_level, shrink
from cellgraph.imaging.filters import block_size
from cellgraph.imaging.thresholds import sample
from cellgraph.settings.acini import ROLES
from cellgraph.settings.base import pairs

VOXELS_PER_NUCLEUS = 4.5
"""Acini are outlined on voxels merged for as long as a nucleus stays this many wide."""
MOST_VOXELS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Stack:
    """`labels` and `stains` lie on a coarse grid, whose voxels are `factors` of the image's."""

    image: Image
    pixels: Mapping[str, NDArray]
    diameter: float
    nuclei: Tissue
    factors: NDArray
    stains: Mapping[str, Binarised]
    stained: NDArray[np.bool_]
    labels: NDArray[np.int32]

    @property
    def spacing(self) -> NDArray:
        """The coarse voxel, in the working unit."""
        return self.factors * self.image.spacing


def channel_roles(image: Image, channels: tuple[str, ...]) -> dict[str, int]:
    """The index of the nuclei's channel and of each marker's."""
    named = {role.casefold(): channel for role, channel in pairs(channels, "channels").items()}
    if not named and len(image.channels) == 1:
        return {"nuclei": 0}
    named = named or {role: role for role in ROLES if role in map(str.casefold, image.channels)}
    if "nuclei" not in named:
        raise InputError(
            f"Say which channel is which, such as --channels nuclei=2,basal=1,lateral=0. "
            f"{image.name} has the channels {listed(image.channels)}."
        )
    return {role: image.channel_index(named[role]) for role in ROLES if role in named}


def read_channels(image: Image, roles: Mapping[str, int]) -> dict[str, NDArray]:
    if np.prod(image.shape, dtype=float) > MOST_VOXELS:
        raise InputError(
            f"{image.name} has {' × '.join(map(str, image.shape))} voxels, and the limit for acini is "
            f"{MOST_VOXELS:,}. Crop it, or give its tiles as separate samples."
        )
    return dict(zip(roles, map(_without_blanks, image.read(channels=list(roles.values()))), strict=True))


def prepare_stack(image: Image, pixels: Mapping[str, NDArray], diameter: float) -> Stack:
    nuclear = Image.from_array(
        pixels["nuclei"], axes="ZYX"[-image.ndim :], pixel_size=image.pixel_size, name=image.name
    )
    nuclei = find_cells(
        nuclear, nucleus_diameter=diameter, stain="fluorescence", tissue_detection=False, keep_labels=True
    )
    spacing = np.array(image.spacing) / diameter
    if image.ndim == 3 and image.unit is None:
        spacing[0] *= _slice_step(nuclei)
    factors = np.array(block_size(1 / VOXELS_PER_NUCLEUS, spacing))
    stains = {
        role: binarise(_shrunk(channel, factors), spacing * factors) for role, channel in pixels.items()
    }
    stained = np.logical_or.reduce([stain.mask for stain in stains.values()])
    marked = bool(np.count_nonzero(stained) > 1.3 * np.count_nonzero(stains["nuclei"].mask))
    labels = outline_acini(stained, spacing * factors, marked=marked)
    return Stack(image, pixels, diameter, nuclei, factors, stains, stained, labels)


def _without_blanks(channel: NDArray) -> NDArray:
    """A mosaic's unfilled margins are zero, and the step from there to the camera's offset is no stain."""
    if channel.dtype.kind == "f":
        channel = np.nan_to_num(channel, posinf=0, neginf=0)
    values = sample(channel)
    if not 0 < np.mean(values == 0) < 0.3:
        return channel
    darkest, dark = np.quantile(values[values != 0], [0.01, 0.3])
    return (
        np.where(channel == 0, channel.dtype.type(dark), channel)
        if darkest > 3 * noise_level(channel) > 0
        else channel
    )


def _shrunk(channel: NDArray, factors: NDArray) -> NDArray:
    """A slab at a time, so that the whole channel is never held as floats."""
    if channel.ndim == 2:
        return shrink(channel, factors)
    return np.concatenate(
        [shrink(channel[z : z + factors[0]], factors) for z in range(0, len(channel), factors[0])]
    )


def _slice_step(nuclei: Tissue) -> float:
    """With no scale, the step between slices in pixels that makes the nuclei round."""
    assert nuclei.labels is not None
    boxes = [box for box in ndimage.find_objects(nuclei.labels[:]) if box]
    if not boxes:
        return 1.0
    deep, high, wide = np.median([[part.stop - part.start for part in box] for box in boxes], axis=0)
    return max(1.0, float(high + wide) / 2 / float(deep))
