"""Regions of a TIFF series, decoding only the tiles or strips that they touch."""

import math
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import TiffPageSeries

from cellgraph.io.images.scene import Index, Planes, extent, overlap

LARGEST_SEGMENT = 2**32
_BEST_COMPRESSION = 2**16


def series_array(series: TiffPageSeries) -> Planes:
    shape, layout = tuple(series.shape), series.keyframe.shaped
    check_page(series.keyframe)
    plane = layout[2:] if layout[4] > 1 else layout[2:4]
    if shape[-len(plane) :] != plane or series.transform:
        whole = cache(series.asarray)
        return Planes(shape, len(shape), lambda _, region: whole().reshape(shape)[region])
    reader = _PlaneReader(series)
    outer = shape[: -len(plane)]

    def read(place: tuple[int, ...], region: Index) -> NDArray:
        pixels = reader.read(int(np.ravel_multi_index(place, outer)) if outer else 0, region[:2])
        return pixels[..., region[2] if region[2:] else 0]

    return Planes(shape, len(plane), read)


def check_page(page: Any) -> None:
    """Raise where a page's pixels cannot be in the file."""
    key, size = page.keyframe, page.parent.filehandle.size
    claim = f"its header claims {' × '.join(map(str, key.shape))} pixels"
    if len(page.dataoffsets) < math.prod(key.chunked) or (key.is_contiguous and key.nbytes > size):
        raise ValueError(f"{claim}, more than it holds")
    if (
        not key.is_tiled
        and key.compression == 1
        and 8 * sum(page.databytecounts) < key.size * key.bitspersample
    ):
        raise ValueError(f"{claim}, more than it holds")
    room = max(2**26, _BEST_COMPRESSION * max(page.databytecounts))
    if not key.is_final and math.prod(key.chunks) > min(room, LARGEST_SEGMENT):
        raise ValueError(f"{claim} in one piece")
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))) > size:
        raise ValueError("it ends before its pixels do")


class _PlaneReader:
    def __init__(self, series: TiffPageSeries) -> None:
        self.series, self.key = series, series.keyframe
        self.separate, self.depth, self.height, self.width, self.samples = self.key.shaped
        # Some writers store a plane as one strip, which the next region would decode again.
        self._segment = lru_cache(1)(self._decode)

    def read(self, plane: int, region: Index) -> NDArray:
        number, within = divmod(plane, self.separate * self.depth)
        if self.series.is_truncated:
            return self._stored(self.series.parent, self.series.dataoffset, plane, region)
        page = self.series[number]
        if page is None:
            raise ValueError(f"plane {plane} is missing, or is in a file that is not beside it")
        if self.key.is_final:
            return self._stored(page.parent, page.dataoffsets[0], within, region)

        key = self.key
        deep, high, wide = (
            (key.tiledepth, key.tilelength, key.tilewidth)
            if key.is_tiled
            else (1, key.rowsperstrip, self.width)
        )
        grid = (self.separate, -(-self.depth // deep), -(-self.height // high), -(-self.width // wide))
        sample, z = divmod(within, self.depth)
        rows, columns = (
            range(part.start // step, -(-part.stop // step))
            for part, step in zip(region, (high, wide), strict=True)
        )
        pixels = np.full(
            (*extent(region), self.samples), 255 * (self.samples == 3 and key.dtype == np.uint8), key.dtype
        )
        for row, column in product(rows, columns):
            segment = self._segment(
                number, ((sample * grid[1] + z // deep) * grid[2] + row) * grid[3] + column
            )
            if segment is not None and (
                shared := overlap(region, (row * high, column * wide), segment.shape[1:3])
            ):
                pixels[shared[0]] = segment[z % deep][shared[1]]
        return pixels

    def _decode(self, number: int, index: int) -> NDArray | None:
        page = self.series[number]
        if not page.databytecounts[index] or not page.dataoffsets[index]:
            return None
        content = _read(page.parent, page.dataoffsets[index], page.databytecounts[index])
        return self.key.decode(content, index, jpegtables=page.jpegtables, jpegheader=self.key.jpegheader)[0]

    def _stored(self, tiff: Any, offset: int, plane: int, region: Index) -> NDArray:
        """Uncompressed pixels: whole rows in one read, or just the wanted part of each long row."""
        dtype = self.key.dtype.newbyteorder(tiff.byteorder)
        step = self.samples * dtype.itemsize
        rows, columns = extent(region)
        start = offset + (plane * self.height + region[0].start) * self.width * step
        if (self.width - columns) * step < 2**14:
            content = _read(tiff, start, rows * self.width * step)
            return np.frombuffer(content, dtype).reshape(rows, self.width, -1)[:, region[1]]
        start += region[1].start * step
        content = b"".join(
            _read(tiff, start + row * self.width * step, columns * step) for row in range(rows)
        )
        return np.frombuffer(content, dtype).reshape(rows, columns, -1)


def _read(tiff: Any, offset: int, size: int) -> bytes:
    handle = tiff.filehandle
    if handle.closed:  # tifffile closes the other files of a set.
        with open(handle.path, "rb") as file:  # noqa: PTH123
            file.seek(offset)
            content = file.read(size)
    else:
        handle.seek(offset)
        content = handle.read(size)
    if len(content) < size:
        raise ValueError("it ends before its pixels do")
    return content
