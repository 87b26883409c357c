"""Label images that are too large to hold, and writing labels and masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from cellgraph.core import ALL, InputError, Region, Tissue
from cellgraph.imaging.basins import Labels
from cellgraph.imaging.fields import blocks
from cellgraph.io.atomic import atomic_path

FILE_TILE = 512


@dataclass(frozen=True)
class Piece:
    """One tile's labels, compressed if `packed`, and which of them the tile owns."""

    region: Region
    data: bytes | Labels
    owned: NDArray

    @classmethod
    def of(cls, labels: Labels, region: Region, owned: NDArray, *, packed: bool) -> Self:
        return cls(region, bytes(imagecodecs.zstd_encode(labels, level=1)) if packed else labels, owned)

    def labels(self) -> Labels:
        if not isinstance(self.data, bytes):
            return self.data
        shape = [part.stop - part.start for part in self.region]
        return np.frombuffer(imagecodecs.zstd_decode(self.data), np.int32).reshape(shape)


class TiledLabels:
    """A label image kept as compressed tiles. Slice it like an array: `labels[:512, 1000:2000]`."""

    dtype = np.dtype(np.int32)

    def __init__(
        self, shape: Sequence[int], level_shape: Sequence[int], pieces: Sequence[Piece], numbers: NDArray
    ) -> None:
        """`numbers` gives the final label, or 0, of each piece's owned objects in turn."""
        self.shape, self.ndim = tuple(shape), len(shape)
        self._level_shape, self._pieces = level_shape, pieces
        self._lookups = [np.zeros(len(piece.owned) + 1, np.int32) for piece in pieces]
        stops = np.cumsum([piece.owned.sum() for piece in pieces], dtype=int)
        for piece, lookup, part in zip(pieces, self._lookups, np.split(numbers, stops), strict=False):
            lookup[1:][piece.owned] = part

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Labels:
        key = key if isinstance(key, tuple) else (key,)
        key += (slice(None),) * (self.ndim - len(key))
        wanted = [
            (2 * np.arange(size)[part] + 1) * level // (2 * size)
            for part, size, level in zip(key, self.shape, self._level_shape, strict=True)
        ]
        result = np.zeros([len(positions) for positions in wanted], np.int32)
        for piece, lookup in zip(self._pieces, self._lookups, strict=True):
            spans = [np.searchsorted(w, (p.start, p.stop)) for w, p in zip(wanted, piece.region, strict=True)]
            if any(start == stop for start, stop in spans):
                continue
            part = piece.labels()
            for axis, (start, stop) in enumerate(spans):
                index = wanted[axis][start:stop] - piece.region[axis].start
                if np.array_equal(index, np.arange(index[0], index[-1] + 1)):
                    part = part[(slice(None),) * axis + (slice(index[0], index[-1] + 1),)]
                else:
                    part = part.take(index, axis=axis)
            target = result[tuple(slice(*span) for span in spans)]
            np.maximum(target, lookup.take(part), out=target)
        return result


def write_labels(path: str | Path, tissue: Tissue) -> None:
    """Write the label image as a tiled, compressed TIFF. The cell in row i has the value i + 1."""
    if tissue.labels is None:
        raise InputError("This tissue has no label image. Find its cells with keep_labels=True.")
    _write_tiled(path, tissue.labels, np.uint16 if len(tissue.cells) < 2**16 else np.uint32, tissue)


def write_mask(path: str | Path, tissue: Tissue, *, first_only: bool = False) -> None:
    """Write the compartments as a TIFF, numbered from 1 in the order of `tissue.masks`.

    With `first_only`, as for a marker's side, all others are 0.
    """
    masks = [mask for name, mask in tissue.masks.items() if name != ALL] or [tissue.masks[ALL]]
    numbers = np.zeros(masks[0].shape, np.uint8)
    for number, mask in enumerate(masks[:1] if first_only else masks, 1):
        numbers[mask] = number
    _write_tiled(path, numbers, np.uint8, tissue)


def _write_tiled(path: str | Path, labels: Any, dtype: type, tissue: Tissue) -> None:
    import tifffile

    shape = labels.shape
    tiled = min(shape[-2:]) > FILE_TILE or not isinstance(labels, np.ndarray)
    metadata: dict[str, Any] = {"axes": "ZYX"[-len(shape) :]}
    if tissue.image and tissue.image.pixel_size:
        steps = np.multiply(tissue.image.spacing, tissue.image.shape) / shape
        metadata |= {
            f"PhysicalSize{a}": step for a, step in zip(metadata["axes"], steps.tolist(), strict=True)
        }
    with atomic_path(Path(path)) as temporary:
        tifffile.imwrite(
            temporary,
            _file_tiles(labels, dtype) if tiled else labels.astype(dtype),
            shape=shape,
            dtype=dtype,
            tile=(FILE_TILE, FILE_TILE) if tiled else None,
            photometric="minisblack",
            compression="zlib",
            compressionargs={"level": 1},
            bigtiff=np.prod(shape, dtype=float) > 2**30,
            ome=True,
            metadata=metadata | {"UUID": "urn:uuid:00000000-0000-0000-0000-000000000000"},
        )


def _file_tiles(labels: Any, dtype: type) -> Any:
    """Tiles in the file's order, cut from bands that are large enough to unpack each piece seldom."""
    *depth, height, width = labels.shape
    budget = 2**25
    rows = max(1, budget // (width * FILE_TILE)) * FILE_TILE
    size = [max(1, budget // (height * width))] * len(depth) + [rows, width]
    for region in blocks(labels.shape, size):
        band = labels[region].astype(dtype)
        for plane in band.reshape(-1, *band.shape[-2:]):
            yield from (plane[part] for part in blocks(plane.shape, (FILE_TILE, FILE_TILE)))
