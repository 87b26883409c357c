"""The files that `segment`, `features` and `run` write from stored samples."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from cellgraph import io
from cellgraph.pipeline.finding import COLOURS, LABELS, MASK, MOSAIC
from cellgraph.pipeline.measuring import MeasuredSample, stacked
from cellgraph.pipeline.stages import Measurements
from cellgraph.pipeline.stored import StoredSample, fit_one_table


def write_cells(samples: Sequence[StoredSample], folder: Path) -> None:
    """cells.csv or, for more cells than a table can sensibly hold, a Parquet file per sample."""
    if fit_one_table(samples):
        io.write_table(io.cells_frame([sample.cells() for sample in samples]), folder / "cells.csv")
        return
    for sample in samples:
        io.write_table(
            io.cells_frame([sample.cells()]), folder / "cells" / f"{io.safe_name(sample.name)}.parquet"
        )


def write_images(samples: Sequence[StoredSample], folder: Path) -> None:
    """Each sample's mosaic, colour clusters, labels and mask, where it has them."""
    for sample in samples:
        name = io.safe_name(sample.name)
        copies = {
            f"colours/{name}.png": sample.folder / COLOURS,
            f"labels/{name}.tif": sample.folder / LABELS,
            f"masks/{name}.tif": sample.folder / MASK,
        }
        if sample.source and sample.source.stitched:
            copies[f"mosaics/{name}.ome.tif"] = sample.source.file.with_name(MOSAIC)
        for target, source in copies.items():
            if source.exists():
                (folder / target).parent.mkdir(exist_ok=True)
                shutil.copyfile(source, folder / target)


def write_features(measurements: Measurements, path: Path) -> None:
    io.write_table(measurements.features, path)
    io.write_json(beside(path, "settings.json"), measurements.recipe.to_data())


def write_cell_values(samples: Sequence[MeasuredSample], path: Path) -> None:
    """One table, or a Parquet file per sample in a folder of that name."""
    if fit_one_table([sample.stored for sample in samples]):
        io.write_table(stacked(samples, "cell_values"), path)
        return
    for sample in samples:
        target = path.with_suffix("") / f"{io.safe_name(sample.stored.name)}.parquet"
        io.write_table(sample.table("cell_values"), target)


def write_maps(measurements: Measurements, path: Path, feature: str) -> None:
    """The windows' table, and a heat map of one feature for each sample in a folder of that name."""
    from cellgraph.plots import save_figure, window_map

    table = stacked(measurements.samples, "map")
    io.write_table(table, path)
    keys = [column for column in ("sample", "graph") if column in table]
    for names, windows in table.groupby(keys, sort=False):
        figure = window_map(windows, feature, unit=measurements.recipe.unit)
        save_figure(figure, path.with_suffix("") / io.safe_name("_".join(names)))


def beside(path: Path, ending: str) -> Path:
    """
    >>> beside(Path("study.v2.csv"), "settings.json").name
    'study.v2.settings.json'
    """
    return path.with_name(f"{io.file_stem(path)}.{ending}")
