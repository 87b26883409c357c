"""A set of tiles, read as they are needed for matching."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import Image, InputError, Region
from cellgraph.imaging.stitching.matching import Match, match_depth, match_planes, overlap_slices

CACHE_BYTES = 400e6
TILES_SAMPLED = 6
COARSE_SIDE = 512
SMALLEST_SIDE = 16
SAMPLED_SIDE = 1024


class TileSet:
    """Tiles of one kind, with the `background` value of each channel.

    They are matched on one `channel`, or on all of them, each weighed against its noise.
    """

    def __init__(self, tiles: Sequence[Image], channel: str | int | None = None) -> None:
        _require_alike(tiles)
        self.tiles = tiles
        self.sizes = np.array([tile.shape[-2:] for tile in tiles])
        self.size = np.median(self.sizes, axis=0)
        self.background, noise = _survey(tiles)
        self._channels = list(range(len(noise))) if channel is None else [tiles[0].channel_index(channel)]
        self._weights = (1 / noise[self._channels]).astype(np.float32)
        self._plane = lru_cache(max(2, int(CACHE_BYTES / (4 * self.size.prod()))))(self._flattened)

    def match(self, pair: Sequence[int], expected: NDArray, reach: NDArray | float) -> Match | None:
        """The match of two tiles within `reach` of an expected (y, x) offset."""
        first, second = pair
        match = match_planes(self._plane(first), self._plane(second), expected - reach, expected + reach)
        if match is None or self.tiles[0].ndim == 2:
            return match
        windows = overlap_slices(self.sizes[first], self.sizes[second], np.rint(match.offset).astype(int))
        stacks = (
            self._read(tile, (slice(None), *window)) for tile, window in zip(pair, windows, strict=True)
        )
        return replace(match, offset=np.array([0, *match.offset]) + match_depth(*stacks))

    def match_roughly(self, pair: Sequence[int], expected: NDArray, reach: NDArray) -> Match | None:
        """The same in y and x on reduced tiles, which keeps a wide search quick."""
        factor = int(np.ceil(self.size.max() / COARSE_SIDE))
        first, second = (_binned(self._plane(tile), factor) for tile in pair)
        match = match_planes(first, second, (expected - reach) / factor, (expected + reach) / factor)
        return match and replace(match, offset=match.offset * factor)

    def _flattened(self, tile: int) -> NDArray:
        pixels = self._read(tile, None)
        return pixels.mean(axis=0) if pixels.ndim == 3 else pixels

    def _read(self, tile: int, region: Region | None) -> NDArray:
        planes = self.tiles[tile].read(region, channels=self._channels)
        mixed = np.multiply(planes[0], self._weights[0], dtype=np.float32)
        for plane, weight in zip(planes[1:], self._weights[1:], strict=True):
            mixed += plane * weight
        if planes.dtype.kind == "f" and not (finite := np.isfinite(mixed)).all():
            mixed[~finite] = self.background[self._channels] @ self._weights
        return mixed


def _require_alike(tiles: Sequence[Image]) -> None:
    first = tiles[0]
    for tile in tiles:
        if min(tile.shape[-2:]) < SMALLEST_SIDE:
            raise InputError(
                f"The tile {tile.name} is under {SMALLEST_SIDE} pixels wide, too small to stitch."
            )
        scales = [image.pixel_size["x"] for image in (first, tile) if image.pixel_size]
        differences = {
            "number of dimensions": tile.ndim != first.ndim,
            "number of channels": len(tile.channels) != len(first.channels),
            "pixel type": tile.dtype != first.dtype,
            "pixel size": bool(scales) and max(scales) > 1.01 * min(scales),
        }
        for what in (what for what, differs in differences.items() if differs):
            raise InputError(
                f"The tiles of one mosaic must be alike, but {first!r} and {tile!r} differ in {what}."
            )


def _survey(tiles: Sequence[Image]) -> tuple[NDArray, NDArray]:
    """Each channel's background and noise, from the middle of a few tiles."""
    values, steps = [], []
    for index in np.unique(np.linspace(0, len(tiles) - 1, TILES_SAMPLED).astype(int)):
        *depth, height, width = tiles[index].shape
        plane = [slice(size // 2, size // 2 + 1) for size in depth]
        middle = [
            slice(max(0, size - SAMPLED_SIDE) // 2, (size + SAMPLED_SIDE) // 2) for size in (height, width)
        ]
        rows = tiles[index].read((*plane, *middle))[..., ::16, :].astype(np.float64)
        rows = np.nan_to_num(rows.reshape(len(rows), -1), posinf=0, neginf=0)
        values.append(rows)
        steps.append(np.abs(np.diff(rows, 2)).mean(axis=1))
    darkest, dark, middling, light, lightest = np.percentile(np.hstack(values), [1, 20, 50, 80, 99], axis=1)
    # Stain on glass has a long dark tail, and fluorescence a long bright one.
    on_glass = (middling - darkest).sum() > (lightest - middling).sum()
    noise = np.max(steps, axis=0)
    return light if on_glass else dark, np.where(noise > 0, noise, noise.max() or 1)


def _binned(plane: NDArray, factor: int) -> NDArray:
    height, width = (size - size % factor for size in plane.shape)
    rows = plane[:height, :width].reshape(-1, factor, width).sum(axis=1)
    return sum((rows[:, start::factor] for start in range(1, factor)), rows[:, ::factor])
