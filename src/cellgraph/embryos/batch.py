"""Every image of a sheet, measured in cached lots. Profiles stay on disk until their gene's turn."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph import io
from cellgraph.core import InputError
from cellgraph.embryos.aligning import PATTERN, PROFILE_COLUMNS
from cellgraph.embryos.finding import REJECTED, Field, examine
from cellgraph.embryos.pixels import sources_of
from cellgraph.embryos.sheet import IMAGE
from cellgraph.runner import Cache, Failure, content_hash, fingerprint, iter_tasks
from cellgraph.settings.embryos import EmbryoSettings
from cellgraph.settings.execution import ExecutionSettings

type Lot = list[tuple[str, str]]
"""Files, each with its scene or ""."""

LOT_SIZE = 50
BYTES_PER_LOT = 5e8
FAILED = "failed"
NOTHING_FOUND = "no embryo was found"
MEASURES = ("status", "reason", "modality", "x", "y", "length", "width", "angle", "taper", "bend")
_RECORD = np.dtype([("profile", np.float32, len(PROFILE_COLUMNS)), ("pattern", np.uint8, PATTERN)])


@dataclass(frozen=True, eq=False)
class Batch:
    """`objects` has a row per object, and one for each image without any. Whole embryos have a number."""

    objects: pd.DataFrame
    folders: list[Path]

    def records(self, places: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        """The profile and pattern of each (lot, slot)."""
        load = lru_cache(2)(lambda lot: np.fromfile(self.folders[lot] / "embryos.bin", _RECORD))
        for lot, slot in places:
            record = load(lot)[slot]
            yield record["profile"].copy(), record["pattern"] / np.float32(255)


def measure_sheet(
    sheet: pd.DataFrame, settings: EmbryoSettings, cache: Cache, execution: ExecutionSettings
) -> Batch:
    images = sheet[IMAGE].drop_duplicates().sort_values(IMAGE, ignore_index=True)
    files = list(zip(images["file"], images["scene"], strict=True))
    lots = {str(start): files[start : start + LOT_SIZE] for start in range(0, len(files), LOT_SIZE)}
    task = partial(_cached, Cache(cache.root), settings)
    outcomes = iter_tasks(task, lots, execution, description="Measuring embryos", bytes_each=BYTES_PER_LOT)
    folders, rows = [], []
    for start, key in outcomes:
        if isinstance(key, Failure):
            found: list[list[Any]] = [[place, 0, 0, FAILED, key.reason] for place in range(len(lots[start]))]
        else:
            cache.used.add(key)
            folders.append(cache.root / key)
            found = json.loads((folders[-1] / "objects.json").read_bytes())
        for place, *values in found:
            padding = [None] * (2 + len(MEASURES) - len(values))
            rows.append((int(start) + place, len(folders) - 1, *values, *padding))
    objects = pd.DataFrame(rows, columns=["image", "lot", "slot", "embryo", *MEASURES])
    objects = objects.astype(dict.fromkeys(MEASURES[3:], float))
    return Batch(images.join(objects.set_index("image"), how="right").reset_index(drop=True), folders)


def fields_of(file: str, scene: str, settings: EmbryoSettings) -> Iterator[Field]:
    for source in sources_of(Path(file), scene, settings):
        yield examine(source, settings)


def _cached(cache: Cache, settings: EmbryoSettings, lot: Lot) -> str:
    key = fingerprint("embryos", settings.given(), lot, [_version(Path(file)) for file, _ in lot])
    cache.entry(key, partial(_measure, lot, settings))
    return key


def _version(path: Path) -> object:
    """What changes whenever a file does. Reading every file twice would cost as much as measuring it."""
    try:
        parts = [path] if path.suffix.lower() in (".jpg", ".jpeg", ".png") else io.source_files(path)
        states = [(part, part.stat()) for part in parts]
        return [
            content_hash(part) if part.is_dir() else (state.st_size, state.st_mtime_ns, state.st_ctime_ns)
            for part, state in states
        ]
    except OSError, ValueError:
        # Opening it gives the reason.
        return None


def _measure(lot: Lot, settings: EmbryoSettings, folder: Path) -> None:
    rows: list[list[object]] = []
    records: list[tuple] = []
    for place, (file, scene) in enumerate(lot):
        try:
            found = [
                embryo for field in fields_of(file, scene, settings) for embryo in field.embryos(settings)
            ]
        except Exception as error:
            # Whatever is wrong with one image, the others of its lot go on.
            reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            rows.append([place, 0, 0, FAILED, reason])
            continue
        if not found:
            rows.append([place, 0, 0, REJECTED, NOTHING_FOUND])
        number = 0
        for embryo in found:
            measures = [getattr(embryo, name) for name in MEASURES]
            if embryo.pattern is None:
                rows.append([place, 0, 0, *measures])
                continue
            number += 1
            rows.append([place, len(records), number, *measures])
            records.append((embryo.profile, 255 * np.minimum(embryo.pattern, 1) + 0.5))
    np.array(records, _RECORD).tofile(folder / "embryos.bin")
    (folder / "objects.json").write_text(json.dumps(rows))
