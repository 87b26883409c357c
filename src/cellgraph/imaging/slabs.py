"""Nuclei of a stack from the projections of overlapping slabs, each found once and given its depth."""

import math

import numpy as np
from numpy.typing import NDArray

from cellgraph.imaging.basins import Labels, keep_labels, label_sums
from cellgraph.imaging.filters import smooth
from cellgraph.imaging.finder import Finder, Found
from cellgraph.imaging.stains import Stain


def project(pixels: NDArray, stain: Stain) -> NDArray:
    """The most strongly stained value along z."""
    return pixels.min(axis=1) if stain.brightfield else pixels.max(axis=1)


def slab_finder(planar: Finder, stain: Stain, depth: int, overlap: float, nucleus_slices: float) -> Finder:
    """Run a method for planes on slabs of `depth` slices, for nuclei that are `nucleus_slices` deep."""
    stride = max(1, round(depth * (1 - overlap)))

    def find(pixels: NDArray, origin: tuple[int, ...]) -> Found:
        signal = smooth(stain.signal(pixels), (nucleus_slices / 6, 0, 0))
        labels, count = np.zeros(signal.shape, np.int32), 0
        for start in range(0, max(1, len(signal) - depth + stride), stride):
            outlines = planar.find(project(pixels[:, start : start + depth], stain), origin[1:]).labels
            count = _extrude(outlines, signal, range(start, start + depth), nucleus_slices, labels, count)
        return Found(keep_labels(labels, label_sums(labels) > 0))

    margin = (depth + math.ceil(2 * nucleus_slices), *planar.margin)
    return Finder(find, (stride, *planar.alignment), margin)


def _extrude(outlines: Labels, signal: NDArray, slab: range, reach: float, labels: Labels, count: int) -> int:
    """Add the outlines that peak in this slab to `labels`, over the slices where they are half as bright."""
    rows, columns = np.nonzero(outlines)
    if not len(rows):
        return count
    owners = outlines[rows, columns] - 1
    areas = np.bincount(owners)
    slices = np.arange(max(0, slab.start - math.ceil(reach)), min(len(signal), slab.stop + math.ceil(reach)))
    profiles = np.array([np.bincount(owners, signal[z, rows, columns]) for z in slices])
    objects, in_slab = np.arange(len(areas)), (slices >= slab.start) & (slices < slab.stop)
    peaks = np.where(in_slab[:, None], profiles, -np.inf).argmax(axis=0)
    tops = profiles[peaks, objects]
    # An outline that grows brighter beyond the slab is the cap of a nucleus that belongs to another one.
    around = profiles[np.clip([peaks - 1, peaks + 1], 0, len(slices) - 1), objects].max(axis=0)
    taken = np.bincount(owners, labels[slices[peaks][owners], rows, columns] > 0)
    is_new = (tops >= around) & (taken < areas / 2)
    dim = np.cumsum(profiles < (tops + profiles.min(axis=0)) / 2, axis=0)
    lit = (profiles >= (tops + profiles.min(axis=0)) / 2) & (dim == dim[peaks, objects]) & is_new
    lit &= np.abs(slices[:, None] - slices[peaks]) <= max(1, 0.6 * reach)
    for z, present in zip(slices, lit, strict=True):
        free = present[owners] & (labels[z, rows, columns] == 0)
        labels[z, rows[free], columns[free]] = count + 1 + owners[free]
    return count + len(areas)
