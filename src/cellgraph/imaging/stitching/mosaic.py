"""Tiles and their layout to a mosaic, with an account of what could not be measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cellgraph.core import Image, InputError
from cellgraph.imaging.stitching.blending import Blender
from cellgraph.imaging.stitching.layout import Layout, grid_layout, stage_layout
from cellgraph.imaging.stitching.placement import pieces, place, trusted_seams, whole_pixels
from cellgraph.imaging.stitching.seams import Seams, measure_seams
from cellgraph.imaging.stitching.tiles import TileSet

MOST_TILES = 10_000
MOST_NAMED = 8
LEAST_COVERED = 0.01

# A tile that matches nothing may be blank, and must not dim its neighbours.
_UNMATCHED_TRUST = 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class Mosaic:
    """The stitched `image`, which is blended as it is read, and how it was put together.

    `positions` has each tile's `file`, its first pixel's `x`, `y` (and `z`), and its `placement`: "measured",
    or "inferred" from the layout. `seams` has each pair of neighbours, `first` and `second`, with their
    `correlation` and a `status`: "measured", "weak", "rejected" or "empty". `notes` say what is in doubt,
    and `unreadable` names the tiles that were left out.
    """

    image: Image
    positions: pd.DataFrame
    seams: pd.DataFrame
    notes: tuple[str, ...] = ()
    unreadable: tuple[str, ...] = ()

    def __repr__(self) -> str:
        measured = (self.positions["placement"] == "measured").sum()
        return f"Mosaic({len(self.positions)} tiles, {measured} measured, {self.image!r})"


def stitch_tiles(
    tiles: Sequence[Image],
    *,
    grid: ArrayLike | None = None,
    stage: ArrayLike | None = None,
    overlap: float | None = None,
    channel: str | int | None = None,
    name: str = "mosaic",
    advance: Callable[[float], object] = lambda share: None,
) -> Mosaic:
    """Stitch 2D or 3D tiles, given each one's `grid` place (row, column) or `stage` position (x, y).

    With neither, the tiles' own positions serve. A grid's `overlap`, a fraction of a side, is measured
    when not given. Tiles are matched on one `channel`, or on all. `advance` hears shares that sum to one.
    """
    if not 0 < len(tiles) <= MOST_TILES:
        raise InputError(f"A mosaic has 1 to {MOST_TILES:,} tiles, but {name} has {len(tiles):,}.")
    places = _places(tiles, grid, stage)
    # Working in the layout's order makes the result the same whatever the order given.
    order = np.lexsort(places.T[::-1])
    tiles, places = [tiles[index] for index in order], places[order]
    tile_set = TileSet(tiles, channel)
    pixel_size = next((tile.pixel_size for tile in tiles if tile.pixel_size), None)
    if grid is None:
        spacing = np.array([pixel_size["y"], pixel_size["x"]]) if pixel_size else None
        layout = stage_layout(places, tile_set.size, spacing)
    else:
        layout = grid_layout(places, tile_set.size, overlap)
    _require_compact(layout, tile_set, name)

    seams = measure_seams(tile_set, layout, advance)
    piece = pieces(len(tiles), seams.kept)
    positions = whole_pixels(place(seams.expected, seams.pairs, seams.kept), piece)
    trusted = trusted_seams(len(tiles), seams.kept)
    firm = pieces(len(tiles), trusted)
    measured = (firm == np.bincount(firm).argmax()) & (bool(trusted) or len(tiles) == 1)

    first = tiles[0]
    trust = np.where(np.bincount(piece)[piece] > 1, 1, _UNMATCHED_TRUST)
    blender = Blender(tuple(tiles), positions, trust, tile_set.background)
    shape = tuple((positions + [tile.shape for tile in tiles]).max(axis=0).tolist())
    image = Image(name, (shape,), first.dtype, first.channels, blender, pixel_size, first.rgb)
    names = [tile.name for tile in tiles]
    table = pd.DataFrame(positions[:, ::-1], columns=list("xyz"[: first.ndim]), index=order)
    table.insert(0, "file", names)
    table["placement"] = np.where(measured, "measured", "inferred")
    seam_table = _seam_table(names, seams, trusted)
    notes = _notes(table, seam_table, layout, bool(seams.kept)) + ([] if grid is None else _holes(places))
    return Mosaic(image, table.sort_index().reset_index(drop=True), seam_table, tuple(notes))


def _places(tiles: Sequence[Image], grid: ArrayLike | None, stage: ArrayLike | None) -> NDArray:
    if grid is None and stage is None:
        for tile in (tile for tile in tiles if not {"x", "y"} <= set(tile.position or ())):
            raise InputError(
                f"The tile {tile.name} holds no stage position. Give a layout with the columns file, row and "
                "col, or a folder with --grid ROWSxCOLUMNS."
            )
        stage = [(tile.position["x"], tile.position["y"]) for tile in tiles if tile.position]
    places = np.array(stage, float)[..., ::-1] if grid is None else np.array(grid, float)
    if places.shape != (len(tiles), 2) or not np.isfinite(places).all():
        raise InputError(f"Each of the {len(tiles)} tiles needs two numbers for its place.")
    seen: dict[tuple, Image] = {}
    for tile, spot in zip(tiles, map(tuple, places), strict=True):
        if spot in seen:
            raise InputError(
                f"The tiles {seen[spot].name} and {tile.name} are in the same place. "
                "A mosaic takes one image, with all its channels and planes, per place."
            )
        seen[spot] = tile
    return places


def _require_compact(layout: Layout, tiles: TileSet, name: str) -> None:
    covered = tiles.sizes.prod(axis=1).sum() / (np.ptp(layout.positions, axis=0) + tiles.size).prod()
    if covered < LEAST_COVERED:
        raise InputError(
            f"The tiles of {name} would cover under {LEAST_COVERED:.0%} of it. Check their positions."
        )


def _seam_table(names: list[str], seams: Seams, trusted: set[tuple[int, int]]) -> pd.DataFrame:
    rows = []
    for first, second in seams.pairs.tolist():
        pair = first, second
        match = seams.found.get(pair)
        doubt = "weak" if pair in seams.kept else "rejected" if match else "empty"
        correlation = match.correlation if match else np.nan
        rows.append((names[first], names[second], correlation, "measured" if pair in trusted else doubt))
    return pd.DataFrame(rows, columns=["first", "second", "correlation", "status"])


def _notes(positions: pd.DataFrame, seams: pd.DataFrame, layout: Layout, any_match: bool) -> list[str]:
    inferred = positions.loc[positions["placement"] == "inferred", "file"].tolist()
    if inferred and not any_match:
        how = "where the layout puts them" if layout.steps_given else "edge to edge"
        return [
            f"No two tiles match, so they are placed {how}. Check the layout, and that the tiles overlap."
        ]
    notes = []
    if inferred:
        notes.append(
            f"{len(inferred)} of {len(positions)} tiles share too little content with the rest to be measured, "
            f"and are placed from the layout and their neighbours: {_some(inferred)}."
        )
    doubtful = seams[seams["status"] != "measured"]
    if len(doubtful):
        listed = _some([f"{first} | {second} ({status})" for first, second, _, status in doubtful.to_numpy()])
        notes.append(f"{len(doubtful)} of {len(seams)} seams are doubtful: {listed}.")
    return notes


def _holes(grid: NDArray) -> list[str]:
    taken = set(map(tuple, grid.tolist()))
    rows, columns = (np.arange(axis.min(), axis.max() + 1).tolist() for axis in grid.T)
    holes = [f"({row:g}, {column:g})" for row in rows for column in columns if (row, column) not in taken]
    return [f"No tile is at (row, col) {_some(holes)}; background fills the gap."] if holes else []


def _some(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (
        f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    )
