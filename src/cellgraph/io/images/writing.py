"""Writing images with their scale. TIFF is written in tiles, so an image need never be in memory whole."""

import math
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellgraph.core.errors import InputError
from cellgraph.core.image import Image
from cellgraph.io.atomic import atomic_path

TILE = 512
TILES_READ_AT_ONCE = 16
LARGEST_WITHOUT_PYRAMID = 8192
SHRINK = 4
_COMPRESSED_AT_ONCE = 2**25


def write_image(
    path: str | Path,
    pixels: Image | ArrayLike,
    *,
    like: Image | None = None,
    pixel_size: float | Mapping[str, float] | None = None,
    axes: str | None = None,
    labels: bool = False,
) -> None:
    """Write OME-TIFF or PNG, with `pixel_size` or the scale of `like`.

    An array is ([z,] y, x), has a channel axis before those of `like`, or has `axes`.
    A large TIFF gets a pyramid, in which `labels` are not averaged.
    """
    path = Path(path)
    image = pixels if isinstance(pixels, Image) else _as_image(np.asarray(pixels), like, axes)
    if pixel_size is not None and not isinstance(pixel_size, Mapping):
        pixel_size = {"x": pixel_size, "y": pixel_size}
    image = replace(image, pixel_size=pixel_size or (like or image).pixel_size)
    if path.suffix.lower() not in (".tif", ".tiff", ".png"):
        raise InputError(f"{path} must end in .ome.tif, .tif or .png.")
    with atomic_path(path) as partial:
        if path.suffix.lower() == ".png":
            _write_png(partial, image)
        else:
            _write_tiff(partial, image, labels, path.name)


def _as_image(array: NDArray, like: Image | None, axes: str | None) -> Image:
    if array.dtype == bool:
        array = array.view(np.uint8)
    elif array.dtype.kind in "iu" and array.dtype.itemsize == 8:  # OME has no such type.
        low, high = array.min(initial=0), array.max(initial=0)
        array = array.astype(
            np.float64 if max(-int(low), high) >= 2**31 else np.int32 if low < 0 else np.uint32
        )
    names = None
    if axes is None and like and array.ndim == like.ndim + 1:
        same = len(array) == len(like.channels)
        axes, names = (
            ("S" if like.rgb and same else "C") + "ZYX"[-like.ndim :],
            like.channels if same else None,
        )
    elif axes is None and array.ndim == 3 and (like or array.shape[-1] not in (3, 4)):
        axes = "ZYX"
    return Image.from_array(array, axes=axes, channels=names)


def _write_png(path: Path, image: Image) -> None:
    import imagecodecs

    if (
        image.ndim > 2
        or (len(image.channels) > 1 and not image.rgb)
        or image.dtype not in (np.uint8, np.uint16)
    ):
        raise InputError(
            f"A PNG holds one grey or colour plane of 8 or 16 bits. Write {image!r} as .ome.tif."
        )
    path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(np.moveaxis(image.read(), 0, -1))))


def _write_tiff(path: Path, image: Image, labels: bool, name: str) -> None:
    from tifffile import TiffWriter

    longest = max(image.shape[-2:])
    levels = math.ceil(math.log(longest / 2048, SHRINK)) if longest > LARGEST_WITHOUT_PYRAMID else 0
    large = math.prod(image.shape) * len(image.channels) * image.dtype.itemsize > 2**31
    options: dict[str, Any] = {"subifds": levels or None, "metadata": _metadata(image, name)}
    if image.pixel_size:
        options |= {
            "resolution": [1e4 / image.pixel_size[axis] for axis in "xy"],
            "resolutionunit": "CENTIMETER",
        }
    with ExitStack() as resources, TiffWriter(path, bigtiff=large, ome=True) as tiff:
        for level in range(levels + 1):
            smaller = None
            if level < levels:
                shape = (
                    len(image.channels),
                    *image.shape[:-2],
                    *(-(-side // SHRINK) for side in image.shape[-2:]),
                )
                scratch = resources.enter_context(tempfile.TemporaryFile(dir=path.parent))
                smaller = np.memmap(scratch, image.dtype, "w+", shape=shape)
            tile = tuple(min(TILE, -(-side // 16) * 16) for side in image.shape[-2:])
            tiff.write(
                _tiles(image, smaller, labels),
                shape=(*image.shape, 3) if image.rgb else (len(image.channels), *image.shape),
                dtype=image.dtype,
                tile=tile,
                photometric="rgb" if image.rgb else "minisblack",
                compression="zlib",
                compressionargs={"level": 1},
                buffersize=_COMPRESSED_AT_ONCE,
                **options,
            )
            if smaller is not None:
                image = Image.from_array(smaller, axes=("S" if image.rgb else "C") + "ZYX"[-image.ndim :])
                options = {"subfiletype": 1, "metadata": None}


def _metadata(image: Image, name: str) -> dict[str, Any]:
    space = "ZYX"[-image.ndim :]
    sizes = {f"PhysicalSize{axis.upper()}": float(size) for axis, size in (image.pixel_size or {}).items()}
    # Not a random id, so that the same image gives the same bytes.
    metadata = {"UUID": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{name} {image!r}")), **sizes}
    if image.rgb:
        return metadata | {"axes": f"{space}S"}
    return metadata | {"axes": f"C{space}", "Channel": {"Name": list(image.channels)}}


def _tiles(image: Image, smaller: NDArray | None, labels: bool) -> Iterator[NDArray]:
    """The tiles in the file's order. On the way, fill the next level of the pyramid."""
    height, width = image.shape[-2:]
    groups = [[0, 1, 2]] if image.rgb else [[channel] for channel in range(len(image.channels))]
    planes = [(slice(z, z + 1),) for z in range(image.shape[0])] if image.ndim == 3 else [()]
    step = TILE * TILES_READ_AT_ONCE
    for channels, plane, top, left in product(groups, planes, range(0, height, TILE), range(0, width, step)):
        block = image.read((*plane, slice(top, top + TILE), slice(left, left + step)), channels=channels)
        if smaller is not None:
            place = [
                slice(start // SHRINK, (start + size) // SHRINK)
                for start, size in ((top, TILE), (left, step))
            ]
            smaller[(slice(channels[0], channels[-1] + 1), *plane, *place)] = _shrunk(block, labels)
        flat = block.reshape(len(channels), *block.shape[-2:])
        for start in range(0, flat.shape[-1], TILE):
            part = flat[..., start : start + TILE]
            yield np.stack(list(part), axis=-1) if image.rgb else np.ascontiguousarray(part[0])


def _shrunk(block: NDArray, labels: bool) -> NDArray:
    if labels:
        return block[..., ::SHRINK, ::SHRINK]
    padding = [(0, 0)] * (block.ndim - 2) + [(0, -side % SHRINK) for side in block.shape[-2:]]
    padded = np.pad(block, padding, mode="edge")
    rows = sum(padded[..., start::SHRINK, :].astype(np.float32) for start in range(SHRINK))
    means = sum(np.asarray(rows)[..., start::SHRINK] for start in range(SHRINK)) / SHRINK**2
    return np.asarray(means) if block.dtype.kind == "f" else np.rint(means)
