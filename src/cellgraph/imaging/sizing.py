"""The nuclei's diameter, as the scale at which an image is most blob-like."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cellgraph.imaging.curvature import curvatures
from cellgraph.imaging.filters import Floats, shrink, smooth
from cellgraph.imaging.thresholds import ceiling, noise_level, sample

SCALES = 14
SIGMAS = 1.2 * 2 ** (np.arange(SCALES) / 2)
# Fitted on annotated nuclei. The tilt favours small scales, at which a clump falls apart into its nuclei.
POWER, TILT, DIAMETER_PER_SIGMA = 3, -0.6, 3.2
MOST_PLANES = 6


def blob_diameter(
    signals: Sequence[Floats], limits: tuple[float, float], faintest: float = 0
) -> float | None:
    """The diameter in pixels of the bright blobs in some planes or stacks, or None if there are none."""
    planes = [plane for signal in signals for plane in _richest_planes(signal)]
    diameters = DIAMETER_PER_SIGMA * SIGMAS
    spectrum = sum(scale_spectrum(plane, faintest) for plane in planes) * SIGMAS**TILT
    allowed = (diameters >= limits[0] / 1.2) & (diameters <= limits[1] * 1.2)
    if not (spectrum * allowed).any():
        return None
    best = int(np.argmax(spectrum * allowed))
    before, peak, after = np.pad(spectrum, 1, mode="edge")[best : best + 3] ** (1 / POWER)
    shift = np.clip((after - before) / (2 * max(2 * peak - before - after, 1e-9 * peak)), -0.5, 0.5)
    return float(np.clip(diameters[best] * 2 ** (shift / 2), *limits))


def blob_strength(plane: Floats) -> float:
    """How strong the bright blobs are at their best scale."""
    return float(scale_spectrum(plane).max())


def scale_spectrum(plane: Floats, faintest: float = 0) -> NDArray:
    """For each of SIGMAS, the summed strength of the blobs that stand out from the noise."""
    spectrum = np.zeros(SCALES)
    noise = noise_level(plane)
    blurred, blur, step = np.minimum(plane, ceiling(sample(plane), 5 * noise, 0.97)), 0.0, 1
    for index, sigma in enumerate(SIGMAS):
        if sigma / step > 2.3:
            blurred, blur, step = shrink(blurred, 2), math.hypot(blur, step / 2), step * 2
        if min(blurred.shape) < 6:
            break
        blurred, blur = smooth(blurred, math.sqrt(sigma**2 - blur**2) / step), sigma
        weakest, strongest = curvatures(blurred, (sigma / step,) * 2)
        # White noise gives curvatures with a standard deviation of about a quarter of noise / sigma.
        blobs = weakest > max(noise / sigma, faintest)
        strength = np.sqrt(weakest[blobs].astype(float) * strongest[blobs])
        spectrum[index] = (strength**POWER).sum() * step**2
    return spectrum


def _richest_planes(signal: Floats) -> list[Floats]:
    if signal.ndim == 2:
        return [signal]
    parts = np.array_split(signal, min(MOST_PLANES, len(signal)))
    return [part[np.argmax(part[:, ::2, ::2].std(axis=(1, 2)))] for part in parts]
