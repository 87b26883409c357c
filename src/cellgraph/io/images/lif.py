"""Leica LIF."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellgraph.core.errors import require_extra
from cellgraph.io.images.scene import Index, Planes, Scale, Scene, scale

_WAVELENGTHS = str.maketrans("λΛ", "EE")


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    liffile = require_extra("liffile", extra="lif", purpose=f"Reading {path}")
    file = resources.enter_context(liffile.LifFile(path))
    images = [image for image in file.images if not image.is_flim and {"Y", "X"} <= set(image.sizes)]
    for image in images:
        if (
            image.memory_block.offset + image.nbytes > path.stat().st_size
            or image.memory_block.size < image.nbytes
        ):
            raise ValueError(f"the pixels of '{image.name}' are not all there")
    return [_scene(image) for image in images]


def _scene(image: Any) -> Scene:
    frame_axes = list(image.frames.frame_dims)
    outer = sorted((axis for axis in image.dims if axis not in frame_axes), key=lambda axis: axis != "M")

    def read(place: tuple[int, ...], region: Index) -> NDArray:
        return image.frame(**dict(zip(outer, place, strict=True)))[region]

    axes = [*outer, *frame_axes]
    steps = [np.diff(image.coords[axis][:2]).sum() * 1e6 if axis in image.coords else None for axis in "XYZ"]
    channels = [
        item.get("LUTName", "") for item in image.xml_element.iterfind("./Data/Image//ChannelDescription")
    ]
    for axis in {"λ", "Λ"} & set(image.coords):
        channels = [f"{length * 1e9:.0f} nm" for length in image.coords[axis]]
    return Scene(
        "".join(axis[0] for axis in axes).translate(_WAVELENGTHS),
        [Planes(tuple(image.sizes[axis] for axis in axes), len(frame_axes), read)],
        np.dtype(image.dtype),
        scale(*steps),
        channels=channels,
        name=image.name,
        positions=_positions(image.tilescan) if "M" in axes and image.tilescan else (),
    )


def _positions(scan: Any) -> list[Scale]:
    x, y = scan.tiles["pos_x"] * 1e6, scan.tiles["pos_y"] * 1e6
    x, y = (y, x) if scan.swap_xy else (x, y)
    x, y = -x if scan.flip_x else x, -y if scan.flip_y else y
    return [{"x": left, "y": top} for left, top in zip(x.tolist(), y.tolist(), strict=True)]
