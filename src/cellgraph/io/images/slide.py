"""The slide formats that only OpenSlide reads: MRXS, DICOM, Hamamatsu VMS, Leica SCN and Ventana."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture

from cellgraph.core.errors import require_extra
from cellgraph.io.images.scene import Index, Planes, Scene, extent, scale


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    openslide = require_extra("openslide", extra="openslide", purpose=f"Reading {path}")
    slide = resources.enter_context(openslide.OpenSlide(path))
    levels = [
        Planes((height, width, 3), 3, partial(_read, slide, level))
        for level, (width, height) in enumerate(slide.level_dimensions)
    ]
    sizes = [float(slide.properties.get(f"openslide.mpp-{axis}", 0)) for axis in "xy"]
    return [Scene("YXS", levels, np.dtype(np.uint8), scale(*sizes))]


def companion_files(path: Path) -> list[Path]:
    ending = path.suffix.lower()
    if ending == ".mrxs":
        return [path.with_suffix("")]
    if ending == ".dcm":
        return [other for other in path.parent.iterdir() if other.suffix.lower() == ending]
    if ending in (".vms", ".vmu"):
        return [other for other in path.parent.iterdir() if other.name.startswith(path.stem)]
    return []


def _read(slide: Any, level: int, place: tuple[int, ...], region: Index) -> NDArray:
    shrink = slide.level_downsamples[level]
    corner = (round(region[1].start * shrink), round(region[0].start * shrink))
    scanned = slide.read_region(corner, level, extent(region[:2])[::-1])
    # What was not scanned is transparent, and should look like glass.
    glass = Picture.new(
        "RGB", scanned.size, f"#{slide.properties.get('openslide.background-color', 'ffffff')}"
    )
    glass.paste(scanned, mask=scanned)
    return np.asarray(glass)[..., region[2]]
