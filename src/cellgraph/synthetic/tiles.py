"""A picture cut into the overlapping tiles that a motorised stage would have taken."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.synthetic.microscope import vignette


@dataclass(frozen=True, eq=False)
class Tile:
    """A tile's pixels, its place in the grid, and the true position of its first pixel."""

    pixels: NDArray
    row: int
    col: int
    x: int
    y: int


def cut_tiles(
    pixels: NDArray,
    rows: int,
    columns: int,
    *,
    overlap: float = 0.15,
    jitter: int = 4,
    skew: int = 0,
    noise: float = 2.0,
    vignetting: float = 0.15,
    seed: int = 0,
) -> list[Tile]:
    """Cut an array whose last axes are y and x into equal tiles, row by row.

    Neighbours share about `overlap` of a side. Each tile is off by up to `jitter` pixels, and drifts by `skew`
    pixels per step, as under a camera that is slightly turned. It gets its own vignette, and Gaussian `noise`
    in grey levels.

    >>> [tile.pixels.shape for tile in cut_tiles(np.zeros((2, 100, 190)), 1, 2, overlap=0.1, jitter=0)]
    [(2, 100, 100), (2, 100, 100)]
    """
    random = np.random.default_rng(seed)
    counts = np.array([rows, columns])
    room = np.array(pixels.shape[-2:]) - 2 * jitter - skew * (counts[::-1] - 1)
    size = (room / (counts - (counts - 1) * overlap) + 1e-9).astype(int)
    step = (room - size) // np.maximum(counts - 1, 1)
    light = vignette(tuple(size), vignetting)
    tiles = []
    for row, column in np.ndindex(rows, columns):
        drift = skew * np.array([column, rows - 1 - row])
        y, x = (step * (row, column) + drift + random.integers(0, 2 * jitter + 1, 2)).tolist()
        seen = pixels[..., y : y + size[0], x : x + size[1]] * light
        seen += noise * random.standard_normal(seen.shape, np.float32)
        if pixels.dtype.kind in "iu":
            seen = np.clip(np.rint(seen), np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max)
        tiles.append(Tile(seen.astype(pixels.dtype), row, column, x, y))
    return tiles
