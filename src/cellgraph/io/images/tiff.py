"""TIFF and its dialects: OME, ImageJ, Micro-Manager, LSM, SVS, NDPI, QPTIFF and plain pyramids."""

import logging
import math
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from tifffile import PHOTOMETRIC, TiffFile, TiffPageSeries

from cellgraph.io.images import ome
from cellgraph.io.images.scene import UNNAMED, Scene, scale, tagged_scale
from cellgraph.io.images.tiff_pixels import check_page, series_array
from cellgraph.io.lengths import microns_per

# We report damage ourselves, once and with the file's name.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_ONE_IMAGE = ("svs", "ndpi", "lsm", "qpi", "philips")
_NOT_TISSUE = re.compile(r"(?i)(label|macro|thumbnail|overview)( image)?")
_RESOLUTION_UNITS = {2: 25400.0, 3: 1e4, 4: 1e3, 5: 1.0}


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    # Micro-Manager's own index would bring in the positions of every file in the folder.
    tiff = resources.enter_context(TiffFile(path))
    if tiff.is_mmstack and companion_files(path):
        tiff = resources.enter_context(TiffFile(path, is_mmstack=False))
    _refuse_truncated(tiff)
    all_series = tiff.series[:1] if tiff.series[0].kind in _ONE_IMAGE else tiff.series
    described = [ome.describe(image) for image in ome.images(tiff.ome_metadata)] if tiff.is_ome else []
    scenes: list[Scene] = []
    for number, series in enumerate(all_series):
        if scenes and series.keyframe.is_reduced and _is_smaller_copy(series, scenes[-1]):
            # tifffile ends a pyramid where the factor between its levels changes.
            scenes[-1] = replace(scenes[-1], levels=[*scenes[-1].levels, *map(series_array, series.levels)])
        if number and (_NOT_TISSUE.fullmatch(series.name) or series.keyframe.is_reduced):
            continue
        if series.kind == "ome" and not any(page is not None and page.parent is tiff for page in series):
            continue  # Each file of a set describes the images of all.
        fields = {"pixel_size": _tagged_scale(series)} | _dialect_fields(tiff, series)
        if series.kind == "mmstack" and described:
            fields |= described[0] | {"positions": [image["positions"][0] for image in described]}
        elif series.kind == "ome":
            fields |= _ome_fields(series, described, number if len(described) == len(all_series) else None)
        levels = [series_array(level) for level in series.levels]
        scenes.append(Scene(_axes(tiff, series), levels, series.dtype, **fields))
    return scenes


def companion_files(path: Path) -> list[Path]:
    with TiffFile(path) as tiff:
        images = ome.images(tiff.ome_metadata) if tiff.is_ome else []
    others = {path.parent / name for image in images for name in ome.file_names(image)} - {path}
    return [other for other in others if other.exists()]


def _refuse_truncated(tiff: TiffFile) -> None:
    """tifffile would go on with the pages that are left."""
    check_page(tiff.pages[0])
    if tiff.is_ndpi or tiff.is_lsm or tiff.is_scanimage:
        return
    handle = tiff.filehandle
    handle.seek(tiff.pages.next_page_offset)
    following = handle.read(tiff.tiff.offsetsize)
    if len(following) < tiff.tiff.offsetsize or any(following):
        raise ValueError(f"it breaks off after {len(tiff.pages)} pages")
    check_page(tiff.pages[-1])
    series = tiff.series[0]
    promised = (tiff.imagej_metadata or {}).get("images", 1) if not tiff.is_ome else 1
    if series.size < promised * math.prod(series.keyframe.shaped[2:4]):
        raise ValueError(f"it holds fewer than the {promised} planes that its header claims")
    if series.is_truncated and series.dataoffset + series.nbytes > handle.size:
        raise ValueError("it ends before its pixels do")


