"""Finding and outlining nuclei of a known size."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import network, outlines
from .contract import BLOCK, DIAMETER, FIRST_TYPE, NUCLEUS_TYPES, STRIDE
from .intensity import Levels, encode, intensity_levels, to_planes
from .resampling import first_sample, resample

# The confidence that makes a nucleus. Faint marks are mostly nuclei in histology, and mostly haze in fluorescence.
BRIGHTFIELD_THRESHOLD, FLUORESCENCE_THRESHOLD = 0.35, 0.55
# Enlarging further shows the network nothing more, and costs the square in time and memory.
MOST_ZOOM = 2.5


@dataclass(frozen=True)
class Nuclei:
    """Entry i of `types` belongs to label i + 1. Types mean something in H&E only."""

    labels: np.ndarray
    types: np.ndarray


def detect_nuclei(
    pixels: np.ndarray,
    *,
    diameter: float,
    brightfield: bool,
    levels: Levels | None = None,
    origin: tuple[int, int] = (0, 0),
    threshold: float | None = None,
    weights: Path = network.NUCLEUS_WEIGHTS,
) -> Nuclei:
    """The nuclei of a (Y, X) or (Y, X, 3) image in which a typical one is `diameter` pixels across.

    For a tile, give the whole image's `levels` and the tile's (y, x) `origin` in it. Tiles then agree with
    the whole image from about five diameters inside their edges.
    """
    levels = levels or intensity_levels([pixels], brightfield=brightfield)
    threshold = threshold or (BRIGHTFIELD_THRESHOLD if brightfield else FLUORESCENCE_THRESHOLD)
    zoom = min(DIAMETER / diameter, MOST_ZOOM)
    channels = encode(resample(to_planes(pixels, levels, brightfield=brightfield), zoom, origin), brightfield)
    top, left = (first_sample(start, zoom) % BLOCK for start in origin)
    maps = network.draw_maps(weights, network.pad_to_blocks(channels, top, left))

    rows, columns = (
        _map_positions(*axis, zoom) for axis in zip(origin, pixels.shape, maps.shape[1:], strict=False)
    )
    peaks = outlines.find_peaks(maps, math.log(threshold / (1 - threshold)))
    seeds = np.column_stack([_nearest(rows, peaks[:, 0]), _nearest(columns, peaks[:, 1])])
    # Peaks in the padding can fall on one pixel of the image's edge.
    distinct = np.sort(np.unique(seeds[:, 0] * len(columns) + seeds[:, 1], return_index=True)[1])
    peaks, seeds = peaks[distinct], seeds[distinct]
    labels = outlines.grow_outlines(maps, peaks, outlines.claim_cells(maps, peaks), rows, columns, seeds)
    return Nuclei(labels, np.array(NUCLEUS_TYPES)[maps[FIRST_TYPE:, peaks[:, 0], peaks[:, 1]].argmax(axis=0)])


def _map_positions(origin: int, size: int, cells: int, zoom: float) -> np.ndarray:
    """Where the centres of a tile's pixels lie on its maps, along one axis."""
    corner = first_sample(origin, zoom) // BLOCK * BLOCK
    positions = ((np.arange(origin, origin + size) + 0.5) * zoom - corner) / STRIDE - 0.5
    return np.clip(positions, 0, cells - 1)


def _nearest(positions: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return np.searchsorted((positions[1:] + positions[:-1]) / 2, cells)
