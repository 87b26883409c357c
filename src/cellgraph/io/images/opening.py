"""Opening an image file through the module of its format. The last few stay open."""

import importlib
import math
import os
import threading
import weakref
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from cellgraph.core.errors import InputError
from cellgraph.io.files import IMAGE_FORMATS, damage_reported, existing
from cellgraph.io.images.scene import Scene

LONGEST_SIDE = 2**21
MOST_PLANES = 10**6
FILES_KEPT_OPEN = 4


class OpenFile:
    """A file's scenes. The file closes when the last user lets go; read from it under `lock`."""

    def __init__(self, path: Path) -> None:
        resources = ExitStack()
        weakref.finalize(self, resources.close)
        self.lock = threading.Lock()
        with damage_reported(path):
            self.scenes: list[Scene] = _format(path).open_scenes(path, resources)
        if not self.scenes:
            raise InputError(f"{path} holds no image.")
        for scene in self.scenes:
            _refuse_absurd(scene, path)


def open_file(path: Path) -> OpenFile:
    status = existing(path).stat()
    return _open_version(path, (status.st_mtime_ns, status.st_size, status.st_ino, os.getpid()))


@lru_cache(FILES_KEPT_OPEN)
def _open_version(path: Path, version: tuple[int, ...]) -> OpenFile:
    return OpenFile(path)


def source_files(path: str | Path) -> list[Path]:
    """Every file or folder that the pixels of this image depend on."""
    path = existing(path)
    companions = getattr(_format(path), "companion_files", None)
    with damage_reported(path):
        others = companions(path) if companions else []
    return [path, *sorted({other for other in others if other != path and other.exists()})]


def _format(path: Path) -> ModuleType:
    for module, endings in IMAGE_FORMATS.items():
        if path.suffix.lower() in endings:
            return importlib.import_module(f"{__package__}.{module}")
    known = ", ".join(ending for endings in IMAGE_FORMATS.values() for ending in endings)
    raise InputError(f"{path} is not an image of a known kind: {known}.")


def _refuse_absurd(scene: Scene, path: Path) -> None:
    planes = math.prod(size for axis, size in zip(scene.axes, scene.shape, strict=True) if axis not in "YX")
    if min(scene.shape) < 1 or max(scene.shape) > LONGEST_SIDE or planes > MOST_PLANES:
        raise InputError(
            f"{path} claims a size of {' × '.join(map(str, scene.shape))}. Is its header damaged? "
            f"The limits are {LONGEST_SIDE:,} pixels a side and {MOST_PLANES:,} planes."
        )
    if scene.dtype.kind not in "buif":
        raise InputError(f"{path} holds {scene.dtype} values, not intensities.")
