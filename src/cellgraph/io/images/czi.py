"""Zeiss CZI. A file is a heap of blocks, each with its place along every axis."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring

import numpy as np
from numpy.typing import NDArray

from cellgraph.core.errors import require_extra
from cellgraph.io.images.scene import Index, Planes, Scene, extent, overlap, scale


@dataclass(frozen=True)
class _Block:
    entry: Any
    start: dict[str, int]
    size: dict[str, int]
    shrink: int
    """How many times smaller than the specimen's pixels the block is stored, in a pyramid."""


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    czifile = require_extra("czifile", extra="czi", purpose=f"Reading {path}")
    file = resources.enter_context(czifile.CziFile(path))
    file.set_lock(True)
    last = max(file.subblock_directory, key=lambda entry: entry.file_position)
    size = path.stat().st_size
    if last.file_position >= size or (end := last.read_segment_data(file)).data_offset + end.data_size > size:
        raise ValueError("it ends before its pixels do")
    metadata = fromstring(file.metadata())
    distances = {
        item.get("Id"): item.findtext("Value") for item in metadata.iterfind(".//Scaling/Items/Distance")
    }
    pixel_size = scale(*(float(distances.get(axis) or 0) * 1e6 for axis in "XYZ"))
    dimensions = ".//Information/Image/Dimensions"
    channels = [item.get("Name", "") for item in metadata.iterfind(f"{dimensions}/Channels/Channel")]
    names = {
        item.get("Index"): item.get("Name", "") for item in metadata.iterfind(f"{dimensions}/S/Scenes/Scene")
    }

    by_scene = defaultdict(list)
    for block in map(_block, file.subblock_directory):
        by_scene[max(block.entry.scene_index, 0)].append(block)
    decode = lru_cache(4)(lambda entry: entry.read_segment_data(file).data())
    scenes = []
    for number, blocks in sorted(by_scene.items()):
        full = [block for block in blocks if block.shrink == 1]
        spans = {axis: _span(full, axis) for axis in full[0].start if axis not in "YXS"}
        spans = {axis: span for axis, span in spans.items() if len(span) > 1}
        build = partial(
            _scene, spans=spans, decode=decode, fields={"pixel_size": pixel_size, "channels": channels}
        )
        tiles = defaultdict(list)
        for block in full:
            tiles[block.entry.mosaic_index].append(block)
        # A pyramid means that the scanner has already joined the tiles.
        unstitched = len(tiles) > 1 and len(full) == len(blocks)
        parts = [build(tiles[index]) for index in sorted(tiles)] if unstitched else []
        scenes.append(replace(build(blocks), name=names.get(str(number), ""), tiles=parts))
    return scenes


def _block(entry: Any) -> _Block:
    start, size = (dict(zip(entry.dims, values, strict=True)) for values in (entry.start, entry.shape))
    stored = entry.stored_shape[entry.dims.index("X")]
    if stored > size["X"]:
        raise ValueError("its blocks are supersampled; export it as OME-TIFF")
    return _Block(entry, start, size, round(size["X"] / stored))


def _span(blocks: Sequence[_Block], axis: str) -> range:
    return range(
        min(block.start[axis] for block in blocks),
        max(block.start[axis] + block.size[axis] for block in blocks),
    )


def _scene(blocks: list[_Block], spans: dict[str, range], decode: Any, fields: dict[str, Any]) -> Scene:
    full = [block for block in blocks if block.shrink == 1]
    rows, columns = _span(full, "Y"), _span(full, "X")
    samples = max(block.size["S"] for block in full)
    dtype = np.result_type(*{block.entry.dtype for block in full})
    by_plane = defaultdict(list)
    for block in sorted(blocks, key=lambda block: block.entry.mosaic_index):
        for step in np.ndindex(*(block.size[axis] for axis in spans)):
            place = tuple(
                block.start[axis] - span.start + at
                for (axis, span), at in zip(spans.items(), step, strict=True)
            )
            by_plane[block.shrink, place].append(
                (block, np.ravel_multi_index(step, [block.size[axis] for axis in spans]) if spans else 0)
            )

    def read(shrink: int, place: tuple[int, ...], region: Index) -> NDArray:
        pixels = np.full((*extent(region[:2]), samples), 255 * (samples > 1 and dtype == np.uint8), dtype)
        for block, plane in by_plane.get((shrink, place), ()):
            corner = [
                round((block.start[axis] - span.start) / shrink)
                for axis, span in (("Y", rows), ("X", columns))
            ]
            if overlap(region[:2], corner, block.entry.stored_shape[-3:-1]):
                # A block at a pyramid's edge can be a row smaller than its entry says.
                stored = decode(block.entry)
                if shared := overlap(region[:2], corner, stored.shape[-3:-1]):
                    pixels[shared[0]] = stored.reshape(-1, *stored.shape[-3:])[plane][shared[1]]
        return pixels[..., region[2] if samples > 1 else 0]

    colour = (samples,) if samples > 1 else ()
    levels = [
        Planes(
            (
                *map(len, spans.values()),
                math.ceil(len(rows) / shrink),
                math.ceil(len(columns) / shrink),
                *colour,
            ),
            2 + len(colour),
            partial(read, shrink),
        )
        for shrink in _complete_levels(blocks)
    ]
    size = fields["pixel_size"] or {"x": 1, "y": 1}
    position = {"x": columns.start * size["x"], "y": rows.start * size["y"]}
    return Scene("".join(spans) + "YX" + "S" * len(colour), levels, dtype, positions=[position], **fields)


def _complete_levels(blocks: Sequence[_Block]) -> list[int]:
    """The pyramid's factors, less those that only a thin block at an edge rounds to."""
    areas: dict[int, int] = defaultdict(int)
    for block in blocks:
        areas[block.shrink] += block.size["X"] * block.size["Y"]
    return [shrink for shrink in sorted(areas) if areas[shrink] > areas[1] / 2]
