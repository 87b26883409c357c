"""OME-Zarr: single images, the layout of bioformats2raw, and plates."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from cellgraph.core.errors import require_extra
from cellgraph.io.images.scene import UNNAMED, Scene, scale
from cellgraph.io.lengths import microns_per

_DEEPEST_IMAGE = 3  # A plate's row, column and field.
_AXIS_TYPES = {"time": "T", "channel": "C"}
_COLOURS = ["FF0000", "00FF00", "0000FF"]


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    zarr = require_extra("zarr", extra="zarr", purpose=f"Reading {path}")
    root = zarr.open(path, mode="r")
    if isinstance(root, zarr.Array):
        return [Scene(UNNAMED * (root.ndim - 2) + "YX", [root], np.dtype(root.dtype))]
    scenes = list(_scenes(root, _DEEPEST_IMAGE))
    return scenes[:1] + [scene for scene in scenes[1:] if scene.name not in ("label image", "macro image")]


def _scenes(group: Any, depth: int) -> Iterator[Scene]:
    attributes = dict(group.attrs.get("ome", group.attrs))
    if "multiscales" in attributes:
        yield _scene(group, attributes)
    elif depth:
        for name, child in sorted(group.groups(), key=lambda item: (len(item[0]), item[0])):
            if name not in ("labels", "tables", "OME"):
                yield from _scenes(child, depth - 1)


def _scene(group: Any, attributes: dict[str, Any]) -> Scene:
    pyramid = attributes["multiscales"][0]
    levels = [group[dataset["path"]] for dataset in pyramid["datasets"]]
    axes = [axis if isinstance(axis, dict) else {"name": axis} for axis in pyramid.get("axes", "tczyx")]
    letters = "".join(
        _AXIS_TYPES.get(
            axis.get("type", ""), axis["name"].upper() if axis["name"] in tuple("tczyxTCZYX") else UNNAMED
        )
        for axis in axes
    )
    steps, origin = np.ones(len(axes)), np.zeros(len(axes))
    for owner in (pyramid["datasets"][0], pyramid):
        for change in owner.get("coordinateTransformations", []):
            steps, origin = (
                steps * change.get("scale", 1),
                origin * change.get("scale", 1) + change.get("translation", 0),
            )
    units = np.array([microns_per(axis.get("unit")) or 0 for axis in axes])
    sizes, places = (dict(zip(letters, (values * units).tolist(), strict=True)) for values in (steps, origin))

    channels = attributes.get("omero", {}).get("channels", [])
    names = [str(channel.get("label", "")) for channel in channels]
    # The format has no mark for colour pictures: converters give them three unnamed channels of 8 bits.
    unnamed = all(
        name.lower().startswith(("channel", "red", "green", "blue")) or len(name) < 2 for name in names
    )
    if (
        [channel.get("color", "").upper() for channel in channels] == _COLOURS
        and unnamed
        and levels[0].dtype == np.uint8
    ):
        letters = letters.replace("C", "S")
    return Scene(
        letters,
        levels,
        np.dtype(levels[0].dtype),
        scale(*(sizes.get(axis) for axis in "XYZ")),
        channels=names,
        name=group.path.replace("/", "_") if "/" in group.path else pyramid.get("name") or group.path,
        positions=[{"x": places["X"], "y": places["Y"]}],
    )
