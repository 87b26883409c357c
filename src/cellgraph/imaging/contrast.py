"""Nuclei made to stand out from an even, zero background, at a size that is quick to work on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.imaging.filters import Floats, background, block_size, smooth
from cellgraph.imaging.stains import Stain
from cellgraph.imaging.thresholds import noise_after_smoothing, noise_level, otsu, quantiles, sample
from cellgraph.imaging.view import FAINTEST_DENSITY

WORKING_DIAMETER = 11
"""Pixels are merged for as long as a nucleus stays this many wide."""


@dataclass(frozen=True)
class Levels:
    """Otsu's threshold between nuclei and background, and the least contrast that is not noise."""

    otsu: float
    floor: float


class Contrast:
    """The filters for one image's nuclei. `blur` and `ground` are in nucleus diameters."""

    def __init__(
        self, stain: Stain, spacing: Sequence[float], diameter: float, *, blur: float, ground: float
    ) -> None:
        self.stain = stain
        self.factors = block_size(diameter / WORKING_DIAMETER, spacing)
        self.spacing = tuple(np.multiply(spacing, self.factors) / diameter)
        """The working pixel's size in nucleus diameters."""
        self.blocks = block_size(1 / 3, self.spacing)
        self.alignment = tuple(np.multiply(self.factors, self.blocks).tolist())
        self.blur, self.ground = blur, ground
        self._last: tuple[NDArray, Floats] | None = None

    def pixels(self, diameters: float) -> NDArray:
        """A length in working pixels along each axis."""
        return diameters / np.array(self.spacing)

    def nucleus_size(self, shape: Sequence[int]) -> float:
        """The working pixels in a nucleus, or in as much of one as fits in a thin stack."""
        widths = np.clip(self.pixels(1), 1, shape)
        return math.prod(widths) * math.pi / (2 * len(shape))

    def calibrate(self, fields: Sequence[NDArray]) -> Levels:
        """The levels that all tiles of the image share."""
        values, noises = [], []
        for field in fields:
            signal = self.stain.signal(field, self.factors)
            self._last = (field, self._flatten(signal))
            values.append(sample(self._last[1]))
            noises.append(noise_after_smoothing(noise_level(signal), self.pixels(self.blur), signal.ndim))
        floor = max(4 * float(np.median(noises)), FAINTEST_DENSITY / 2 * self.stain.brightfield, 1e-30)
        flat = np.maximum(np.concatenate(values), 0)
        # Clipping keeps a few very bright specks from taking the threshold with them.
        if (lit := flat[flat > 2 * floor]).size:
            flat = np.minimum(flat, quantiles(lit, 0.95))
        return Levels(otsu(flat), floor)

    def apply(self, pixels: NDArray) -> Floats:
        # A small image is its own calibration field, and is not filtered twice.
        if self._last and self._last[0] is pixels:
            return self._last[1]
        return self._flatten(self.stain.signal(pixels, self.factors))

    def _flatten(self, signal: Floats) -> Floats:
        blurred = smooth(signal, self.pixels(self.blur))
        return blurred - background(blurred, self.pixels(self.ground), self.blocks)
