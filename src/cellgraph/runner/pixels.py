"""Label images and masks in the cache. Zstandard packs them several times as fast as the deflate of a TIFF."""

from pathlib import Path

import imagecodecs
from numpy.typing import NDArray


def save_pixels(pixels: NDArray, path: Path) -> None:
    path.write_bytes(imagecodecs.zstd_encode(imagecodecs.numpy_encode(pixels), level=-1))


def load_pixels(path: Path) -> NDArray:
    return imagecodecs.numpy_decode(imagecodecs.zstd_decode(path.read_bytes()))
