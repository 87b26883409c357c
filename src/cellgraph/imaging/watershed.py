"""Nuclei by Otsu's threshold and a watershed, in 2D and 3D."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cellgraph.imaging.basins import enlarge_labels, fill_holes, flood, keep_labels, label_sums
from cellgraph.imaging.contrast import Contrast, Levels, rounding_spacing
from cellgraph.imaging.curvature import curvatures
from cellgraph.imaging.filters import Floats, block_size, distance_inside, enlarge, shrink, smooth
from cellgraph.imaging.finder import Finder, Found, in_pixels
from cellgraph.imaging.stains import Stain

# In nucleus diameters.
PEAK_REACH, SURROUNDINGS = 0.4, 0.3
DOME_SCALE = 0.24
LEAST_DOMED = 0.03


@dataclass(frozen=True)
class Recipe:
    """The constants of the method, fitted on annotated training images. Lengths are in nucleus diameters."""

    blur: float
    peak_share: float
    otsu_share: float
    """The threshold is these shares of the brightest level nearby and of Otsu's threshold."""
    sharpening: float
    """How far the threshold follows the mean around a pixel, which opens the gaps in clumps."""
    brightness: float
    """The weight of brightness, beside depth inside the mask, in the landscape that is flooded."""
    smallest: float
    """The least size, as a share of a typical nucleus's."""
    faintest: float = 0.65
    """The least mean contrast, as a share of Otsu's threshold."""
    ground: float = 2.25
    """Anything wider is background."""
    gamma: float = 1
    landscape_blur: float = 0.12
    neck: float = 0.97


FLUORESCENCE = Recipe(0.05, peak_share=0.32, otsu_share=0.08, sharpening=0.3, brightness=0.75, smallest=0.1)
# Deep nuclei are dim, so a stack keeps fainter ones.
STACK = Recipe(
    0.165,
    peak_share=0.46,
    otsu_share=0.27,
    sharpening=0.42,
    brightness=0.7,
    smallest=0.17,
    faintest=0.38,
    ground=2,
)
BRIGHTFIELD = Recipe(
    0.15,
    peak_share=0.45,
    otsu_share=0.2,
    sharpening=0.15,
    brightness=0.5,
    smallest=0.2,
    ground=3.25,
    gamma=2.5,
    landscape_blur=0.15,
    neck=0.9,
)


def watershed_finder(
    stain: Stain, fields: Sequence[NDArray], spacing: Sequence[float], diameter: float
) -> Finder:
    recipe = BRIGHTFIELD if stain.brightfield else FLUORESCENCE if len(spacing) == 2 else STACK
    spacing = rounding_spacing(stain, fields, spacing, diameter)
    contrast = Contrast(stain, spacing, diameter, blur=recipe.blur, ground=recipe.ground)
    levels = contrast.calibrate(fields, recipe.gamma)

    def find(pixels: NDArray, origin: tuple[int, ...]) -> Found:
        labels, margin = _split(contrast.apply(pixels), contrast, levels, recipe)
        return Found(enlarge_labels(labels, margin, contrast.factors, pixels.shape[1:]))

    return Finder(find, contrast.alignment, in_pixels((recipe.ground + 1) * diameter, spacing))


def _split(flat: Floats, contrast: Contrast, levels: Levels, recipe: Recipe) -> tuple[NDArray, Floats]:
    """The nuclei, and each pixel's height above its threshold."""
    blocks, size = contrast.blocks, contrast.nucleus_size(flat.shape)
    coarse, unit = shrink(flat, blocks), contrast.pixels(1) / blocks
    peaks = smooth(ndimage.maximum_filter(coarse, 2 * np.rint(PEAK_REACH * unit).astype(int) + 1), 0.2 * unit)
    wanted = recipe.peak_share * peaks + recipe.otsu_share * levels.otsu
    around = smooth(coarse, SURROUNDINGS * unit)
    wanted += recipe.sharpening * (around - wanted)
    margin = flat - enlarge(np.maximum(wanted, levels.floor), blocks, flat.shape)
    mask = fill_holes(margin > 0, 0.25 * size)
    landscape = distance_inside(mask, contrast.spacing, limit=1.5)
    landscape += flat * enlarge(recipe.brightness / np.maximum(peaks, levels.floor), blocks, flat.shape)
    landscape = smooth(landscape, contrast.pixels(recipe.landscape_blur))
    labels = flood(landscape, mask, neck=recipe.neck, smallest=recipe.smallest * size)
    sizes = label_sums(labels)
    faintest = max(recipe.faintest * levels.otsu, 1.5 * levels.floor)
    keep = (sizes >= max(recipe.smallest * size, 3)) & (label_sums(labels, flat) > faintest * sizes)
    if flat.ndim == 3:
        keep &= label_sums(labels, _domes(flat, contrast)) > LEAST_DOMED * sizes
    return keep_labels(labels, keep), margin


def _domes(flat: Floats, contrast: Contrast) -> NDArray:
    """Where the brightness curves down in all directions, which it hardly does in the haze deep in a stack."""
    blocks = block_size(DOME_SCALE, contrast.spacing)
    sigma = contrast.pixels(DOME_SCALE) / blocks
    weakest, strongest = curvatures(smooth(shrink(flat, blocks), 0.7 * sigma), sigma.tolist())
    return enlarge(weakest - 0.15 * strongest, blocks, flat.shape) > 0
