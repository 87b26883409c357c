"""From the user's files to one gland at its observed steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from cellgraph import io
from cellgraph.core import Image, InputError, Tissue, nearest_name, quoted, unit_label
from cellgraph.geometry.rings import mask_ring
from cellgraph.growth.gland import Gland, as_gland
from cellgraph.growth.parameters import STEPS
from cellgraph.imaging.zones import is_geojson
from cellgraph.io.tables.names import key
from cellgraph.pipeline.inputs import Inputs
from cellgraph.pipeline.inventory import Inventory
from cellgraph.pipeline.recipe import Recipe
from cellgraph.pipeline.stages import find_all_cells, refuse_unused_image_options
from cellgraph.runner import Workshop
from cellgraph.settings.growth import GrowSettings
from cellgraph.settings.pipeline import RecipeSettings
from cellgraph.settings.reading import ReadSettings
from cellgraph.settings.segmentation import SegmentSettings

_TIME = re.compile(r"t|(time(point)?|frame|hours?|days?|minutes?)(s|sec|min|h|hr|hours?|days?)?")


@dataclass(frozen=True)
class _Moment:
    name: str
    tissue: Tissue
    mask: str | Path | None
    time: float | None
    is_step: bool


def read_series(
    inputs: Inputs, settings: GrowSettings, workshop: Workshop, *, in_order: bool
) -> list[tuple[int, Gland]]:
    """The gland by step, from step 0. With `in_order`, files without times are taken as evenly spaced."""
    own = RecipeSettings.of(**settings.stage(ReadSettings).given(), **settings.stage(SegmentSettings).given())
    inventory = _chosen(inputs.inventory(own, workshop), settings.sample)
    inventory.require_one_kind()
    refuse_unused_image_options(inventory, own)
    if any(inventory.kinds[name][1] == 3 for name in inventory.images):
        raise InputError("Growth is simulated in 2D. Choose a plane of the stack with --plane.")
    samples, _ = find_all_cells(inventory, Recipe.of(own), workshop)
    if workshop.failures:
        # Without its first image, a series would silently start from another.
        name, reason = next(iter(workshop.failures.items()))
        raise InputError(f"{name}: {reason}")
    moments = [
        one
        for sample in samples
        for one in _moments(sample.name, sample.tissue(), inventory.rows[sample.name])
    ]
    series: list[tuple[int, Gland]] = []
    for step, moment in _by_step(moments, settings, in_order):
        mask = moment.mask if series or not settings.mask else settings.mask
        outline = None if mask is None else _outline(mask, moment.tissue, settings)
        series.append((step, as_gland(moment.tissue, outline=outline, compartment=settings.compartment)))
    return series


def _chosen(inventory: Inventory, sample: str | None) -> Inventory:
    if sample is None:
        return inventory
    names = [name for name in inventory.rows if re.fullmatch(rf"{re.escape(sample)}(_t[\d.]+)?", name)]
    if not names:
        raise InputError(f"There is no sample '{sample}'. {nearest_name(sample, inventory.rows)}")
    parts = vars(inventory).values()
    return Inventory(*({name: part[name] for name in names if name in part} for part in parts))


def _moments(name: str, tissue: Tissue, row: dict[str, Any]) -> Iterator[_Moment]:
    """One for a sample, or one for each of its steps where a table has them all together."""
    table, mask = tissue.cells.table, None if tissue.image else row.get("mask")
    known = {key(column): table[column] for column in table} | {
        key(column): pd.Series([row[column]]) for column in row
    }
    clock = "step" if "step" in known else next(filter(_TIME.fullmatch, known), None)
    if clock is None or not len(known[clock]):
        yield _Moment(name, tissue, mask, tissue.image.time_point if tissue.image else None, False)
        return
    times = io.to_numbers(known[clock].astype(object).rename(clock), name).to_numpy(float)
    if np.isnan(times).any():
        raise InputError(f"{name} has a blank {clock}.")
    for time in np.unique(times):
        part = tissue if (times == time).all() else Tissue(tissue.cells.take(times == time))
        yield _Moment(name, part, mask, time, clock == "step")


def _by_step(moments: list[_Moment], settings: GrowSettings, in_order: bool) -> list[tuple[int, _Moment]]:
    if settings.step_time and (len(moments) == 1 or moments[0].is_step):
        raise InputError("--step-time applies only to later images that have times.")
    if len(moments) == 1:
        return [(0, moments[0])]
    if in_order and all(moment.time is None for moment in moments):
        moments = [replace(moment, time=place) for place, moment in enumerate(moments)]
    times = np.array([moment.time for moment in moments], float)
    if np.isnan(times).any() or len(set(times)) < len(times):
        raise InputError(
            f"The input holds {quoted(moment.name for moment in moments)}. If these are one gland over time, give "
            "each its own time in a time or step column. If they are several glands, choose one with --sample."
        )
    times -= times.min()
    length = 1 if moments[0].is_step else settings.step_time or times.max() / (settings.steps or STEPS)
    return [(round(times[place] / length), moments[place]) for place in times.argsort()]


def image_beside(path: str | Path, tissue: Tissue, settings: ReadSettings, *, labels: bool = False) -> Image:
    """A mask or a stain, scaled so that it lies under the tissue's cells."""
    options = settings.stage(ReadSettings).given()
    image = io.read_labels(path, **options) if labels else io.read_images(path, **options)[0]
    if tissue.image and image.shape != tissue.image.shape:
        raise InputError(f"{path} has the shape {image.shape}, but the image has {tissue.image.shape}.")
    if image.ndim == 3:
        raise InputError(f"{path} is a stack. Choose a plane with --plane.")
    if tissue.image or not tissue.cells.unit:
        return replace(image, pixel_size=tissue.image.pixel_size if tissue.image else None)
    if not image.unit:
        raise InputError(f"The cells are in µm, but {path} has no scale. Give its --pixel-size.")
    return image


def _outline(path: str | Path, tissue: Tissue, settings: ReadSettings) -> NDArray:
    if not is_geojson(path) and io.is_table(path):
        points = io.read_cells(path, pixel_size=settings.pixel_size)
        if points.unit != tissue.cells.unit:
            raise InputError(
                f"{path} is in {unit_label(points.unit)}, but the cells are in {unit_label(tissue.cells.unit)}."
            )
        return points.points
    if not is_geojson(path):
        mask = image_beside(path, tissue, settings, labels=True)
        ring = mask_ring(mask.read(channels=[0])[0] != 0, mask.spacing)
    else:
        scale = tissue.image.spacing[::-1] if tissue.image else (settings.pixel_size or (1.0,))[:2]
        if tissue.cells.unit and not (tissue.image or settings.pixel_size):
            raise InputError(f"The cells are in µm, but {path} is in pixels. Give its --pixel-size.")
        largest = max(shapely.get_parts(list(io.read_regions(path).values())), key=shapely.area, default=None)
        ring = None if largest is None else shapely.get_coordinates(largest.exterior)[:-1] * scale
    if ring is None:
        raise InputError(f"The mask {path} is empty.")
    return ring
