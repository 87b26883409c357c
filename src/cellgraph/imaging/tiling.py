"""Running a method over an image in overlapping tiles, so that each nucleus is counted once."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from cellgraph.core import Region
from cellgraph.imaging.fields import blocks, read_finite
from cellgraph.imaging.finder import Finder
from cellgraph.imaging.glass import Coverage
from cellgraph.imaging.label_images import Piece
from cellgraph.imaging.measuring import Columns, measure_objects
from cellgraph.imaging.view import View

TILE_PIXELS = {2: 2200**2, 3: 2**24}
TILE_BYTES = 2**27
MOST_THREADS = 4
"""Each thread holds a tile and its filtered copies, so this bounds the memory."""


@dataclass(frozen=True)
class Tile:
    """A nucleus belongs to the tile whose `core` holds its centre. `region` adds the margin."""

    core: Region
    region: Region

    @property
    def origin(self) -> tuple[int, ...]:
        return tuple(part.start for part in self.region)


@dataclass(frozen=True)
class Harvest:
    """One tile's nuclei. Centres are ([z,] y, x) in the level's pixels."""

    centres: NDArray
    columns: Columns
    piece: Piece | None


def plan_tiles(view: View, finder: Finder, most_pixels: int | None = None) -> list[Tile]:
    """Tiles of even size, within the limit unless their margins leave no room for that."""
    image, shape, alignment = view.image, np.array(view.shape), np.array(finder.alignment)
    margin = -(-np.array(finder.margin) // alignment) * alignment
    limit = most_pixels or min(
        TILE_PIXELS[image.ndim], TILE_BYTES // len(image.channels) // image.dtype.itemsize
    )
    counts = np.ones(image.ndim, int)
    while True:
        core = -(-shape // (counts * alignment)) * alignment
        room = core / np.maximum(margin, alignment)
        if math.prod(np.minimum(core + 2 * margin, shape).tolist()) <= limit or room.max() < 3:
            break
        counts[np.argmax(room)] += 1
    return [
        Tile(part, tuple(_widened(*each) for each in zip(part, margin.tolist(), view.shape, strict=True)))
        for part in blocks(view.shape, core.tolist())
    ]


def harvest_tiles(
    view: View,
    finder: Finder,
    tiles: Sequence[Tile],
    coverage: Coverage | None,
    *,
    keep_labels: bool,
    advance: Callable[[float], object] | None = None,
) -> list[Harvest]:
    """The nuclei of each tile that is not bare glass."""
    threads = min(numba.get_num_threads(), MOST_THREADS, len(tiles)) if finder.threads else 1

    def work(tile: Tile, pixels: NDArray) -> Harvest | None:
        if threads > 1:
            numba.set_num_threads(1)
        stained = _stain_channels(view, pixels)
        if coverage and not coverage.record(stained, tile.core, tile.origin):
            return None
        return _harvest(view, finder, tile, pixels, stained, keep_labels)

    # joblib draws from a generator one item at a time, which matters: not every reader is thread-safe.
    reads = ((tile, read_finite(view.image, tile.region, view.level, None)) for tile in tiles)
    harvests = []
    for harvest in _in_order(work, reads, threads):
        harvests += [harvest] if harvest else []
        if advance:
            advance(1 / len(tiles))
    return harvests


def join(harvests: Sequence[Harvest], view: View) -> tuple[NDArray, Columns]:
    """All tiles' centres and columns. With no nuclei, the columns are there and empty."""
    if not harvests:
        nothing = np.zeros((1,) * view.image.ndim, np.int32)
        channels = view.image.channels
        return measure_objects(nothing, view.spacing, np.zeros((len(channels), 1)), channels)
    columns = {name: np.concatenate([h.columns[name] for h in harvests]) for name in harvests[0].columns}
    return np.concatenate([harvest.centres for harvest in harvests]), columns


def _widened(part: slice, margin: int, size: int) -> slice:
    return slice(max(0, part.start - margin), min(size, part.stop + margin))


def _stain_channels(view: View, pixels: NDArray) -> NDArray:
    if pixels.shape[1:] == view.shape == view.fields[0].shape[1:]:
        return view.fields[0]
    return pixels if len(pixels) == len(view.stain.channels) else pixels[list(view.stain.channels)]


def _harvest(
    view: View, finder: Finder, tile: Tile, pixels: NDArray, stained: NDArray, keep_labels: bool
) -> Harvest:
    found = finder.find(stained, tile.origin)
    centres, columns = measure_objects(found.labels, view.spacing, pixels, view.image.channels)
    # Rounding makes a centre the same whichever tile measured it.
    centres = (centres + tile.origin).round(6)
    starts, stops = np.array([(part.start, part.stop) for part in tile.core]).T
    owned = ((centres + 0.5 >= starts) & (centres + 0.5 < stops)).all(axis=1)
    columns = {name: values[owned] for name, values in (columns | found.columns).items()}
    packed = tile.core != tuple(slice(0, size) for size in view.shape)
    piece = Piece.of(found.labels, tile.region, owned, packed=packed) if keep_labels else None
    return Harvest(centres[owned], columns, piece)


def _in_order(work: Callable, items: Iterator[tuple], threads: int) -> Iterator:
    if threads <= 1:
        return itertools.starmap(work, items)
    from joblib import Parallel, delayed

    parallel = Parallel(
        threads, backend="threading", return_as="generator", pre_dispatch="n_jobs", batch_size=1
    )
    return parallel(delayed(work)(*item) for item in items)
