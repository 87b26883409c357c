"""The annotated images of the `train` rows, and the part of them that is held out to choose between models."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from cellgraph.imaging.learned.contract import NUCLEUS_TYPES

SETS = ("dsb2018", "bsst265", "tnbc", "brca-m2c")
# Dots have no size. 12 px is 6 µm, the median of the outlined H&E nuclei.
DOTTED_DIAMETER = 12.0


@dataclass(frozen=True)
class Example:
    group: str
    pixels: np.ndarray
    diameter: float
    labels: np.ndarray | None
    dots: np.ndarray | None  # row, column, type
    held_out: bool

    @property
    def brightfield(self) -> bool:
        return self.pixels.ndim == 3

    @property
    def count(self) -> int:
        return len(self.dots) if self.labels is None else int(self.labels.max())


def load_examples() -> list[Example]:
    if "CELLGRAPH_DATA" not in os.environ:
        raise SystemExit("Set CELLGRAPH_DATA to the folder that holds nuclei/.")
    examples = []
    for name in SETS:
        folder = Path(os.environ["CELLGRAPH_DATA"]) / "nuclei" / name
        rows = pd.read_csv(folder / "samples.csv").query("split == 'train'")
        examples += [_read(folder, row) for row in rows.to_dict("records")]
    return examples


def _read(folder: Path, row: dict) -> Example:
    pixels = cv2.imread(str(folder / row["file"]), cv2.IMREAD_UNCHANGED)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    group = folder.name + ("-histology" if row.get("kind") == "histology" else "")
    if folder.name == "tnbc":
        held_out = row["patient"] in (2, 5)
    else:
        held_out = zlib.crc32(str(row.get("patient", row["file"])).encode()) % 6 == 0
    if row["truth"].endswith(".csv"):
        table = pd.read_csv(folder / row["truth"])
        types = table.type.replace("tumor_epithelial", "tumour").map(NUCLEUS_TYPES.index)
        dots = np.column_stack([table.y, table.x, types]).astype(float)
        return Example(group, pixels, DOTTED_DIAMETER, None, dots, held_out)
    labels = cv2.imread(str(folder / row["truth"]), cv2.IMREAD_UNCHANGED).astype(np.uint16)
    areas = np.bincount(labels.ravel())[1:]
    return Example(
        group, pixels, float(np.median(np.sqrt(areas[areas > 0] * 4 / np.pi))), labels, None, held_out
    )
