"""Block-wise Otsu thresholds for one channel, with the blocks that hold no edge cleared."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cellgraph.imaging import drop_specks, enlarge, noise_level, otsu, shrink, smooth
from cellgraph.imaging.thresholds import noise_after_smoothing

# Lengths are in nucleus diameters.
BLUR = 0.1
EDGE_SCALE = 0.35
BLOCK_SIDE, BLOCK_DEPTH = 2.0, 1.2
SMALLEST_SPECK = 0.04
SAMPLES_PER_SIDE = 6

EDGE_TO_NOISE = 6.0
THRESHOLD_TO_NOISE = 4.0
FAINTEST_EDGE = 0.12
"""As a share of the channel's strong edges."""
HIGHEST_CUT = 0.65
"""As a share of the bright class's mean. A higher cut would run through one stained region."""


@dataclass(frozen=True, eq=False)
class Binarised:
    """A channel's stained voxels and, for each block of `block` voxels, its background and threshold above it."""

    mask: NDArray[np.bool_]
    ground: NDArray
    threshold: NDArray
    block: NDArray


def binarise(signal: NDArray, spacing: NDArray) -> Binarised:
    """Threshold a plane or stack whose `spacing` is in nucleus diameters."""
    block = np.clip(
        np.rint(np.array([BLOCK_DEPTH, BLOCK_SIDE, BLOCK_SIDE])[-signal.ndim :] / spacing), 1, None
    )
    block = block.astype(int)
    blurred = smooth(signal, BLUR / spacing)
    noise = _block_noise(signal, block) * noise_after_smoothing(1, BLUR / spacing, signal.ndim)
    edges, faintest = _edge_blocks(blurred, spacing, block, noise)
    # The even inside of a solid object holds no edge either, but it is not background.
    wanted = fill_planes(edges)
    ground = _ground(blurred, block, ~wanted)
    if not edges.any():
        return Binarised(np.zeros(signal.shape, bool), ground, np.full(edges.shape, np.inf), block)
    flat = blurred - enlarge(ground, block, signal.shape)
    threshold = np.maximum(
        _block_thresholds(flat, block, edges), np.maximum(THRESHOLD_TO_NOISE * noise, faintest)
    )
    mask = (flat > enlarge(threshold, block, signal.shape)) & repeated(wanted, block, signal.shape)
    return Binarised(drop_specks(mask, SMALLEST_SPECK / spacing.prod()), ground, threshold, block)


def stain_threshold(values: NDArray) -> float:
    """Otsu's threshold for values whose background is zero. The brightest few count as less bright."""
    ordered = np.sort(values, axis=None)
    ordered = np.clip(ordered, 0, max(ordered[int(0.995 * (len(ordered) - 1))], ordered[-1] / 4, 0))
    cut = otsu(ordered)
    return min(cut, HIGHEST_CUT * float(ordered[ordered >= min(cut, ordered[-1])].mean()))


def fill_planes(mask: NDArray) -> NDArray[np.bool_]:
    """The mask with the holes of each plane filled."""
    filled = np.empty(mask.shape, bool)
    for place in np.ndindex(mask.shape[:-2]):
        gaps = ndimage.label(np.pad(~mask[place], 1, constant_values=True))[0]
        filled[place] = gaps[1:-1, 1:-1] != gaps[0, 0]
    return filled


def repeated(blocks: NDArray, block: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Each block's value at all of its voxels."""
    for axis in reversed(range(blocks.ndim)):
        blocks = blocks.take(np.arange(shape[axis]) // block[axis], axis)
    return blocks


def _block_noise(signal: NDArray, block: NDArray) -> NDArray:
    """Shot noise follows the background, so it is taken from the quietest blocks nearby."""
    steps = np.abs(np.diff(signal, axis=-1, prepend=signal[..., :1]))
    # Where stain fills much of the image, its edges would pass for noise.
    overall = min(noise_level(signal), 2 * float(np.sqrt(np.quantile(shrink(steps**2, block), 0.25) / 2)))
    overall = max(overall, 1e-3 * float(np.ptp(signal)), 1e-6 * float(abs(signal.flat[0])))
    local = ndimage.grey_opening(shrink(steps, block), (1, 5, 5)[-signal.ndim :]) * np.sqrt(np.pi) / 2
    return np.clip(local, overall, 3 * overall)


def _edge_blocks(blurred: NDArray, spacing: NDArray, block: NDArray, noise: NDArray) -> tuple[NDArray, float]:
    """Which blocks hold an edge, and the least contrast that counts as one."""
    # Edges are sought within planes, where fading with depth makes none.
    strength = np.abs(blurred - smooth(blurred, EDGE_SCALE / spacing * (0, 1, 1)[-blurred.ndim :]))
    for axis, size in enumerate(block):
        strength = np.maximum.reduceat(strength, np.arange(0, strength.shape[axis], size), axis)
    clear = strength > EDGE_TO_NOISE * noise
    faintest = FAINTEST_EDGE * float(np.quantile(strength[clear], 0.8)) if clear.any() else 0.0
    return clear & (strength > faintest), faintest


def _ground(blurred: NDArray, block: NDArray, empty: NDArray) -> NDArray:
    """The mean of each empty block, carried smoothly under the others."""
    if empty.mean() < 0.05:
        return np.full(empty.shape, np.quantile(blurred, 0.05), np.float32)
    # Blocks of the same depth come first, since the light fades from one layer to the next.
    nearest = _nearest(shrink(blurred, block), empty, (4, 1, 1)[-empty.ndim :])
    return smooth(nearest, (0, 0.8, 0.8)[-empty.ndim :])


def _block_thresholds(flat: NDArray, block: NDArray, edges: NDArray) -> NDArray:
    """Each block's threshold comes from itself and its neighbours; one with no edge borrows the nearest."""
    stride = np.maximum(block // SAMPLES_PER_SIDE, 1)
    thresholds = np.zeros(edges.shape, np.float32)
    for place in np.argwhere(edges):
        window = tuple(map(slice, np.maximum(place - 1, 0) * block, (place + 2) * block, stride, strict=True))
        thresholds[tuple(place)] = stain_threshold(flat[window])
    return _nearest(thresholds, edges, (1,) * edges.ndim)


def _nearest(values: NDArray, known: NDArray, sampling: tuple[int, ...]) -> NDArray:
    places = ndimage.distance_transform_edt(~known, sampling, return_distances=False, return_indices=True)
    return values[tuple(places)]
