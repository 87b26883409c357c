"""An image file as a list of Images: one for each scene, position and time point."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellgraph.core.errors import InputError, nearest_name
from cellgraph.core.image import Image, Region
from cellgraph.io.files import damage_reported, existing, file_stem
from cellgraph.io.images.opening import open_file
from cellgraph.io.images.scene import CHANNEL_AXES, UNNAMED, Scale, Scene, extent, squeezed
from cellgraph.io.images.views import flattened, join_tiles
from cellgraph.settings.reading import ReadSettings

log = logging.getLogger(__name__)

MOST_IMAGES = 100_000


def read_images(path: str | Path, **options: Any) -> list[Image]:
    """Each scene and time point of a file. No pixel is read until `Image.read` asks for it.

    The options are `pixel_size`, `axes` and `plane`. Overlapping stage positions become one image,
    whose `tiles` can be stitched.
    """
    settings = ReadSettings.of(**options)
    path = existing(path).absolute()
    scenes = read_scenes(path, settings)
    names = _distinct([scene.name for scene in scenes], "s") if len(scenes) > 1 else [""]
    images = []
    for number, (scene, name) in enumerate(zip(scenes, names, strict=True)):
        tiles = [list(_images(path, (number, place), tile, "")) for place, tile in enumerate(scene.tiles)]
        for place, image in enumerate(_images(path, (number,), scene, name)):
            images.append(replace(image, tiles=tuple(series[place] for series in tiles)))
    return [_finished(image, file_stem(path), settings) for image in join_tiles(images)]


def read_scenes(path: Path, settings: ReadSettings) -> list[Scene]:
    """The arrays of a file, with every axis named."""
    return [_with_axes(scene, settings.axes, path) for scene in open_file(path.absolute()).scenes]


def read_labels(path: str | Path, **options: Any) -> Image:
    """A label image or mask. A palette's indices are kept, and a stack without named axes is taken as z."""
    path = existing(path).absolute()
    scene = open_file(path).scenes[0]
    axes = squeezed(scene.axes, scene.shape)[0]
    if len(axes) == 3 and axes.endswith("YX"):
        options["axes"] = "ZYX" if axes[0] in f"{UNNAMED}TZ" else None
    else:
        options["axes"] = None
    if options.get("plane") == "max" and options["axes"]:
        log.warning("%s: where labels lie above each other, the projection keeps the highest.", path)
    images = read_images(path, **options)
    image = images[0]
    if path.suffix.lower() in (".png", ".bmp"):
        from cellgraph.io.images.picture import palette_indices

        if (indices := palette_indices(path)) is not None:
            return Image.from_array(indices, pixel_size=image.pixel_size, name=image.name)
    if len(images) > 1 or (len(image.channels) > 1 and not image.rgb):
        raise InputError(f"{path} has several images or channels. A label image or mask must have one.")
    if image.rgb:
        colours = image.read()
        if (colours != colours[0]).any():
            raise InputError(f"{path} is a colour picture. Save labels and masks as grey values.")
        return Image.from_array(
            colours[0], axes="ZYX"[-image.ndim :], pixel_size=image.pixel_size, name=image.name
        )
    return image


def select_scene(images: Sequence[Image], scene: str | int) -> list[Image]:
    """The time points of one scene, given by name or by 0-based index."""
    names = list(dict.fromkeys(image.scene or "" for image in images))
    typed = str(scene).strip()
    found = [name for name in names if name == typed] or [
        name for name in names if name.casefold() == typed.casefold()
    ]
    if not found and typed.isdecimal() and int(typed) < len(names):
        found = [names[int(typed)]]
    if not found:
        hint = nearest_name(typed, [name or "0" for name in names])
        raise InputError(f"The file of {images[0].name} has no scene '{typed}'. {hint}")
    return [image for image in images if (image.scene or "") == found[0]]


def _with_axes(scene: Scene, typed: str | None, path: Path) -> Scene:
    stated, shape = squeezed(scene.axes, scene.shape)
    if typed and len(typed) == len(scene.axes) != len(stated):
        typed = squeezed(typed, scene.shape)[0]
    ambiguous = UNNAMED in stated
    if typed and len(typed) == len(stated) and (ambiguous or typed.find("YX") == stated.find("YX")):
        if "S" in typed and shape[typed.index("S")] not in (3, 4):
            raise InputError(f"{path} has the shape {shape}, but S in --axes {typed} needs 3 or 4 colours.")
        letters = iter(typed)
        axes = "".join(
            next(letters) if size != 1 or axis in "YX" else UNNAMED
            for axis, size in zip(scene.axes, scene.shape, strict=True)
        )
        return scene if typed == stated else replace(scene, axes=axes, tiles=())
    if ambiguous:
        examples = "ZYX for slices, CYX for channels, TYX for time points or SYX for red, green and blue"
        if len(shape) != 3 or shape[-1] < min(shape[:-1]):
            examples = "YXC" if len(shape) == 3 else "TZCYX"[-len(shape) :]
        raise InputError(
            f"{path} has the shape {shape} and does not say what its axes are. "
            f"Name them with --axes: {examples}."
        )
    if typed and typed != stated and len(stated) > 2:
        log.warning("%s has the axes %s, so --axes %s does not apply to it.", path, stated, typed)
    return scene


