"""Nuclei made to stand out from an even, zero background, at a size that is quick to work on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.imaging.filters import Floats, background, block_size, smooth
from cellgraph.imaging.sizing import FAINTEST_DENSITY
from cellgraph.imaging.stains import Stain
from cellgraph.imaging.thresholds import ceiling, noise_after_smoothing, noise_level, otsu, sample

WORKING_DIAMETER = 11
"""Pixels are merged for as long as a nucleus stays this many wide."""
FEWEST_SLICES = 8
STRETCH_LIMITS = (0.25, 3.0)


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

    def calibrate(self, fields: Sequence[NDArray], gamma: float = 1) -> Levels:
        """The levels that all tiles share. A `gamma` above 1 lifts the threshold over a textured ground."""
        values, noises, rounding = [], [], 1e-30
        for field in fields:
            signal = self.stain.signal(field, self.factors)
            self._last = (field, self._flatten(signal))
            values.append(sample(self._last[1]))
            rounding = max(rounding, 2e-6 * float(np.abs(sample(signal, 1000)).max()))
            noises.append(noise_after_smoothing(noise_level(signal), self.pixels(self.blur), signal.ndim))
        floor = max(4 * float(np.median(noises)), FAINTEST_DENSITY / 2 * self.stain.brightfield, rounding)
        flat = np.maximum(np.concatenate(values), 0)
        flat = np.minimum(flat, ceiling(flat, 2 * floor, 0.97))
        top = max(float(flat.max()), floor)
        return Levels(top * otsu((flat / top) ** gamma) ** (1 / gamma), floor)

    def apply(self, pixels: NDArray) -> Floats:
        # A small image is its own calibration field, and is not filtered twice.
        if self._last and self._last[0] is pixels:
            return self._last[1]
        return self._flatten(self.stain.signal(pixels, self.factors))

    def _flatten(self, signal: Floats) -> Floats:
        blurred = smooth(signal, self.pixels(self.blur))
        return blurred - background(blurred, self.pixels(self.ground), self.blocks)


def rounding_spacing(
    stain: Stain, fields: Sequence[NDArray], spacing: Sequence[float], diameter: float
) -> tuple[float, ...]:
    """The spacing under which a stack's nuclei look round, although the optics stretch them along z."""
    if len(spacing) == 2 or min(field.shape[1] for field in fields) < FEWEST_SLICES:
        return tuple(spacing)
    factors = (block_size(diameter / 8, spacing)[0], *block_size(diameter / 5, spacing)[1:])
    signals = [stain.signal(field, factors) for field in fields]
    signals = [np.minimum(s, ceiling(sample(s), 3 * noise_level(s), 0.9)) for s in signals]
    stretch = 1.0
    for _ in range(2):
        steps = np.multiply(spacing, factors) / (stretch, 1, 1)
        blurred = [smooth(signal, 0.25 * diameter / steps) for signal in signals]
        z, y, x = (
            sum(np.square(np.diff(b, axis=a)).sum() for b in blurred) / steps[a] ** 2 for a in range(3)
        )
        if z and x + y:
            stretch = float(np.clip(stretch * math.sqrt((x + y) / (2 * z)), *STRETCH_LIMITS))
    return (spacing[0] / stretch, *spacing[1:])
