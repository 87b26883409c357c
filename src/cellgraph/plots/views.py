"""One sample packed for the report's viewer, within a budget of bytes.

`packed` is base64 of a 4-byte length, a JSON header of that length, and parts that the header locates as
[start, stop]. A part is a picture file or a deflated array of unsigned integers, stored lowest bytes first.
report/assets/unpack.js reads it.
"""

import base64
import io
import json
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import PIL.Image
from numpy.typing import NDArray

from cellgraph.core import CellGraph, Cells, InputError, Tissue, unit_label
from cellgraph.plots.layers import MOST_CATEGORIES, Layer, colour_layer, plain_layer
from cellgraph.plots.overlays import OUTLINE_COLOURS, blank_backdrop, outlines, thumbnail
from cellgraph.plots.pictures import backdrop

ALL_VIEWS_BYTES = 18_000_000
MOST_LAYERS = 80
# What a header needs besides its layers.
HEADER_BYTES = 800
BEST_QUALITY, PLAIN_QUALITY = 72, 50
GRID_STEPS = 2**16 - 1


@dataclass(frozen=True)
class TissueView:
    """A JPEG `thumbnail` for a gallery, and the text that the viewer unpacks."""

    name: str
    thumbnail: bytes
    packed: str


def view_budget(sample_count: int) -> int:
    """The bytes of the page that each of this many samples may take, for a report under 25 MB."""
    return ALL_VIEWS_BYTES // max(1, sample_count)