def _is_smaller_copy(series: TiffPageSeries, scene: Scene) -> bool:
    last = scene.levels[-1].shape
    if not series.keyframe.is_tiled or series.ndim != len(last) or series.dtype != scene.dtype:
        return False
    factor = last[scene.axes.index("X")] / series.shape[scene.axes.index("X")]
    return factor > 1 and all(
        abs(size / factor - smaller) < 1.5 if axis in "YX" else size == smaller
        for axis, size, smaller in zip(scene.axes, last, series.shape, strict=True)
    )


def _axes(tiff: TiffFile, series: TiffPageSeries) -> str:
    axes = series.axes.replace("I", UNNAMED)
    if "S" not in axes:
        return axes
    # tifffile saves any array of 3 or 4 planes as colour, unless it is told otherwise.
    unstated = series.kind == "shaped" and "axes" not in tiff.shaped_metadata[0]
    if unstated and not axes.endswith("S"):
        return axes.replace("S", UNNAMED)
    coloured = series.keyframe.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    return axes if coloured else axes.replace("S", "E" if "C" in axes else "C")


def _tagged_scale(series: TiffPageSeries) -> Any:
    page = series.keyframe
    return tagged_scale(page.resolution, _RESOLUTION_UNITS.get(page.resolutionunit))


def _ome_fields(
    series: TiffPageSeries, described: list[dict[str, Any]], number: int | None
) -> dict[str, Any]:
    named = [image for image in described if image["name"] == series.name]
    fields = described[number] if number is not None else named[0] if named else {}
    return {name: value for name, value in fields.items() if value}


def _dialect_fields(tiff: TiffFile, series: TiffPageSeries) -> dict[str, Any]:
    page = series.keyframe
    if series.kind == "lsm":
        return _lsm_fields(tiff.lsm_metadata)
    if series.kind == "qpi":
        descriptions = [plane.aspage().description for plane in series]
        names = [
            re.search("<Biomarker>([^<]+)<", text) or re.search("<Name>([^<]+)<", text)
            for text in descriptions
        ]
        return {"channels": [name[1] if name else "" for name in names]}
    if found := re.search(r"\|MPP ?= ?([\d.,]+)", page.description):
        return {"pixel_size": scale(float(found[1].replace(",", ".")))}
    if tiff.is_imagej:
        return _imagej_fields(tiff.imagej_metadata, page.resolution)
    return {}


def _lsm_fields(metadata: dict[str, Any]) -> dict[str, Any]:
    places, tiles = (metadata.get(name, []) for name in ("Positions", "TilePositions"))
    places = places if metadata.get("DimensionP", 1) > 1 else [(0, 0, 0)]
    if metadata.get("DimensionM", 1) < 2:
        tiles = [(0, 0, 0)]
    return {
        "pixel_size": scale(*(metadata[f"VoxelSize{axis}"] * 1e6 for axis in "XYZ")),
        "channels": metadata.get("ChannelColors", {}).get("ColorNames", ()),
        "positions": [
            {"x": float(tile[0] + place[0]) * 1e6, "y": float(tile[1] + place[1]) * 1e6}
            for tile in tiles
            for place in places
        ],
    }


def _imagej_fields(metadata: dict[str, Any], resolution: tuple[float, float]) -> dict[str, Any]:
    labels = metadata.get("Labels") or []
    labels = [labels] if isinstance(labels, str) else labels
    fields: dict[str, Any] = {"channels": labels if len(labels) == metadata.get("channels") else ()}
    x_unit = microns_per(metadata.get("unit"))
    if x_unit and all(resolution):
        y_unit, z_unit = (
            microns_per(metadata.get(name, metadata["unit"])) or 0 for name in ("yunit", "zunit")
        )
        # ImageJ leaves out a spacing of 1, but so do scripts that never knew it.
        step = metadata.get("spacing", 0) * z_unit
        fields["pixel_size"] = scale(x_unit / resolution[0], y_unit / resolution[1], step)
        if x_unit >= _RESOLUTION_UNITS[3] and not tagged_scale(resolution, x_unit):
            fields["pixel_size"] = None
    return fields
