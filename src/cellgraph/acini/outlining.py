"""From stained voxels to one solid region for each acinus. `spacing` is in nucleus diameters throughout."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist

from cellgraph.acini.binarising import fill_planes
from cellgraph.imaging import components, distance_inside, drop_specks, flood, smooth

FIELD_CLOSING = 0.45
UNMARKED_CLOSING = 0.8
"""With no marker, the gaps between the nuclei are all there is to close."""
OWN_CLOSING = 1.2
NECK, NECK_DEPTH = 0.87, 0.15
"""Two acini are parted at a waist that is this share of the narrower one's width, and this much less."""
JUNCTION_SHARE = 0.65
"""A region with this much of itself inside its neighbours' balls is no acinus."""
THINNEST = 0.9
DEEPEST = 25.0
SMALLEST = 0.2


def grown(mask: NDArray, spacing: NDArray, radius: float) -> NDArray[np.bool_]:
    return distance_inside(~mask, spacing, 1.01 * radius) <= radius


def eroded(mask: NDArray, spacing: NDArray, radius: float) -> NDArray[np.bool_]:
    return distance_inside(mask, spacing, 1.01 * radius) > radius


def enclosed(mask: NDArray, spacing: NDArray, radius: float, *, open_ends: bool = False) -> NDArray[np.bool_]:
    """A closing, with holes filled between its two steps so that a broken shell keeps its lumen.

    With `open_ends`, whatever reaches the first or last slice is taken to go on beyond it.
    """
    margin = np.ceil(radius / spacing).astype(int) + 1
    if open_ends:
        margin[:-2] = 0
    padded = np.pad(mask, [(size, size) for size in margin])
    closed = eroded(fill_planes(grown(padded, spacing, radius)), spacing, radius)
    return fill_planes(closed[tuple(map(slice, margin, margin + mask.shape, strict=True))])


def outline_acini(stained: NDArray, spacing: NDArray, *, marked: bool) -> NDArray[np.int32]:
    """Number each acinus, cluster or lone cell. Numbers may be skipped."""
    solid = enclosed(stained, spacing, FIELD_CLOSING if marked else UNMARKED_CLOSING, open_ends=True)
    smallest = SMALLEST / np.maximum(spacing, 1 / np.array(solid.shape)).prod()
    solid = drop_specks(solid, smallest)
    depth = smooth(distance_inside(solid, spacing, DEEPEST), 0.2 / spacing)
    labels = flood(depth, solid, neck=NECK, depth=NECK_DEPTH, smallest=smallest)
    _share_out_junctions(labels, depth, spacing)
    labels = _join_thin(labels, depth)
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if box is not None:
            _close_alone(labels[box], number, stained[box], spacing)
    return labels


def _share_out_junctions(labels: NDArray, depth: NDArray, spacing: NDArray) -> None:
    """Where three acini meet, the filled gel between them is a peak too. It goes to the balls that fit in them."""
    regions = {}
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if box is not None:
            regions[number] = np.argwhere(labels[box] == number) + [part.start for part in box]
    if len(regions) < 4:
        return
    numbers = np.array(list(regions))
    peaks = np.array([voxels[depth[tuple(voxels.T)].argmax()] for voxels in regions.values()])
    centres, radii = peaks * spacing, depth[tuple(peaks.T)]
    for place, voxels in enumerate(regions.values()):
        near = np.linalg.norm(centres - centres[place], axis=1) < radii + radii[place]
        near[place] = False
        if np.count_nonzero(near := near & (radii > 0)) < 3:
            continue
        within = radii[near] - cdist(voxels * spacing, centres[near])
        if np.mean(within.max(axis=1) > 0) > JUNCTION_SHARE:
            labels[tuple(voxels.T)], radii[place] = numbers[near][within.argmax(axis=1)], 0


def _join_thin(labels: NDArray, depth: NDArray) -> NDArray:
    """A shell that the image's side has opened is one object, however its wall's thickness varies."""
    inside = labels > 0
    peaks = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(peaks, labels[inside], depth[inside])
    peaks[labels[..., [0, -1], :]] = peaks[labels[..., [0, -1]]] = 0
    thin = inside & (peaks < THINNEST)[labels]
    labels[thin] = components(thin)[thin] + len(peaks)
    return labels


def _close_alone(labels: NDArray, number: int, stained: NDArray, spacing: NDArray) -> None:
    """Close one acinus again, which drops the gel that the first closing took in between neighbours."""
    own = labels == number
    stain = own & stained
    margin = [(0, 0)] * (own.ndim - 2) + [(1, 1)] * 2
    core = eroded(np.pad(own, margin), spacing, OWN_CLOSING)[..., 1:-1, 1:-1]
    core &= stain.any(axis=(-2, -1), keepdims=True)
    body = enclosed(stain | core, spacing, OWN_CLOSING)
    labels[own] = 0
    labels[body & (labels == 0)] = number
