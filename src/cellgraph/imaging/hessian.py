"""Nuclei as blobs: places where the image curves down in every direction."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cellgraph.imaging.basins import enlarge_labels, flood, keep_labels, label_sums
from cellgraph.imaging.contrast import Contrast
from cellgraph.imaging.curvature import curvatures
from cellgraph.imaging.filters import smooth
from cellgraph.imaging.finder import Finder, Found, in_pixels
from cellgraph.imaging.stains import Stain

# In nucleus diameters.
SCALES = (0.22, 0.3)
BLUR, GROUND = 0.07, 3.0
# Fitted on annotated training images.
FAINTEST, OTSU_SHARE, SURROUNDINGS = 0.18, 0.7, 1.1
BRIGHTFIELD_GAMMA = 2.5
NECK = 0.85
SMALLEST = 0.15


def hessian_finder(
    stain: Stain, fields: Sequence[NDArray], spacing: Sequence[float], diameter: float, roundness: float
) -> Finder:
    """Blobs whose curvature is strong, and at least `roundness` as strong in one direction as in another."""
    contrast = Contrast(stain, spacing, diameter, blur=BLUR, ground=GROUND)
    levels = contrast.calibrate(fields, BRIGHTFIELD_GAMMA if stain.brightfield else 1)
    faintest = max(FAINTEST * levels.otsu, levels.floor / 4)

    def find(pixels: NDArray, origin: tuple[int, ...]) -> Found:
        flat = contrast.apply(pixels)
        sigmas = [contrast.pixels(scale) for scale in SCALES]
        weakest, strongest = np.mean([curvatures(smooth(flat, s), s.tolist()) for s in sigmas], axis=0)
        around = smooth(flat, contrast.pixels(0.5))
        margin = flat - np.maximum(SURROUNDINGS * around, max(levels.floor, OTSU_SHARE * levels.otsu))
        size = contrast.nucleus_size(flat.shape)
        height = np.maximum(weakest + strongest, 0)
        labels = flood(height, (margin > 0) | (weakest > faintest), neck=NECK, smallest=SMALLEST * size)
        is_blob = (weakest > roundness * strongest) & (strongest > faintest)
        keep = (label_sums(labels, is_blob) > 0.03 * size) & (label_sums(labels) >= max(SMALLEST * size, 3))
        keep &= label_sums(labels, flat) > 1.5 * levels.floor * label_sums(labels)
        return Found(enlarge_labels(keep_labels(labels, keep), margin, contrast.factors, pixels.shape[1:]))

    return Finder(find, contrast.alignment, in_pixels((GROUND + 1) * diameter, spacing))
