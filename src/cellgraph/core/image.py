"""One scene of an image file at one time point, read on demand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellgraph.core.errors import InputError, nearest_name
from cellgraph.core.units import MICRONS

type Region = tuple[slice, ...]
"""A slice, with start and stop and no step, for each spatial axis: ([z,] y, x)."""

MAX_PIXELS_AT_ONCE = 2**32


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """Pixels with their scale. Whatever the file's order, `read` gives (channel, [z,] y, x).

    `levels` holds the spatial shape of each level of a pyramid, the full size first.
    `pixel_size` is in µm by axis ("x", "y", "z"), or None. An `rgb` image has exactly the channels
    red, green and blue. `position` is the stage position of the first pixel in µm, by axis.
    """

    name: str
    levels: tuple[tuple[int, ...], ...]
    dtype: np.dtype
    channels: tuple[str, ...]
    reader: Callable[[Region, int, Sequence[int]], NDArray]
    pixel_size: Mapping[str, float] | None = None
    rgb: bool = False
    position: Mapping[str, float] | None = None
    scene: str | None = None
    time_point: int | None = None
    tiles: tuple[Image, ...] = field(default=())
    """The overlapping tiles that this image is made of, where the file holds it unstitched."""

    @classmethod
    def from_array(
        cls,
        pixels: ArrayLike,
        *,
        axes: str | None = None,
        pixel_size: float | Mapping[str, float] | None = None,
        channels: Sequence[str] | None = None,
        name: str = "image",
    ) -> Image:
        """Wrap an array. `axes` orders Y, X and any of Z, C (channels) and S (red, green, blue).

        >>> Image.from_array(np.zeros((2, 40, 60)), axes="CYX", pixel_size=0.5)
        Image('image', 40 × 60, 2 channels, 0.5 µm per pixel)
        """
        array = np.asarray(pixels)
        axes = _checked_axes(axes, array.shape)
        stored = np.transpose(array, [axes.index(axis) for axis in "CSZYX" if axis in axes])
        rgb = "S" in axes
        if not (rgb or "C" in axes):
            stored = stored[np.newaxis]
        if rgb:
            stored, channels = stored[:3], ("red", "green", "blue")
        if pixel_size is not None and not isinstance(pixel_size, Mapping):
            pixel_size = {"x": float(pixel_size), "y": float(pixel_size)}
        names = tuple(channels or map(str, range(len(stored))))
        if len(names) != len(stored):
            raise InputError(f"{name} has {len(stored)} channels, but {len(names)} names were given.")
        return cls(name, (stored.shape[1:],), stored.dtype, names, _ArrayReader(stored), pixel_size, rgb)

    def __repr__(self) -> str:
        colour = "RGB" if self.rgb else f"{len(self.channels)} channel{'s' * (len(self.channels) > 1)}"
        scale = f"{self.pixel_size['x']:.4g} µm per pixel" if self.pixel_size else "no scale"
        return f"Image({self.name!r}, {' × '.join(map(str, self.shape))}, {colour}, {scale})"

    @property
    def shape(self) -> tuple[int, ...]:
        """([z,] y, x) at full size."""
        return self.levels[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def unit(self) -> str | None:
        return MICRONS if self.pixel_size else None

    @property
    def spacing(self) -> tuple[float, ...]:
        """The step along ([z,] y, x) in the working unit: µm, or 1 where there is no scale."""
        if not self.pixel_size:
            return (1.0,) * self.ndim
        if self.ndim == 3 and "z" not in self.pixel_size:
            raise InputError(
                f"{self.name} has a pixel size but no z step. Give it as --pixel-size X,Y,Z, "
                "or analyse one plane with --plane."
            )
        return tuple(self.pixel_size[axis] for axis in "zyx"[-self.ndim :])

    def channel_index(self, channel: str | int) -> int:
        """The index of a channel given by name, in any letter case, or by 0-based index."""
        typed = str(channel).strip()
        if typed.isdecimal() and int(typed) < len(self.channels):
            return int(typed)
        names = [name.casefold() for name in self.channels]
        if typed.casefold() in names:
            return names.index(typed.casefold())
        raise InputError(f"{self.name} has no channel '{typed}'. {nearest_name(typed, self.channels)}")

    def read(
        self, region: Region | None = None, *, level: int = 0, channels: Sequence[int] | None = None
    ) -> NDArray:
        """The pixels of a region, given in that level's own pixels, as (channel, [z,] y, x)."""
        shape = self.levels[level]
        wanted = region or (slice(None),) * self.ndim
        clipped = tuple(slice(*part.indices(size)[:2]) for part, size in zip(wanted, shape, strict=True))
        channels = range(len(self.channels)) if channels is None else channels
        count = np.prod([len(channels), *(part.stop - part.start for part in clipped)], dtype=float)
        if count > MAX_PIXELS_AT_ONCE:
            raise InputError(
                f"{self.name} claims {count:.3g} pixel values; the limit is {MAX_PIXELS_AT_ONCE:.3g}."
            )
        return self.reader(clipped, level, list(channels))


@dataclass(frozen=True)
class _ArrayReader:
    pixels: NDArray

    def __call__(self, region: Region, level: int, channels: Sequence[int]) -> NDArray:
        return self.pixels[(slice(None), *region)][list(channels)]


def _checked_axes(axes: str | None, shape: tuple[int, ...]) -> str:
    if axes is None and len(shape) == 2:
        return "YX"
    if axes is None and len(shape) == 3 and shape[-1] in (3, 4):
        return "YXS"
    axes = (axes or "").upper()
    letters = set(axes)
    known = {"Y", "X"} <= letters and (letters <= set("CZYX") or letters <= set("SZYX"))
    if not known or not len(shape) == len(axes) == len(letters):
        raise InputError(f"Name the axes of an array of shape {shape}, such as axes='ZYX' or axes='CYX'.")
    return axes
