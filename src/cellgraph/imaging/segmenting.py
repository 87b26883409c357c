"""From an image to its cells, outlines and compartments."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import Cells, Image, InputError, Tissue
from cellgraph.imaging.fields import is_large, level_scale, loaded
from cellgraph.imaging.finder import Finder
from cellgraph.imaging.glass import Coverage
from cellgraph.imaging.label_images import TiledLabels
from cellgraph.imaging.methods import make_finder
from cellgraph.imaging.regions import Layout
from cellgraph.imaging.stains import Stain
from cellgraph.imaging.tiling import Tile, harvest_tiles, join, plan_tiles
from cellgraph.imaging.view import (
    View,
    estimate_diameter,
    fixed_diameter,
    method_for,
    open_view,
    suitable_level,
)
from cellgraph.imaging.zones import Source, at_plane, is_geojson, resized, source_name
from cellgraph.settings.segmentation import SegmentSettings

logger = logging.getLogger(__name__)

MOST_MASK_PIXELS = 2**24


@dataclass(frozen=True)
class Plan:
    """How one image will be segmented. There is no finder where it shows no nuclei."""

    view: View
    diameter: float | None = None
    finder: Finder | None = None
    coverage: Coverage | None = None

    def tiles(self, most_pixels: int | None = None) -> list[Tile]:
        """The tiles that have to be read."""
        tiles = plan_tiles(self.view, self.finder, most_pixels) if self.finder else []
        return [tile for tile in tiles if not self.coverage or self.coverage.may_hold_tissue(tile.region)]


def find_cells(
    image: Image | str | Path | NDArray,
    *,
    nuclei: Source | None = None,
    mask: Source | None = None,
    region: Source | None = None,
    keep_labels: bool | None = None,
    **options: Any,
) -> Tissue:
    """Find the nuclei in an image, a file that holds one, or an array.

    The options are those of `cellgraph segment`. An array is (y, x) or (y, x, RGB) unless `axes` says
    otherwise. `nuclei` is a label image to use instead, `mask` gives compartments, and `region` the area
    to keep.

    >>> y, x = np.mgrid[:60, :240]
    >>> disc = np.hypot(y - 10, x - 200) < 6
    >>> find_cells(200 * disc, method="watershed", pixel_size=0.5).cells.points.tolist()
    [[100.0, 5.0]]
    """
    own = {name: options.pop(name) for name in list(options) if name in SegmentSettings.model_fields}
    settings = SegmentSettings.of(config=options.get("config"), **own)
    if isinstance(image, str | Path):
        from cellgraph.io import read_images

        images = read_images(image, **options)
        if len(images) != 1:
            raise InputError(
                f"{image} holds {len(images)} images. Pass one of read_images(...) to find_cells."
            )
        image = images[0]
        nuclei, mask, region = (at_plane(source, options.get("plane")) for source in (nuclei, mask, region))
    elif not isinstance(image, Image):
        layout = {name: options.pop(name, None) for name in ("axes", "pixel_size")}
        SegmentSettings.of(**options)
        if isinstance(layout["pixel_size"], tuple | list):
            layout["pixel_size"] = dict(zip("xyz", layout["pixel_size"], strict=False))
        image = Image.from_array(image, **layout)
    else:
        SegmentSettings.of(**options)
    return segment_image(image, settings, nuclei=nuclei, mask=mask, region=region, keep_labels=keep_labels)


def segment_image(
    image: Image,
    settings: SegmentSettings,
    *,
    nuclei: Source | None = None,
    mask: Source | None = None,
    region: Source | None = None,
    keep_labels: bool | None = None,
    advance: Callable[[float], object] | None = None,
    tile_pixels: int | None = None,
) -> Tissue:
    """The cells of an image, sorted by position. A large image is streamed in tiles of `tile_pixels`.

    A large image's masks are coarser than it is, and its labels are kept only on request, compressed.
    `advance` is called with shares of the work that add up to 1.
    """
    keep_labels = not is_large(image) if keep_labels is None else keep_labels
    _check_sources(image, settings, mask, region)
    plan = make_plan(loaded(image), settings, nuclei)
    view, harvests = plan.view, []
    if plan.finder:
        tiles = plan.tiles(tile_pixels)
        harvests = harvest_tiles(
            view, plan.finder, tiles, plan.coverage, keep_labels=keep_labels, advance=advance
        )
    found, columns = join(harvests, view)
    centres = (found + 0.5) * level_scale(image, view.level) - 0.5 if view.level else found
    diameter = plan.diameter or float(
        np.median(columns["diameter"] if len(found) else [10 * image.spacing[-1]])
    )
    layout = _lay_out(plan, settings, centres, diameter, mask, region)
    tissue = plan.coverage.tissue(found) if plan.coverage else None
    if (types := layout.cell_types()) is not None:
        if "cell_type" in columns:
            columns["nucleus_type"] = columns["cell_type"]
        columns["cell_type"] = types
    rows = np.flatnonzero(layout.kept())
    rows = rows[np.lexsort(centres[rows].T[::-1])]
    table = pd.DataFrame({name: values[rows] for name, values in columns.items()})
    cells = Cells((centres[rows] * image.spacing)[:, ::-1], unit=image.unit, table=table, sample=image.name)
    labels: Any = None
    if keep_labels:
        numbers = np.zeros(len(centres), np.int32)
        numbers[rows] = np.arange(1, len(rows) + 1)
        labels = TiledLabels(image.shape, view.shape, [h.piece for h in harvests if h.piece], numbers)
        labels = labels if is_large(image) else labels[:]
    return Tissue(
        cells, image, labels, layout.masks(None if tissue is None else resized(tissue, layout.shape))
    )


def make_plan(image: Image, settings: SegmentSettings, nuclei: Source | None = None) -> Plan:
    """Calibrate the method on an image's sample fields."""
    diameter = fixed_diameter(image, settings)
    if nuclei is not None:
        from cellgraph.imaging.given_labels import label_finder, open_labels

        finder = label_finder(loaded(open_labels(nuclei, image)), source_name(nuclei, "label image"))
        return Plan(View(image, 0, Stain((0,)), [np.zeros((1, 0))]), diameter, finder)
    method = method_for(image, settings)
    view = open_view(image, settings, diameter)
    diameter = diameter or estimate_diameter(view, method)
    if diameter is None:
        return Plan(view)
    if suitable_level(image, diameter) != view.level:
        view = open_view(image, settings, diameter)
    coverage = None if settings.keep_glass else Coverage(view, diameter)
    return Plan(view, diameter, make_finder(view, method, diameter, settings), coverage)


