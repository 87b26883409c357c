"""Images seen through others: one plane of a stack, and tiles laid out at their stage positions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cellgraph.core.errors import InputError
from cellgraph.core.image import Image, Region
from cellgraph.io.images.scene import extent, overlap

# In tile sizes: tiles may just touch, and anything nearer than a tenth is the same field imaged again.
_FARTHEST_NEIGHBOUR = 1.005
_NEAREST_NEIGHBOUR = 0.1


def flattened(image: Image, plane: str) -> Image:
    """A stack's `middle` plane, `max` projection, or plane of that number."""
    if plane.isdecimal() and int(plane) >= image.shape[0]:
        raise InputError(
            f"{image.name} has the planes 0 to {image.shape[0] - 1}, so --plane cannot be {plane}."
        )
    chosen = None if plane == "max" else image.shape[0] // 2 if plane == "middle" else int(plane)
    levels = tuple(level[1:] for level in image.levels if level[0] == image.shape[0])
    return replace(image, levels=levels, reader=_PlaneReader(image, chosen))


@dataclass(frozen=True)
class _PlaneReader:
    stack: Image
    plane: int | None

    def __call__(self, region: Region, level: int, channels: Sequence[int]) -> NDArray:
        first, *others = range(self.stack.shape[0]) if self.plane is None else [self.plane]
        pixels = self.stack.reader((slice(first, first + 1), *region), level, channels)
        for z in others:
            np.fmax(pixels, self.stack.reader((slice(z, z + 1), *region), level, channels), out=pixels)
        return pixels[:, 0]


def join_tiles(images: list[Image]) -> list[Image]:
    """Replace each set of images that overlap on the stage with their mosaic."""
    alike = defaultdict(list)
    for place, image in enumerate(images):
        if image.position and image.pixel_size and not image.tiles:
            alike[image.time_point, image.shape, image.channels, image.dtype, image.pixel_size["x"]].append(
                place
            )
    joined: dict[int, Image] = dict(enumerate(images))
    for places in alike.values():
        for group in _overlapping([images[place] for place in places]):
            members = [places[member] for member in group]
            mosaic = _mosaic([joined.pop(place) for place in members])
            joined[members[0]] = mosaic
    result = [joined[place] for place in sorted(joined)]
    if len({image.scene for image in result}) == 1:
        return [replace(image, scene=None) for image in result]
    return result


def _corners(tiles: Sequence[Image]) -> NDArray:
    """Each tile's (y, x) in pixels."""
    return np.array(
        [[(tile.position or {})[axis] / (tile.pixel_size or {})[axis] for axis in "yx"] for tile in tiles]
    )


def _overlapping(images: Sequence[Image]) -> list[NDArray]:
    if len(images) < 2:
        return []
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    tree = KDTree(_corners(images) / images[0].shape[-2:])
    repeated = tree.query(tree.data, k=2, p=np.inf)[0][:, 1] < _NEAREST_NEIGHBOUR
    if repeated.all():
        return []
    count, labels = connected_components(tree.sparse_distance_matrix(tree, _FARTHEST_NEIGHBOUR, p=np.inf))
    groups = [np.flatnonzero(labels == label) for label in range(count)]
    return [group for group in groups if len(group) > 1 and not repeated[group].any()]


def _mosaic(tiles: list[Image]) -> Image:
    first, corners = tiles[0], _corners(tiles)
    offsets = np.rint(corners - corners.min(axis=0)).astype(int)
    shape = (*first.shape[:-2], *(offsets.max(axis=0) + first.shape[-2:]).tolist())
    position = {axis: min((tile.position or {})[axis] for tile in tiles) for axis in "xy"}
    reader = _MosaicReader(tuple(tiles), offsets.tolist())
    return replace(first, levels=(shape,), reader=reader, position=position, tiles=tuple(tiles))


@dataclass(frozen=True)
class _MosaicReader:
    tiles: tuple[Image, ...]
    offsets: list[list[int]]

    def __call__(self, region: Region, level: int, channels: Sequence[int]) -> NDArray:
        pixels = np.zeros((len(channels), *extent(region)), self.tiles[0].dtype)
        for tile, offset in zip(self.tiles, self.offsets, strict=True):
            if shared := overlap(region, [0] * (tile.ndim - 2) + offset, tile.shape):
                pixels[(slice(None), *shared[0])] = tile.reader(shared[1], 0, channels)
        return pixels