def tissue_view(
    tissue: Tissue | Cells,
    graph: CellGraph | None = None,
    values: pd.DataFrame | None = None,
    *,
    name: str | None = None,
    cell_types: Sequence[str] = (),
    budget: int = 2_000_000,
) -> TissueView:
    """A sample's image, outlines, graph and cells, to colour by type, by `values` or by the cells' own columns.

    Where `budget` is short the image shrinks and the last columns go; then the graph is kept for the
    middle only, and at last only some cells are. The view says so. A 3D sample is seen along z.
    With the whole study's `cell_types`, a type has one colour in every sample.
    """
    tissue = tissue if isinstance(tissue, Tissue) else Tissue(tissue)
    cells = tissue.cells if graph is None or graph.cells is None else graph.cells
    if any(part is not None and len(part) != len(cells) for part in (graph, values)):
        raise InputError(f"The graph and the values must have a row for each of the {len(cells)} cells.")
    room = budget * 3 // 4
    points = cells.points[:, :2]
    edges = np.empty((0, 2), int) if graph is None else graph.edges
    longest = int(np.clip(2.6 * math.sqrt(room), 200, 3000))
    ground = blank_backdrop(points) if tissue.image is None else backdrop(tissue.image, longest)
    layers = _layers(cells, values, cell_types)
    plain = plain_layer(
        len(cells), "#0072b2" if tissue.image is None else "#00e0a0" if ground.light else "#ff7a30"
    )
    opening = next(layers) if len(cells) and 0 < len(cells.types) <= MOST_CATEGORIES else plain
    small = thumbnail(ground, points, opening.cell_colours(), edges, 420)
    small_file = _jpeg_within(small, room // 5)

    packet = _Packet(room - len(small_file))
    unit = "pixels" if tissue.image and not cells.unit else unit_label(cells.unit)
    packet.header |= {"unit": unit, "extent": ground.extent, "light": ground.light}
    notes = [f"{len(cells):,} cells" + ("." if graph is None else f" and {len(edges):,} edges.")]
    notes += ["Seen along z."] * (cells.ndim == 3)
    rows = _add_cells(packet, points, edges, 0.85 if tissue.image is None else 0.5, notes)
    _add_layer(packet, opening, rows)
    if tissue.image is not None:
        packet.header["picture"] = packet.add(_jpeg_within(ground.rgb, int(0.6 * packet.room)))
        _add_outlines(packet, tissue, longest)
    for layer in islice(layers, MOST_LAYERS):
        if packet.room < len(rows) + 500:
            notes.append("Further colourings were left out to keep this page small.")
            break
        _add_layer(packet, layer, rows)
    packet.header["note"] = " ".join(notes)
    return TissueView(cells.sample if name is None else name, small_file, packet.text())


class _Packet:
    def __init__(self, room: int) -> None:
        self.header: dict[str, Any] = {"layers": []}
        self._body = bytearray()
        self.room = room - HEADER_BYTES

    def add_layer(self, entry: dict[str, Any]) -> None:
        self.header["layers"].append(entry)
        self.room -= len(json.dumps(entry))

    def add(self, part: bytes) -> tuple[int, int]:
        self._body += part
        self.room -= len(part)
        return len(self._body) - len(part), len(self._body)

    def text(self) -> str:
        header = json.dumps(self.header, separators=(",", ":")).encode()
        return base64.b64encode(len(header).to_bytes(4, "little") + header + self._body).decode()


def _layers(cells: Cells, values: pd.DataFrame | None, cell_types: Sequence[str]) -> Iterator[Layer]:
    tables = [cells.table.filter(["cell_type"]), *([] if values is None else [values]), cells.table]
    columns = {name: column for table in tables for name, column in table.items()}
    layers = (
        colour_layer(column, cell_types if name == "cell_type" else ()) for name, column in columns.items()
    )
    return filter(None, layers)


def _add_cells(packet: _Packet, points: NDArray, edges: NDArray, share: float, notes: list[str]) -> NDArray:
    """Add as many cells and edges as fit a share of the room, and return the rows of those cells in order."""
    room = max(200, int(share * packet.room))
    origin = points.min(axis=0) if len(points) else np.zeros(2)
    span = float((points - origin).max(initial=0)) or 1.0
    # Steps of a fiftieth of the cells' spacing are finer than the eye notices, and pack well.
    steps = min(GRID_STEPS, max(2048, 50 * math.isqrt(len(points))))
    grid = np.rint((points - origin) * (steps / span)).astype(np.int64)
    band = grid[:, 1] * math.isqrt(len(points) // 4 + 1) // steps
    rows = np.lexsort([grid[:, 1], grid[:, 0], band])
    if 4 * len(rows) > room:
        rows, edges = rows[np.linspace(0, len(rows) - 1, room // 4).astype(int)], edges[:0]
        notes.append(f"To keep this page small, {len(rows):,} of the cells are shown, without edges.")
    x, y = (_deflated(np.diff(axis, prepend=0) % (GRID_STEPS + 1), 2) for axis in grid[rows].T)
    packet.header |= {"count": len(rows), "origin": origin.tolist(), "step": span / steps}
    packet.header |= {"x": packet.add(x), "y": packet.add(y)}

    place = np.zeros(len(points), np.int32)
    place[rows] = np.arange(len(rows))
    room -= len(x) + len(y)
    shown = edges if len(edges) < 4 * room else _central(points, edges, 4 * room)
    while sum(map(len, parts := _edge_parts(place[shown], len(rows)))) > room and len(shown):
        shown = _central(points, shown, int(0.9 * len(shown) * room / sum(map(len, parts))))
    if len(shown) < len(edges):
        notes.append(f"To keep this page small, only the {len(shown):,} edges nearest the middle are shown.")
    packet.header |= {"degrees": packet.add(parts[0]), "targets": packet.add(parts[1])}
    return rows


def _central(points: NDArray, edges: NDArray, count: int) -> NDArray:
    distance = np.abs(points - np.median(points, axis=0)).max(axis=1)
    return edges[np.argpartition(distance[edges[:, 0]], count)[:count]] if count > 0 else edges[:0]


def _edge_parts(edges: NDArray, count: int) -> tuple[bytes, bytes]:
    """How many later cells each cell links to, and each such cell's step from the one listed before it."""
    keys = np.minimum(*edges.T).astype(np.int64) * count + np.maximum(*edges.T)
    source, target = np.divmod(np.sort(keys), max(count, 1))
    before = np.where(np.diff(source, prepend=-1) > 0, source, np.roll(target, 1))
    return _deflated(np.bincount(source, minlength=count), 4), _deflated(target - before, 4)


def _add_layer(packet: _Packet, layer: Layer, rows: NDArray) -> None:
    entry: dict[str, Any] = {"name": layer.name, "codes": packet.add(_deflated(layer.codes[rows], 1))}
    if layer.categories is None:
        entry |= {"low": layer.low, "high": layer.high, "step": layer.step, "rounded": layer.rounded}
        # The viewer fills in the colours between these.
        colours = layer.colours[np.linspace(0, len(layer.colours) - 1, 9).round().astype(int)]
    else:
        entry["categories"], colours = layer.categories, layer.colours
    packet.add_layer(entry | {"colours": colours.tobytes().hex()})


def _add_outlines(packet: _Packet, tissue: Tissue, longest: int) -> None:
    if (lines := outlines(tissue, longest)) is None:
        return
    picture, buffer = PIL.Image.fromarray(lines), io.BytesIO()
    picture.putpalette(OUTLINE_COLOURS.tobytes(), "RGBA")
    picture.save(buffer, "PNG", compress_level=3)
    if buffer.tell() <= 0.7 * packet.room:
        packet.header["outlines"] = packet.add(buffer.getvalue())


def _deflated(values: NDArray, width: int) -> bytes:
    planes = values.astype(f"<u{width}").view(np.uint8).reshape(-1, width).T
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    return compressor.compress(planes.tobytes()) + compressor.flush()


def _jpeg_within(rgb: NDArray, room: int) -> bytes:
    picture, quality = PIL.Image.fromarray(rgb), BEST_QUALITY
    while True:
        picture.save(buffer := io.BytesIO(), "JPEG", quality=quality)
        fitting = max(room, 0) / buffer.tell()
        if fitting >= 1 or max(picture.size) <= 48:
            return buffer.getvalue()
        # The plainer quality saves over a quarter, is quicker than shrinking and keeps the nuclei sharper.
        if quality == BEST_QUALITY and fitting > 0.73:
            quality = PLAIN_QUALITY
        else:
            size = [max(1, int(0.93 * math.sqrt(fitting) * side)) for side in picture.size]
            picture = picture.resize(size, PIL.Image.Resampling.BILINEAR)
