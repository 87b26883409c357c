"""Model-labelled outlines for dotted nuclei: a first network draws one round each annotated dot.

A dot lies anywhere near the middle of its nucleus. Outlines give the second network sharper targets, and
the same kind of target in every set.
"""

import dataclasses
from pathlib import Path

import numpy as np

from cellgraph.imaging.learned import network, outlines
from cellgraph.imaging.learned.contract import STRIDE, TO_COLUMN, TO_ROW
from cellgraph.imaging.learned.intensity import encode, intensity_levels, to_planes

from .data import Example


def outline_dots(example: Example, weights: Path) -> Example:
    """The example with labels, of which number i + 1 belongs to dot i. The dotted set needs no resampling."""
    levels = intensity_levels([example.pixels], brightfield=True)
    channels = encode(to_planes(example.pixels, levels, brightfield=True), True)
    maps = _mean_of_flips(weights, network.pad_to_blocks(channels))
    last_cell = np.array(example.pixels.shape[:2]) // STRIDE - 1
    cells = np.clip(example.dots[:, :2] // STRIDE, 0, last_cell).astype(int)
    way = maps[TO_ROW : TO_COLUMN + 1, cells[:, 0], cells[:, 1]].T
    centres = np.clip(np.rint(cells + way.clip(-1.5, 1.5)), 0, last_cell).astype(int)
    # Dots that the network takes for one nucleus stay where they were put.
    crowded = (np.abs(centres[:, None] - centres).max(axis=2) <= 2).sum(axis=1) > 1
    centres[crowded] = cells[crowded]
    rows, columns = (
        np.clip((np.arange(size) + 0.5) / STRIDE - 0.5, 0, count - 1)
        for size, count in zip(example.pixels.shape[:2], maps.shape[1:], strict=True)
    )
    labels = outlines.grow_outlines(
        maps, centres, outlines.claim_cells(maps, centres), rows, columns, centres * STRIDE
    )
    return dataclasses.replace(example, labels=labels.astype(np.uint16))


def _mean_of_flips(weights: Path, channels: np.ndarray) -> np.ndarray:
    views = []
    for down, right in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        maps = network.draw_maps(weights, channels[:, ::down, ::right])[:, ::down, ::right]
        maps[TO_ROW] *= down
        maps[TO_COLUMN] *= right
        views.append(maps)
    return np.ascontiguousarray(np.mean(views, axis=0))
