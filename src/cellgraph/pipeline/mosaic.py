"""Tile files to a mosaic: the `stitch` command, and the tiled samples of a study."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph import io
from cellgraph.core import Image, InputError, nearest_name
from cellgraph.imaging.stitching import Mosaic, stitch_tiles
from cellgraph.runner import progress
from cellgraph.settings.reading import ReadSettings
from cellgraph.settings.stitching import MosaicSettings, StitchSettings

log = logging.getLogger(__name__)

GRID = ("row", "col")
PLACE_COLUMNS = (("stage_x", "stage_y"), GRID, ("x", "y"))
"""The pairs of columns that place a tile. The first that a sheet fills is used."""

TILE_ORDERS = ("rows", "snake-rows", "columns", "snake-columns")

type Advance = Callable[[float], object]


def stitch(layout: str | Path | pd.DataFrame, output: str | Path | None = None, **options: Any) -> Mosaic:
    """Join overlapping tiles, and write the mosaic to `output` with its positions in NAME.positions.csv.

    `layout` is a table with `file` and either `row`, `col` or `stage_x`, `stage_y`; a folder of tiles, with
    `grid="3x4"` unless they hold stage positions; or one file of tiles. The options are those of the command.
    """
    settings = MosaicSettings.of(**options)
    source = None if isinstance(layout, pd.DataFrame) else Path(layout).expanduser()
    name = io.file_stem(output or source or "mosaic")
    one_file = source is not None and io.is_image(source)
    rows = pd.DataFrame({"file": [str(source)]}) if one_file else io.read_sheet(layout)
    if "file" not in rows:
        raise InputError(f"A layout needs a 'file' column. {nearest_name('file', rows.columns)}")
    if output is not None:
        output = Path(output).expanduser()
        _check_output(output, [source, *rows["file"].dropna()])
    if "sample" in rows and rows["sample"].nunique() > 1:
        raise InputError(
            "This layout holds several samples. Stitch one at a time, or give it to `cellgraph run`."
        )
    if settings.tile_order and not settings.grid:
        raise InputError("--tile-order applies only with --grid.")

    with progress("Matching tiles", total=100) as advance:
        if source is not None and one_file:
            mosaic = _mosaic_of_file(source, settings, lambda share: advance(100 * share))
        else:
            mosaic = _mosaic_of_layout(rows, settings, name, lambda share: advance(100 * share))
    for note in mosaic.notes:
        log.warning(note)
    if source is not None and not one_file:
        folder = source.absolute() if source.is_dir() else source.absolute().parent
        files = [_as_typed(rows["file"][row], folder) for row in mosaic.positions.index]
        mosaic = replace(mosaic, positions=mosaic.positions.assign(file=files))
    if output is not None:
        _write(mosaic, output)
    return mosaic


def positions_path(output: Path) -> Path:
    return output.with_name(f"{io.file_stem(output)}.positions.csv")


def is_tiled(rows: pd.DataFrame) -> bool:
    """Whether these rows of a sheet, which share a sample, place its tiles."""
    return len(rows) > 1 and _place_columns(rows) is not None


def mosaic_of_image(image: Image, settings: StitchSettings) -> Mosaic:
    """Stitch the tiles that a file holds for one image."""
    mosaic = stitch_tiles(image.tiles, channel=settings.stitch_channel, name=image.name)
    return replace(mosaic, image=replace(mosaic.image, scene=image.scene, time_point=image.time_point))


def mosaic_of_rows(
    rows: pd.DataFrame,
    settings: StitchSettings,
    *,
    name: str,
    advance: Advance = lambda share: None,
    **read_options: Any,
) -> Mosaic:
    """Stitch one sample's rows of a sheet. A tile that cannot be read is left out and named in the notes."""
    columns = _place_columns(rows)
    tiles, unreadable = _read_tiles(rows, read_options)
    places = {}
    if columns is not None:
        numbers = np.column_stack(
            [io.to_numbers(rows[column], source=f"The layout of {name}") for column in columns]
        )
        if (blank := np.isnan(numbers).any(axis=1)).any():
            raise InputError(f"The tile {rows['file'][blank].iloc[0]} has no {' or no '.join(columns)}.")
        places["grid" if columns == GRID else "stage"] = numbers[rows.index.isin(list(tiles))]
    mosaic = stitch_tiles(
        list(tiles.values()),
        **places,
        overlap=settings.overlap,
        channel=settings.stitch_channel,
        name=name,
        advance=advance,
    )
    return replace(
        mosaic,
        positions=mosaic.positions.set_axis(list(tiles)),
        notes=(*(f"A tile is left out. {reason}" for reason in unreadable.values()), *mosaic.notes),
        unreadable=tuple(unreadable),
    )


def _place_columns(rows: pd.DataFrame) -> tuple[str, str] | None:
    """The place columns, spelled as in the sheet."""
    filled = {str(name).strip().casefold(): str(name) for name in rows if rows[name].notna().any()}
    return next(((filled[a], filled[b]) for a, b in PLACE_COLUMNS if a in filled and b in filled), None)