def _distinct(names: Sequence[str], prefix: str) -> list[str]:
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else "_".join(filter(None, [name, f"{prefix}{number}"]))
        for number, name in enumerate(names)
    ]


def _images(path: Path, address: tuple[int, ...], scene: Scene, name: str) -> Iterator[Image]:
    sizes = dict(enumerate(scene.shape))
    axes = {place: axis for place, axis in enumerate(scene.axes) if sizes[place] > 1 or axis in "YX"}
    places = {axis: place for place, axis in axes.items()}
    spatial = tuple(places[axis] for axis in "ZYX" if axis in places)
    colour = tuple(place for place, axis in axes.items() if axis in CHANNEL_AXES)
    outer = [place for place in axes if place not in (*spatial, *colour, places.get("T"))]
    rgb = [axes[place] for place in colour] == ["S"] and sizes[colour[0]] in (3, 4)
    count = math.prod(sizes[place] for place in colour)
    stated = (
        [str(channel or "").strip() for channel in scene.channels]
        if len(scene.channels) == count
        else [""] * count
    )
    channels = ("red", "green", "blue") if rgb else tuple(_distinct(stated, ""))
    spots = list(product(*(range(sizes[place]) for place in outer)))
    times = range(sizes[places["T"]]) if "T" in places else [None]
    if len(spots) * len(times) > MOST_IMAGES:
        raise InputError(f"{path} holds {len(spots) * len(times):,} images; the limit is {MOST_IMAGES:,}.")
    spot_names = _distinct(
        scene.position_names if len(scene.position_names) == len(spots) else [""] * len(spots), "p"
    )
    dtype = np.dtype(np.uint8) if scene.dtype == bool else scene.dtype.newbyteorder("=")
    for (number, spot), time in product(enumerate(spots), times):
        fixed = dict(zip(outer, spot, strict=True)) | ({} if time is None else {places["T"]: time})
        yield Image(
            name="",
            levels=tuple(tuple(int(level.shape[place]) for place in spatial) for level in scene.levels),
            dtype=dtype,
            channels=channels,
            reader=_SceneReader(path, address, fixed, colour, spatial, dtype),
            pixel_size=scene.pixel_size,
            rgb=rgb,
            position=scene.positions[number] if len(scene.positions) == len(spots) else None,
            scene="_".join(filter(None, [name, spot_names[number] if outer else ""])) or None,
            time_point=time,
        )


def _finished(image: Image, stem: str, settings: ReadSettings) -> Image:
    name = "_".join(
        filter(None, [stem, image.scene, "" if image.time_point is None else f"t{image.time_point}"])
    )
    pixel_size = dict(image.pixel_size or {})
    position: Scale | None = image.position
    if typed := settings.pixel_size:
        stated, pixel_size = (
            pixel_size,
            pixel_size | dict(zip("xyz", typed * 2 if len(typed) == 1 else typed, strict=False)),
        )
        if position and stated:
            # Tiles keep their offsets in pixels.
            position = {
                axis: place * pixel_size.get(axis, 1) / stated.get(axis, 1)
                for axis, place in position.items()
            }
    tiles = tuple(
        _finished(replace(tile, scene=f"{image.scene or ''}_tile{number}".lstrip("_")), stem, settings)
        for number, tile in enumerate(image.tiles)
    )
    image = replace(image, name=name, position=position, tiles=tiles)
    if settings.plane and image.ndim == 3:
        image = flattened(image, settings.plane)
    if image.ndim == 2:
        pixel_size.pop("z", None)
    return replace(image, pixel_size=pixel_size or None)


@dataclass(frozen=True)
class _SceneReader:
    """Holds no open file, so that an Image can go to another process. Axes are given by their place."""

    path: Path
    address: tuple[int, ...]
    fixed: dict[int, int]
    colour: tuple[int, ...]
    spatial: tuple[int, ...]
    dtype: np.dtype

    def __call__(self, region: Region, level: int, channels: Sequence[int]) -> NDArray:
        pixels = np.empty((len(channels), *extent(region)), self.dtype)
        if not pixels.size:
            return pixels
        file = open_file(self.path)
        scene = file.scenes[self.address[0]]
        array = (scene.tiles[self.address[1]] if self.address[1:] else scene).levels[level]
        index = [
            slice(self.fixed.get(place, 0), self.fixed.get(place, 0) + 1) for place in range(len(array.shape))
        ]
        for place, part in zip(self.spatial, region, strict=True):
            index[place] = part
        # Channels that are interleaved with the pixels come in one read.
        together = bool(self.colour) and self.colour[-1] > min(self.spatial[-2:])
        order = [*self.colour, *self.spatial]
        order += [place for place in range(len(index)) if place not in order]
        last_index, block = None, pixels
        for row, channel in enumerate(channels):
            steps = np.unravel_index(channel, [array.shape[place] for place in self.colour])
            for place, step in zip(self.colour, steps, strict=True):
                index[place] = slice(int(step), int(step) + 1)
            if together:
                index[self.colour[-1]] = slice(0, array.shape[self.colour[-1]])
            if index != last_index:
                with file.lock, damage_reported(self.path):
                    block = np.asarray(array[tuple(index)]).transpose(order).reshape(-1, *pixels.shape[1:])
                last_index = list(index)
            pixels[row] = block[steps[-1] if together else 0]
        return pixels
