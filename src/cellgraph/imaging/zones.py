"""Areas that users drew, as mask images or GeoJSON: regions to keep or leave out, and compartments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import Image, InputError
from cellgraph.imaging.fields import blocks

type Source = str | Path | NDArray | Image
GEOJSON_SUFFIXES = (".geojson", ".json", ".geojson.gz", ".json.gz")
MOST_COMPARTMENTS = 32


@dataclass(frozen=True)
class Zone:
    """An area: which cells lie in it, and its mask."""

    holds: NDArray[np.bool_]
    mask: NDArray[np.bool_]


def is_geojson(source: Source) -> bool:
    return isinstance(source, str | Path) and str(source).lower().endswith(GEOJSON_SUFFIXES)


def source_name(source: Source, role: str) -> str:
    if isinstance(source, Image):
        return f"The {role} {source.name}"
    return f"The {role} {source}" if isinstance(source, str | Path) else f"The {role} array"


def open_raster(source: Source) -> Image:
    """A mask or label image. Its own scale is of no use, since it lies over another image."""
    if isinstance(source, Image):
        return source
    if not isinstance(source, str | Path):
        array = np.asarray(source)
        return Image.from_array(array, axes="ZYX"[-array.ndim :])
    from cellgraph.io import read_labels

    return read_labels(source)


def at_plane(source: Source | None, plane: str | None) -> Any:
    """A file of labels or masks as flat as the stack that `--plane` flattened."""
    if plane is None or not isinstance(source, str | Path) or is_geojson(source):
        return source
    from cellgraph.io import read_labels

    return read_labels(source, plane=plane)


def read_zones(
    source: Source, role: str, image: Image, centres: NDArray, shape: Sequence[int]
) -> dict[str, Zone]:
    """The areas of a file by class name or pixel value, with masks of `shape`. `centres` are in pixels."""
    if not is_geojson(source):
        return _raster_zones(open_raster(source), source_name(source, role), image, centres, shape)
    import shapely

    from cellgraph.io import read_regions

    regions = read_regions(Path(str(source)))
    frame = shapely.box(-0.5, -0.5, image.shape[-1] - 0.5, image.shape[-2] - 0.5)
    if not any(frame.intersects(region) for region in regions.values()):
        raise InputError(
            f"{source_name(source, role)} has no area within {image.name}. It must be in full-size pixels."
        )
    zones = {}
    for name, region in regions.items():
        shapely.prepare(region)
        mask = np.broadcast_to(rasterise(region, image.shape[-2:], shape[-2:]), shape)
        zones[name] = Zone(shapely.intersects_xy(region, centres[:, -1], centres[:, -2]), mask)
    return zones


def rasterise(polygons: Any, extent: Sequence[int], shape: Sequence[int]) -> NDArray[np.bool_]:
    """The pixels of a mask of `shape` whose centres lie in polygons drawn on an image of size `extent`."""
    import shapely

    rings = shapely.get_rings(shapely.get_parts(polygons))
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    corners = (corners + 0.5) * np.divide(shape, extent)[::-1] - 0.5
    (x0, y0), (x1, y1) = corners[:-1][np.diff(ring) == 0].T, corners[1:][np.diff(ring) == 0].T
    first, last = np.clip(np.ceil([np.minimum(y0, y1), np.maximum(y0, y1)]), 0, shape[0]).astype(int)
    edge = np.repeat(np.arange(len(first)), last - first)
    rows = np.arange(len(edge)) - np.searchsorted(edge, edge) + first[edge]
    crossings = x0[edge] + (rows - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    flips = np.zeros((shape[0], shape[1] + 1), bool)
    np.logical_xor.at(flips, (rows, np.clip(np.ceil(crossings), 0, shape[1]).astype(int)), True)
    return np.logical_xor.accumulate(flips[:, :-1], axis=1)


def nearest_pixels(size: int, count: int) -> NDArray:
    """The pixels of an axis of `size` under the centres of `count` even steps."""
    return (2 * np.arange(count) + 1) * size // (2 * count)


def resized(mask: NDArray, shape: Sequence[int]) -> NDArray:
    if mask.shape == tuple(shape):
        return mask
    return mask[np.ix_(*(nearest_pixels(*sizes) for sizes in zip(mask.shape, shape, strict=True)))]


def places_in(shape: Sequence[int], centres: NDArray, extent: Sequence[int]) -> NDArray:
    """The pixels of an array of `shape` under centres given in an image of size `extent`."""
    return np.minimum(((centres + 0.5) * np.divide(shape, extent)).astype(int), np.subtract(shape, 1))


def zone_of(mask: NDArray, image: Image, centres: NDArray, shape: Sequence[int]) -> Zone:
    """A mask of any resolution that covers the whole image."""
    return Zone(mask[tuple(places_in(mask.shape, centres, image.shape).T)], resized(mask, shape))


def _raster_zones(
    raster: Image, name: str, image: Image, centres: NDArray, shape: Sequence[int]
) -> dict[str, Zone]:
    _check_fit(raster, name, image)
    axes = slice(-raster.ndim, None)
    places = places_in(raster.shape, centres[:, axes], image.shape[axes])
    picks = [nearest_pixels(*sizes) for sizes in zip(raster.shape, shape[axes], strict=True)]
    at_cells, values = np.zeros(len(centres), raster.dtype), np.zeros(shape[axes], raster.dtype)
    for region in blocks(raster.shape, (32, 1024, 1024) if raster.ndim == 3 else (4096, 4096)):
        part = np.nan_to_num(raster.read(region)[0])
        starts, stops = np.array([(span.start, span.stop) for span in region]).T
        here = ((places >= starts) & (places < stops)).all(axis=1)
        at_cells[here] = part[tuple((places[here] - starts).T)]
        spans = tuple(slice(*np.searchsorted(p, ends)) for p, *ends in zip(picks, starts, stops, strict=True))
        values[spans] = part[
            np.ix_(*(p[s] - start for p, s, start in zip(picks, spans, starts, strict=True)))
        ]
    levels = np.unique_values(values)
    levels = np.sort(levels[levels != 0])
    if len(levels) <= MOST_COMPARTMENTS and not _has_soft_edges(values, levels):
        return {f"{v:g}": Zone(at_cells == v, np.broadcast_to(values == v, shape)) for v in levels.tolist()}
    half = levels[-1] / 2
    if np.count_nonzero(np.abs(values - half) < half / 2) > 0.1 * math.prod(values.shape):
        raise InputError(
            f"{name} has {len(levels):,} different values, so it is no mask. "
            "A label image of nuclei belongs in the column `nuclei`."
        )
    return {"1": Zone(at_cells > half, np.broadcast_to(values > half, shape))}


def _has_soft_edges(values: NDArray, levels: NDArray) -> bool:
    """Whether the values are those of a black and white mask that was smoothed or saved as JPEG."""
    if len(levels) < 4 or levels[-1] not in (1, 255, 65535):
        return False
    return bool(np.count_nonzero((values != 0) & (values != levels[-1])) < 0.5 * np.count_nonzero(values))


def _check_fit(raster: Image, name: str, image: Image) -> None:
    """A mask may be a smaller copy of the image, and a plane may serve a whole stack."""
    (height, width), (full_height, full_width) = raster.shape[-2:], image.shape[-2:]
    same_shape = abs(height * full_width - width * full_height) <= full_width + full_height
    same_depth = raster.ndim == 2 or raster.shape[:-2] == image.shape[:-2]
    nearly_full = 0.9 < width / full_width < 1.1 and raster.shape[-2:] != image.shape[-2:]
    if not (same_shape and same_depth) or nearly_full or len(raster.channels) > 1:
        raise InputError(
            f"{name} is {' × '.join(map(str, raster.shape))} with {len(raster.channels)} channel(s), "
            f"but needs one channel and the shape of {image.name}, {' × '.join(map(str, image.shape))}."
        )
