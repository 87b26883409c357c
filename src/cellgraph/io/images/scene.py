"""What a format's module reports of a file: scenes, with their axes in the file's own order."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Scale = Mapping[str, float]
type Index = tuple[slice, ...]

UNNAMED = "Q"
CHANNEL_AXES = "CES"

# Programs write these dots per inch whatever the picture shows.
_DEFAULT_DPI = (72, 96, 100, 120, 144, 150, 180, 200, 300, 600, 1200)
_COARSEST_TAGGED_PIXEL = 20.0
_FINEST_PIXEL = 1e-5


@dataclass(frozen=True)
class Scene:
    """One array of a file.

    In `axes`, C and E are channels, S is red, green and blue, T is time, and Q is unnamed. Each index
    along any other axis, such as the positions P, R and M, is an image of its own.
    """

    axes: str
    levels: Sequence[Any]
    """Arrays that read on demand when given a slice for each axis, the largest first."""
    dtype: np.dtype
    pixel_size: Scale | None = None
    channels: Sequence[str] = ()
    name: str = ""
    positions: Sequence[Scale | None] = ()
    """The stage position in µm of each image along the position axes."""
    position_names: Sequence[str] = ()
    tiles: Sequence[Scene] = ()
    """The parts of a mosaic that the format itself lays out."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(int, self.levels[0].shape))


@dataclass(frozen=True)
class Planes:
    """An array that is read a plane at a time: `read(place, region)` gives part of the last `depth` axes."""

    shape: tuple[int, ...]
    depth: int
    read: Callable[[tuple[int, ...], Index], NDArray]

    def __getitem__(self, index: Index) -> NDArray:
        outer, region = index[: -self.depth], index[-self.depth :]
        planes = [
            self.read(place, region) for place in product(*(range(part.start, part.stop) for part in outer))
        ]
        return (planes[0] if len(planes) == 1 else np.stack(planes)).reshape(extent(index))


def extent(index: Sequence[slice]) -> tuple[int, ...]:
    return tuple(max(part.stop - part.start, 0) for part in index)


def overlap(
    region: Sequence[slice], corner: Sequence[int], shape: Sequence[int]
) -> tuple[Index, Index] | None:
    """Where a block at `corner` meets `region`: as an index into the region, and into the block."""
    ends = [
        (max(part.start, start), min(part.stop, start + size))
        for part, start, size in zip(region, corner, shape, strict=True)
    ]
    if any(low >= high for low, high in ends):
        return None
    return (
        tuple(
            slice(low - part.start, high - part.start) for (low, high), part in zip(ends, region, strict=True)
        ),
        tuple(slice(low - start, high - start) for (low, high), start in zip(ends, corner, strict=True)),
    )


def scale(x: float | None, y: float | None = None, z: float | None = None) -> Scale | None:
    """A pixel size in µm from what a file states, or None where that is missing or a screen's default."""
    stated = {"x": x, "y": y or x, "z": z}
    sizes = {
        axis: abs(float(size))
        for axis, size in stated.items()
        if size and _FINEST_PIXEL < abs(size) < math.inf
    }
    if not {"x", "y"} <= set(sizes) or any(
        math.isclose(25400 / sizes["x"], dpi, rel_tol=1e-3) for dpi in _DEFAULT_DPI
    ):
        return None
    return sizes


def tagged_scale(per_unit: Sequence[float], microns: float | None) -> Scale | None:
    """The pixel size of a resolution tag, unless it is too coarse to be a microscope's."""
    sizes = scale(*(microns / count for count in per_unit)) if microns and all(per_unit) else None
    return sizes if sizes and sizes["x"] < _COARSEST_TAGGED_PIXEL else None


def squeezed(axes: str, shape: Sequence[int]) -> tuple[str, tuple[int, ...]]:
    kept = [(axis, int(size)) for axis, size in zip(axes, shape, strict=True) if size != 1 or axis in "YX"]
    return "".join(axis for axis, _ in kept), tuple(size for _, size in kept)
