"""The part of a tissue that carries a marker, whether the marker fills its cells or only outlines them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from cellgraph.core import Image
from cellgraph.imaging.basins import components, drop_specks, fill_holes, flood, label_sums
from cellgraph.imaging.contours import chan_vese
from cellgraph.imaging.fields import coarsest_level, is_large, level_scale, read_shrunk
from cellgraph.imaging.filters import Floats, block_size, distance_inside, enlarge, shrink, smooth
from cellgraph.imaging.thresholds import ceiling, noise_after_smoothing, noise_level, otsu, sample

MOST_PIXELS = 2**24
# In nucleus diameters, or in nuclei for sizes.
FINEST_DETAIL = 1 / 12
SHADING = 5.0
LARGEST_CELL = 12.0
SMALLEST_PATCH = 3.0
BAY_RADII = (0.55, 0.8, 1.1, 1.6)
LARGEST_BAY = 2.5
"""In cells."""
FAINTEST_EDGE = 0.1
"""As a share of the contrast between the two sides."""


def marker_mask(image: Image, channel: int, centres: NDArray, diameter: float) -> NDArray[np.bool_]:
    """Where an image carries the marker: at full size or, for a large image, coarser."""
    volume = math.prod(image.shape) * math.prod(image.spacing)
    pixel = diameter * FINEST_DETAIL
    while volume / math.prod(np.multiply(block_size(pixel, image.spacing), image.spacing)) > MOST_PIXELS:
        pixel *= 1.2
    level = coarsest_level(image, pixel) if is_large(image) else 0
    scale = level_scale(image, level)
    factors = block_size(pixel, (scale * image.spacing).tolist())
    marker = read_shrunk(image, channel, level, factors)
    places = tuple(((centres + 0.5) // (scale * factors)).astype(int).T)
    mask = marked_region(marker, (scale * factors * image.spacing / diameter).tolist(), places)
    return (
        mask
        if is_large(image) or max(factors) == 1
        else enlarge(smooth(mask, 0.5), factors, image.shape) > 0.5
    )


def marked_region(marker: Floats, spacing: Sequence[float], nuclei: tuple[NDArray, ...]) -> NDArray[np.bool_]:
    """Otsu's threshold, then Chan-Vese, with the dark insides of outlined cells counted as marked.

    `spacing` is in nucleus diameters, and `nuclei` indexes their centres. With no signal the mask is empty.
    """
    across = 1 / np.array(spacing)
    nucleus = math.prod(np.clip(across, 1, marker.shape)) * math.pi / (2 * marker.ndim)
    blur = np.minimum(1, spacing[-1] * across)
    noise = noise_after_smoothing(noise_level(marker), blur, marker.ndim)
    levelled = _levelled(smooth(marker, blur), across, noise)
    if levelled is None:
        return np.zeros(marker.shape, bool)
    walls = levelled > 0.5
    dark = ~drop_specks(walls, 0.1 * nucleus)
    cell = _cell_size(dark, nuclei, nucleus)
    cells = _cell_insides(dark, spacing, nuclei, nucleus, cell)
    levelled[cells] = 1
    mask = chan_vese(np.clip(levelled, 0, 1), smoothness=0.5, spacing=spacing, start=walls | cells)
    mask = drop_specks(fill_holes(mask, 0.3 * nucleus), SMALLEST_PATCH * nucleus)
    for radius in BAY_RADII:
        mask |= _bays(mask, spacing, nuclei, radius, cell)
    return mask


def _levelled(marker: Floats, across: NDArray, noise: float) -> Floats | None:
    """The marker with its local background at 0 and its local signal at 1, or None if it has no signal."""
    values = sample(marker)
    bright = marker > otsu(np.minimum(values, ceiling(values, 5 * noise, 0.9)))
    blocks = block_size(1, 1 / across)
    for _ in range(4):
        if bright.all() or not bright.any():
            return None
        low, high = (
            _local_mean(marker, side, blocks, SHADING * across / blocks) for side in (~bright, bright)
        )
        contrast = float(np.median(high - low))
        span = np.maximum(high - low, max(0.25 * contrast, 6 * noise, 1e-30))
        levelled = (marker - enlarge(low, blocks, marker.shape)) / enlarge(span, blocks, marker.shape)
        bright = levelled > 0.5
    if contrast < 3.5 * noise:
        return None
    # Shading splits into two classes as well, but only a stain changes within a few cells of the border.
    shading = smooth(shrink(levelled, blocks), 2 * across / blocks)
    detail = shrink(np.square(levelled - enlarge(shading, blocks, marker.shape)), blocks)
    border = np.abs(smooth(shrink(bright, blocks), 0.5) - 0.5) < 0.45
    has_edges = border.any() and detail[border].mean() > FAINTEST_EDGE**2 + 2 * (noise / contrast) ** 2
    return levelled if has_edges else None


def _local_mean(values: Floats, where: NDArray, blocks: Sequence[int], sigma: NDArray) -> Floats:
    """The mean of the chosen pixels nearby or, where there are none, ever further away."""
    sums, counts = shrink(values * where, blocks), shrink(where, blocks)
    total, weight = 1e-6 * sums.mean(keepdims=True), 1e-6 * counts.mean(keepdims=True)
    for reach, trust in ((1, 1), (3, 0.02)):
        total = total + trust * smooth(sums, reach * sigma)
        weight = weight + trust * smooth(counts, reach * sigma)
    return total / weight


def _cell_size(dark: NDArray, nuclei: tuple[NDArray, ...], nucleus: float) -> float:
    """The pixels in a typical walled space round a nucleus, or in a nucleus if there are none."""
    spaces = components(dark)
    sizes = label_sums(spaces)[spaces[nuclei]]
    walled = sizes[(sizes > 0) & (sizes < LARGEST_CELL ** (dark.ndim / 2) * nucleus)]
    return max(nucleus, float(np.median(walled))) if len(walled) else nucleus


def _bays(
    mask: NDArray, spacing: Sequence[float], nuclei: tuple[NDArray, ...], radius: float, cell: float
) -> NDArray[np.bool_]:
    """Border cells whose outer wall is unstained: hollows of a cell's size, with a nucleus and one opening."""
    near = distance_inside(~mask, spacing, limit=1.1 * radius) <= radius
    closed = distance_inside(near, spacing, limit=1.1 * radius) > radius
    hollows = components(closed & ~mask)
    sizes = label_sums(hollows)
    is_bay = (sizes < LARGEST_BAY * cell) & (np.bincount(hollows[nuclei], minlength=len(sizes)) > 0)
    is_bay[0] = False
    if is_bay.any():
        beside = ndimage.maximum_filter(hollows * is_bay.take(hollows), 3) * ~(closed | mask)
        openings = ndimage.label(beside, np.ones((3,) * mask.ndim))[0]
        pairs = np.unique([beside[beside > 0], openings[beside > 0]], axis=1)
        is_bay &= np.bincount(pairs[0], minlength=len(sizes)) <= 1
    return is_bay.take(hollows)


