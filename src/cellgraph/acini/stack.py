"""One image made ready for measuring: its channels, nuclei, stained voxels and acini."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.acini.binarising import Binarised, binarise
from cellgraph.acini.nuclei import Nuclei, find_nuclei, shrunk
from cellgraph.acini.outlining import outline_acini
from cellgraph.core import Image, InputError, listed
from cellgraph.imaging import noise_level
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
    nuclei: Nuclei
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
    nuclei = find_nuclei(image, pixels["nuclei"], diameter)
    spacing = np.array(image.spacing) / diameter
    if image.ndim == 3 and image.unit is None:
        spacing[0] *= nuclei.slice_step()
    factors = np.array(block_size(1 / VOXELS_PER_NUCLEUS, spacing))
    stains = {role: binarise(shrunk(channel, factors), spacing * factors) for role, channel in pixels.items()}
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
