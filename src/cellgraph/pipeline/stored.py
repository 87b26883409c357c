"""A sample's cells, outlines and masks between stages: plain files in a folder of the cache."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellgraph import imaging, io
from cellgraph.core import Cells, Tissue
from cellgraph.pipeline.cell_types import retyped
from cellgraph.pipeline.sources import ImageSource
from cellgraph.runner import Cache, fingerprint, load_frame, load_pixels, save_frame, save_pixels

MOST_CELLS_IN_ONE_TABLE = 2_000_000


@dataclass(frozen=True)
class StoredSample:
    """A handle that is cheap to send to a worker. `new_types` is applied whenever it is loaded."""

    name: str
    folder: Path
    source: ImageSource | None = None
    new_types: Mapping[str, str | None] = field(default_factory=dict)

    @cached_property
    def about(self) -> dict[str, Any]:
        """The `count`, `unit`, `ndim` and `types` of the cells as they were stored."""
        return json.loads((self.folder / "about.json").read_bytes())

    @property
    def identity(self) -> list[Any]:
        return [self.folder.name, self.new_types]

    def cells(self) -> Cells:
        return retyped(Tissue(self._stored_cells()), self.new_types).cells

    def tissue(self) -> Tissue:
        if self.source is None:
            return Tissue(self.cells())
        image = self.source.open()
        labels = None if imaging.is_large(image) else load_pixels(self.folder / "outlines").astype(np.int32)
        masks = {
            name: load_pixels(self.folder / f"mask_{place}") for place, name in enumerate(self.about["masks"])
        }
        return retyped(Tissue(self._stored_cells(), image, labels, masks), self.new_types)

    def _stored_cells(self) -> Cells:
        points, table = np.load(self.folder / "points.npy"), load_frame(self.folder / "table")
        return Cells(points, unit=self.about["unit"], table=table, sample=self.name)


class OnDemand(Sequence[Any]):
    """Samples that are loaded one at a time, because a cohort of slides does not fit in memory."""

    def __init__(self, samples: Sequence[StoredSample], load: Callable[[StoredSample], Any]) -> None:
        self._samples, self._load = samples, load

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, place: Any) -> Any:
        return self._load(self._samples[place])


def cells_of_all(samples: Sequence[StoredSample]) -> Sequence[Cells]:
    cells = OnDemand(samples, StoredSample.cells)
    return list(cells) if fit_one_table(samples) else cells


def fit_one_table(samples: Sequence[StoredSample]) -> bool:
    return sum(sample.about["count"] for sample in samples) <= MOST_CELLS_IN_ONE_TABLE


def store_cells(cells: Cells, cache: Cache) -> StoredSample:
    """Keep cells that were read from a table, under a key of their own content."""
    rows = pd.util.hash_pandas_object(cells.to_frame(), categorize=False).to_numpy()
    key = fingerprint(cells.sample, cells.unit, list(cells.table), hashlib.sha256(rows.tobytes()).hexdigest())
    return StoredSample(cells.sample, cache.entry(key, lambda folder: write_tissue(Tissue(cells), folder)))


def write_tissue(tissue: Tissue, folder: Path) -> None:
    cells = tissue.cells
    np.save(folder / "points.npy", cells.points)
    save_frame(cells.table, folder / "table")
    about = {"count": len(cells), "unit": cells.unit, "ndim": cells.ndim, "types": cells.types}
    io.write_json(folder / "about.json", about | {"masks": list(tissue.masks)})
    for place, mask in enumerate(tissue.masks.values()):
        save_pixels(mask, folder / f"mask_{place}")
    if tissue.image and tissue.labels is not None and not imaging.is_large(tissue.image):
        save_pixels(tissue.labels.astype(np.min_scalar_type(len(cells))), folder / "outlines")
