"""The pixels of a mosaic, blended from its tiles as they are read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import Image, Region
from cellgraph.imaging.stitching.matching import overlap_slices

WEIGHT_POWER = 1.5
BLOCK_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Blender:
    """An `Image.reader`. A tile's weight grows as a power of the distance from its edges, which hides seams.

    `trust` scales each tile's weight, and `background` fills what no tile covers.
    """

    tiles: tuple[Image, ...]
    positions: NDArray
    trust: NDArray
    background: NDArray

    def __call__(self, region: Region, level: int, channels: Sequence[int]) -> NDArray:
        start = np.array([part.start for part in region])
        shape = [max(0, part.stop - part.start) for part in region]
        pixels = np.empty((len(channels), *shape), self.tiles[0].dtype)
        # Sums are kept for a few columns at a time, so that they need little memory beside the result.
        width = max(256, BLOCK_VALUES * shape[-1] // max(1, pixels.size))
        for left in range(0, shape[-1], width):
            self._blend(pixels[..., left : left + width], np.append(start[:-1], start[-1] + left), channels)
        return pixels

    def _blend(self, block: NDArray, start: NDArray, channels: Sequence[int]) -> None:
        shape = block.shape[1:]
        precision = np.promote_types(block.dtype, np.float32)
        sums, weights = np.zeros(block.shape, precision), np.zeros(shape, precision)
        offsets = self.positions - start
        ends = offsets + [tile.shape for tile in self.tiles]
        for index in np.flatnonzero(((offsets < shape) & (ends > 0)).all(axis=1)):
            tile = self.tiles[index]
            here, there = overlap_slices(shape, tile.shape, offsets[index])
            rows, columns = (_ramp(tile.shape[axis])[there[axis]].astype(precision) for axis in (-2, -1))
            weight = np.outer(rows * float(self.trust[index]), columns)
            weights[here] += weight
            sums[(slice(None), *here)] += tile.read(there, channels=channels) * weight
        bare = weights == 0
        weights[bare] = 1
        sums /= weights
        sums[:, bare] = self.background[list(channels), np.newaxis]
        block[...] = sums if block.dtype.kind == "f" else np.rint(sums, out=sums)


def _ramp(length: int) -> NDArray:
    return (np.minimum(np.arange(length), np.arange(length)[::-1]) + 1.0) ** WEIGHT_POWER
