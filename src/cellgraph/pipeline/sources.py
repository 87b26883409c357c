"""Where each sample of a sheet comes from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import io
from cellgraph.core import Image
from cellgraph.runner import content_hash, progress

OWN_FILES = ("nuclei", "mask", "region")


@dataclass(frozen=True)
class ImageSource:
    """One sample's image: a scene of a file, or the sheet's rows for its tiles.

    `content` stands for all that the pixels depend on, and `own_files` are the user's label image, mask
    and region, each as its path and content.
    """

    name: str
    file: Path
    content: Any
    read_options: Mapping[str, Any]
    scene: int = 0
    tile_rows: pd.DataFrame | None = None
    needs_stitching: bool = False
    stitched: bool = False
    own_files: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    def open(self) -> Image:
        return replace(io.read_images(self.file, **self.read_options)[self.scene], name=self.name)

    @property
    def identity(self) -> list[Any]:
        return [self.name, self.content, self.scene, self.read_options]


def hash_files(sheet: pd.DataFrame) -> dict[str, str]:
    """By path, the content of each file that a sheet names. One that cannot be read is left out."""
    paths = list(dict.fromkeys(sheet.filter(["file", *OWN_FILES]).stack().dropna()))
    hashes = {}
    with progress("Checking the files", total=len(paths)) as advance:
        for path in paths:
            try:
                hashes[path] = " ".join(map(content_hash, _parts(Path(path))))
            except OSError, ValueError:
                # Opening it later gives the reason, as that sample's failure.
                continue
            finally:
                advance()
    return hashes


def _parts(path: Path) -> Iterable[Path]:
    return io.source_files(path) if io.is_image(path) else [path]