def _read_tiles(rows: pd.DataFrame, options: dict[str, Any]) -> tuple[dict[Any, Image], dict[str, str]]:
    """The tiles by row, and the reasons for the files that could not be opened."""
    tiles, unreadable = {}, {}
    for label, row in rows.iterrows():
        given = row.dropna()
        if "file" not in given:
            continue
        scale = {"pixel_size": io.to_numbers(given[["pixel_size"]]).iloc[0]} if "pixel_size" in given else {}
        try:
            images = io.read_images(given["file"], **options | scale)
            # A file that was cut short opens, and fails only when its last pixels are read.
            images[-1].read(tuple(slice(size - 1, size) for size in images[-1].shape))
        except InputError as error:
            unreadable[given["file"]] = str(error)
            continue
        images = io.select_scene(images, given["scene"]) if "scene" in given else images
        if len(images) > 1:
            raise InputError(
                f"The tile {given['file']} holds {len(images)} scenes or time points, but a tile is one image. "
                "Choose a scene in a `scene` column, or name the axes with --axes."
            )
        tiles[label] = images[0]
    if len(tiles) < max(1, len(unreadable)):
        raise InputError(next(iter(unreadable.values()), "The layout names no file."))
    return tiles, unreadable


def _mosaic_of_layout(rows: pd.DataFrame, settings: MosaicSettings, name: str, advance: Advance) -> Mosaic:
    options = settings.stage(ReadSettings).given()
    if settings.grid is None:
        return mosaic_of_rows(rows, settings, name=name, advance=advance, **options)
    if _place_columns(rows):
        raise InputError("The layout already places its tiles, so leave out --grid.")

    def on_grid(places: NDArray, advance: Advance) -> Mosaic:
        placed = rows.assign(row=places[:, 0], col=places[:, 1])
        return mosaic_of_rows(placed, settings, name=name, advance=advance, **options)

    return _best_order(len(rows), settings, on_grid, advance)


def _mosaic_of_file(path: Path, settings: MosaicSettings, advance: Advance) -> Mosaic:
    images = io.read_images(path, **settings.stage(ReadSettings).given())
    tiles = images[0].tiles if len(images) == 1 else images
    if len(tiles) < 2:
        raise InputError(f"{path} holds one image, not tiles. Give a layout, or the folder of tiles.")
    shared: dict[str, Any] = {
        "overlap": settings.overlap,
        "channel": settings.stitch_channel,
        "name": io.file_stem(path),
    }
    if settings.grid is not None:
        return _best_order(
            len(tiles),
            settings,
            lambda grid, advance: stitch_tiles(tiles, grid=grid, advance=advance, **shared),
            advance,
        )
    if len(images) > 1:
        raise InputError(
            f"{path} holds {len(images)} scenes or time points that are not placed as one mosaic. If they are "
            "its tiles, give --grid ROWSxCOLUMNS. `cellgraph run` stitches each scene that has tiles."
        )
    return stitch_tiles(tiles, advance=advance, **shared)


def _best_order(
    count: int, settings: MosaicSettings, stitch_on: Callable[[NDArray, Advance], Mosaic], advance: Advance
) -> Mosaic:
    """The mosaic under the path over the grid that matches the most seams."""
    shape = [int(size) for size in str(settings.grid).split("x")]
    if count != shape[0] * shape[1]:
        raise InputError(
            f"--grid {settings.grid} needs {shape[0] * shape[1]} tiles, but there are {count}. "
            "For a grid with gaps, give a layout with the columns file, row and col."
        )
    mosaics: dict[str, Mosaic] = {}
    for order in [settings.tile_order] if settings.tile_order else TILE_ORDERS:
        mosaics[order] = stitch_on(_grid_places(shape, order), (lambda share: None) if mosaics else advance)
        # A wrong path still matches the seams along each row, which are about half of all.
        if min(shape) == 1 or (mosaics[order].seams["status"] == "measured").mean() > 0.85:
            break
    best = max(mosaics, key=lambda order: (mosaics[order].seams["status"] == "measured").sum())
    log.info("The tiles are taken in the order: %s.", best)
    return mosaics[best]


def _grid_places(shape: Sequence[int], order: str) -> NDArray:
    """The (row, column) of each tile in turn.

    >>> _grid_places((2, 2), "snake-columns").tolist()
    [[0, 0], [1, 0], [1, 1], [0, 1]]
    """
    by_rows = order.endswith("rows")
    length = shape[1] if by_rows else shape[0]
    line, along = np.divmod(np.arange(shape[0] * shape[1]), length)
    if order.startswith("snake"):
        along = np.where(line % 2, length - 1 - along, along)
    return np.column_stack([line, along] if by_rows else [along, line])


def _as_typed(file: str, folder: Path) -> str:
    return Path(file).relative_to(folder).as_posix() if Path(file).is_relative_to(folder) else file


def _check_output(output: Path, inputs: Sequence[str | Path | None]) -> None:
    if output.suffix.lower() not in (".tif", ".tiff", ".png"):
        raise InputError(f"{output} must end in .ome.tif, .tif or .png.")
    written = {os.path.realpath(path) for path in (output, positions_path(output))}
    for path in (path for path in inputs if path is not None and os.path.realpath(path) in written):
        raise InputError(f"Writing {output} would replace the input {path}. Choose another name or folder.")


def _write(mosaic: Mosaic, output: Path) -> None:
    image = mosaic.image
    total = len(image.channels) * np.prod(image.shape, dtype=float)
    with progress("Blending", total=100) as advance:

        def read(*arguments: Any) -> NDArray:
            pixels = image.reader(*arguments)
            advance(100 * pixels.size / total)
            return pixels

        io.write_image(output, replace(image, reader=read))
    io.write_table(mosaic.positions, positions_path(output))