def _cell_insides(
    dark: NDArray, spacing: Sequence[float], nuclei: tuple[NDArray, ...], nucleus: float, cell: float
) -> NDArray[np.bool_]:
    """The dark spaces that are cells, and not clefts or the outside.

    Closing the mask would fill clefts, which are no wider than cells. Instead the dark is cut into chambers
    at its narrow places. Large and long chambers are outside, and so in turn is each one that is wide open
    to the outside, or open at all and either without a nucleus or far larger than a `cell`.
    """
    largest = LARGEST_CELL ** (dark.ndim / 2) * nucleus
    spaces = drop_specks(dark, largest)
    depth = distance_inside(spaces, spacing, limit=2.0)
    chambers = flood(smooth(depth, 0.05 / np.array(spacing)), spaces, neck=0.8)
    sizes = label_sums(chambers)
    # A ball's mean depth is its radius over (dimensions + 1); a long chamber holds far more than such a ball.
    radii = (dark.ndim + 1) * label_sums(chambers, depth) / np.maximum(sizes, 1)
    outside = sizes > np.minimum(largest, 3 * nucleus * (2 * radii) ** dark.ndim)
    contacts = _contacts(chambers, spacing)
    walled = contacts @ (np.arange(len(sizes)) == 0)
    tolerated = 0.25 * walled * (np.bincount(chambers[nuclei], minlength=len(sizes)) > 0)
    tolerated[sizes > 2 * cell] = 0
    tolerated[0] = np.inf
    while (opened := ~outside & (contacts @ outside > tolerated)).any():
        outside |= opened
    return dark & ~outside.take(chambers)


def _contacts(regions: NDArray, spacing: Sequence[float]) -> sparse.csr_array:
    """How much boundary each region, and the background, shares with each other one."""
    total = sparse.csr_array((regions.max() + 1,) * 2)
    for axis, step in enumerate(spacing):
        first, second = np.moveaxis(regions, axis, 0)[:-1], np.moveaxis(regions, axis, 0)[1:]
        differ = first != second
        faces = np.full(np.count_nonzero(differ), 1 / step)
        total += sparse.csr_array((faces, (first[differ], second[differ])), total.shape)
    return total + total.T


def footprint(centres: NDArray, image: Image, diameter: float, shape: Sequence[int]) -> NDArray[np.bool_]:
    """The area that the nuclei populate, as a mask of this shape: gaps up to four diameters are closed."""
    scale = np.divide(image.shape, shape)
    factors = block_size(diameter / 3, (scale * image.spacing).tolist())
    spacing = (scale * factors * image.spacing / diameter).tolist()
    empty = np.ones([-(-size // factor) for size, factor in zip(shape, factors, strict=True)], bool)
    empty[tuple(((centres + 0.5) // (scale * factors)).astype(int).T)] = False
    depth = distance_inside(distance_inside(empty, spacing, limit=4) <= 3, spacing, limit=3)
    return enlarge(depth, factors, shape) > 2.2
