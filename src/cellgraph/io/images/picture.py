"""PNG, JPEG and BMP."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import BmpImagePlugin, ImageFile, JpegImagePlugin, PngImagePlugin

from cellgraph.core.errors import InputError
from cellgraph.io.images.scene import Planes, Scene, tagged_scale

MOST_PIXELS = 2**30
# Even a blank picture of one bit a pixel compresses no further.
_MOST_PIXELS_PER_BYTE = 8300
_PNG_DEPTH_AT = 24
_KINDS: dict[bytes, Callable[[Path], ImageFile.ImageFile]] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    picture, deep = _open(path)
    with picture:
        pixels = picture.width * picture.height
        if pixels > min(MOST_PIXELS, _MOST_PIXELS_PER_BYTE * path.stat().st_size):
            raise InputError(
                f"{path} claims {picture.width:,} × {picture.height:,} pixels. Its header is damaged, "
                f"or it is over the limit of {MOST_PIXELS:,}: save so large an image as a tiled TIFF."
            )
        grey = picture.mode in ("1", "L", "LA") or picture.mode.startswith("I") or _has_grey_palette(picture)
        shape = (picture.height, picture.width) if grey else (picture.height, picture.width, 3)
        pixel_size = tagged_scale(picture.info.get("dpi", (0, 0)), 25400)

    @cache
    def decoded() -> NDArray:
        if deep and not (picture.mode.startswith("I")):
            import imagecodecs  # Pillow keeps only 8 bits of colour.

            samples = imagecodecs.png_decode(path.read_bytes())
            return samples[..., [0] * 3 if samples.shape[-1] == 2 else slice(3)]
        with _open(path)[0] as again:
            mode = again.mode if deep else "L" if grey else "RGB"
            return np.asarray(again if mode == again.mode else again.convert(mode))

    planes = Planes(shape, len(shape), lambda _, region: decoded()[region])
    return [Scene("YXS"[: len(shape)], [planes], np.dtype(np.uint16 if deep else np.uint8), pixel_size)]


def palette_indices(path: Path) -> NDArray | None:
    with _open(path)[0] as picture:
        return np.asarray(picture) if picture.mode == "P" else None


def _open(path: Path) -> tuple[ImageFile.ImageFile, bool]:
    """The picture, whatever its extension says, and whether it has 16 bits a sample."""
    with path.open("rb") as file:
        start = file.read(_PNG_DEPTH_AT + 1)
    if start[:2] not in _KINDS:
        raise ValueError("it does not start like a picture")
    return _KINDS[start[:2]](path), start.startswith(b"\x89P") and start[_PNG_DEPTH_AT] == 16


def _has_grey_palette(picture: ImageFile.ImageFile) -> bool:
    if picture.mode != "P" or picture.palette is None:
        return False
    colours = np.frombuffer(picture.palette.getdata()[1], np.uint8).reshape(
        -1, len(picture.palette.rawmode or "RGB")
    )
    return bool((colours[:, :3] == colours[:, :1]).all())