def _check_sources(
    image: Image, settings: SegmentSettings, mask: Source | None, region: Source | None
) -> None:
    """Meet a bad channel, mask or region before the long work and not after it."""
    if (marker := settings.channel("marker")) is not None:
        image.channel_index(marker)
    elif settings.compartments and mask is None and (region is None or not is_geojson(region)):
        raise InputError(
            f"--compartments needs --channels marker=..., a mask or a GeoJSON region for {image.name}."
        )
    for source in (mask, region):
        if isinstance(source, str | Path) and not Path(source).exists():
            raise InputError(f"{source} does not exist.")


def _lay_out(
    plan: Plan,
    settings: SegmentSettings,
    centres: NDArray,
    diameter: float,
    mask: Source | None,
    region: Source | None,
) -> Layout:
    image, marker = plan.view.image, settings.channel("marker")
    step = math.ceil(math.sqrt(math.prod(image.shape) / MOST_MASK_PIXELS)) if is_large(image) else 1
    layout = Layout(
        image, centres, (*image.shape[:-2], *(-(-size // step) for size in image.shape[-2:])), settings
    )
    if plan.coverage and (blurred := plan.coverage.blurred()) is not None:
        layout.keep_within(~blurred)
        lost = np.count_nonzero(~layout.kept())
        logger.warning(
            "%s is partly out of focus: %d of its %d nuclei are left out.", image.name, lost, len(centres)
        )
    if region is not None:
        layout.add_region(region, as_compartments=mask is None and marker is None)
    if mask is not None:
        layout.add_mask(mask, diameter)
    elif marker is not None:
        layout.add_marker(image.channel_index(marker), diameter)
    return layout
