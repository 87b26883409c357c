"""The nuclei's diameter, as the scale at which an image is most blob-like."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cellgraph.imaging.curvature import mean_blob_strength
from cellgraph.imaging.filters import Floats, shrink, smooth
from cellgraph.imaging.thresholds import ceiling, noise_level, sample

SCALES = 14
SIGMAS = 1.2 * 2 ** (np.arange(SCALES) / 2)
# Fitted on annotated nuclei. The tilt favours small scales, at which a clump falls apart into its nuclei.
# It is gentler for brightfield, where the grains of chromatin would win.
TILT, BRIGHTFIELD_TILT, DIAMETER_PER_SIGMA = -0.6, -0.3, 3.2
FAINTEST_DENSITY = 0.06
"""The optical density by which a nucleus must differ from its surroundings, to tell it from dirt on glass."""
SECTION_SHARE = 0.8
"""A section through a ball is on average this much of its width."""
MOST_PLANES = 6
WIDEST_SHARE = 0.3
"""A blob wider than this share of the image is more likely the specimen than a nucleus."""


def blob_diameter(
    signals: Sequence[Floats], limits: tuple[float, float], *, brightfield: bool
) -> float | None:
    """The diameter in pixels of the bright blobs in some planes or stacks, or None if there are none."""
    planes = [plane for signal in signals for plane in _richest_planes(signal)]
    diameters = DIAMETER_PER_SIGMA * SIGMAS / (SECTION_SHARE if signals[0].ndim == 3 else 1)
    faintest, tilt = (FAINTEST_DENSITY / 6, BRIGHTFIELD_TILT) if brightfield else (0, TILT)
    spectrum = sum(scale_spectrum(plane, faintest) for plane in planes) * SIGMAS**tilt
    allowed = (diameters >= limits[0] / 1.2) & (diameters <= limits[1] * 1.2)
    if not (spectrum * allowed).any():
        return None
    best = int(np.argmax(spectrum * allowed))
    if diameters[best] > min(limits[1] / 1.2, WIDEST_SHARE * max(planes[0].shape)):
        best = _finer_peak(spectrum * allowed, best)
    before, peak, after = np.pad(spectrum, 1, mode="edge")[best : best + 3] ** (1 / 3)
    shift = np.clip((after - before) / (2 * max(2 * peak - before - after, 1e-9 * peak)), -0.5, 0.5)
    return float(np.clip(diameters[best] * 2 ** (shift / 2), *limits))


def _finer_peak(spectrum: NDArray, coarse: int) -> int:
    """The scale of the blobs within one that is too wide for a nucleus, such as a spheroid, if it has any."""
    is_peak = (spectrum >= np.append(spectrum[1:], 0)) & (spectrum > 0.002 * spectrum[coarse])
    finer = (spectrum * is_peak)[: max(0, coarse - 3)]
    return int(finer.argmax()) if finer.any() else coarse


def blob_strength(plane: Floats) -> float:
    """How strong the bright blobs are at their best scale."""
    return float(scale_spectrum(plane).max())


def scale_spectrum(plane: Floats, faintest: float = 0) -> NDArray:
    """For each of SIGMAS, the mean strength of the blobs that stand out from the noise."""
    spectrum, noise = np.zeros(SCALES), noise_level(plane)
    clipped = np.minimum(plane, ceiling(sample(plane, 10_000), 5 * noise, 0.97))

    def measure(indices: range) -> None:
        blurred, blur, step = clipped, 0.0, 1
        for index, sigma in zip(indices, SIGMAS[indices].tolist(), strict=True):
            if sigma / step > 2.3:
                blurred, blur, step = shrink(blurred, 2), math.hypot(blur, step / 2), step * 2
            if min(blurred.shape) < 6:
                break
            blurred, blur = smooth(blurred, math.sqrt(sigma**2 - blur**2) / step), sigma
            # White noise gives curvatures with a standard deviation of about a quarter of noise / sigma.
            spectrum[index] = mean_blob_strength(blurred, sigma / step, max(noise / sigma, faintest))

    # The two finest scales cost more than all others, and matter only where the spectrum rises towards them.
    measure(range(2, SCALES))
    if spectrum[2] * SIGMAS[2] ** TILT >= spectrum[3] * SIGMAS[3] ** TILT:
        measure(range(2))
    return spectrum


def _richest_planes(signal: Floats) -> list[Floats]:
    if signal.ndim == 2:
        return [signal]
    parts = np.array_split(signal, min(MOST_PLANES, len(signal)))
    return [part[np.argmax(part[:, ::2, ::2].std(axis=(1, 2)))] for part in parts]
