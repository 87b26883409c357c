"""A look before the long work: a few fields segmented, and the grid method's colour clusters."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import Cells, Image, Region, Tissue
from cellgraph.imaging.fields import loaded, read_finite
from cellgraph.imaging.segmenting import make_plan
from cellgraph.imaging.tiling import Harvest, harvest_tiles
from cellgraph.imaging.view import View, fixed_diameter, open_view
from cellgraph.settings.segmentation import SegmentSettings

FIELD_PIXELS = {2: 800**2, 3: 2**22}
FIELDS_WITH_CELLS, FIELDS_SHOWN = 16, 4
LABEL_BYTES_PER_BOUNDARY_PIXEL = 1.5
PICTURE_SIZE, LEGEND_HEIGHT = 512, 44


@dataclass(frozen=True)
class Preview:
    """Estimates for the whole image, and the fields to look at. `seconds` is for one core."""

    cells: int
    seconds: float
    table_bytes: int
    label_bytes: int
    fields: list[Tissue]


def preview_image(image: Image, settings: SegmentSettings) -> Preview:
    """Segment fields spread over an image until enough hold cells, and scale up. Regions are ignored."""
    start = time.perf_counter()
    plan = make_plan(loaded(image), settings)
    seconds, view = time.perf_counter() - start, plan.view
    tiles = plan.tiles(FIELD_PIXELS[image.ndim])
    if not (plan.finder and tiles):
        return Preview(0, seconds, 0, 0, [])
    # Steps of the golden ratio leave no large part of the slide unvisited, whenever they stop.
    order = np.argsort(np.arange(len(tiles)) * (math.sqrt(5) - 1) / 2 % 1)
    harvests, rates, visited = [], [], []
    for tile in (tiles[index] for index in order):
        start = time.perf_counter()
        found = harvest_tiles(view, plan.finder, [tile], plan.coverage, keep_labels=True)
        rates.append((time.perf_counter() - start) / _size(tile.region))
        visited.append(tile)
        harvests += [harvest for harvest in found if len(harvest.centres)]
        if len(harvests) == FIELDS_WITH_CELLS:
            break
    # The first field also pays for loading compiled code.
    seconds += np.mean(rates[1:] or rates) * sum(_size(tile.region) for tile in plan.tiles())
    scale = sum(_size(tile.core) for tile in tiles) / sum(_size(tile.core) for tile in visited)
    cells = round(scale * sum(len(harvest.centres) for harvest in harvests))
    boundary = sum(h.columns["perimeter" if image.ndim == 2 else "surface_area"].sum() for h in harvests)
    boundary *= scale / image.spacing[-1] ** (image.ndim - 1)
    label_bytes = LABEL_BYTES_PER_BOUNDARY_PIXEL * boundary + math.prod(image.shape) / 200
    table_bytes = 8 * cells * (image.ndim + len(harvests[0].columns)) if harvests else 0
    fields = [_field(view, harvest, number) for number, harvest in enumerate(harvests[:FIELDS_SHOWN], 1)]
    return Preview(cells, float(seconds), table_bytes, round(label_bytes), fields)


def colour_picture(image: Image, settings: SegmentSettings) -> NDArray[np.uint8]:
    """A field beside itself in its clusters' colours and with only the cell clusters, over a numbered key."""
    from PIL import Image as Picture
    from PIL import ImageDraw, ImageFont
    from skimage.color import lab2rgb

    from cellgraph.imaging.grid import Palette, cell_clusters, colour_centres

    view = open_view(image, settings, fixed_diameter(image, settings))
    palette = Palette(view.stain, view.fields)
    centres = colour_centres(palette, settings)
    chosen = cell_clusters(centres, view.stain.brightfield, settings)
    field = view.fields[0][:, view.fields[0].shape[1] // 2] if image.ndim == 3 else view.fields[0]
    top, left = (max(0, (size - PICTURE_SIZE) // 2) for size in field.shape[1:])
    field = field[:, top : top + PICTURE_SIZE, left : left + PICTURE_SIZE]
    clusters, colours = palette.clusters(field, centres), lab2rgb(centres)
    original = np.broadcast_to(
        (np.moveaxis(field, 0, -1) - palette.low) / palette.spans, (*clusters.shape, 3)
    )
    cells = np.where(np.isin(clusters, chosen)[..., None], colours[clusters], float(view.stain.brightfield))
    panels = np.hstack([original, colours[clusters], cells])
    picture = Picture.new(
        "RGB", (max(panels.shape[1], 90 * len(centres)), len(panels) + LEGEND_HEIGHT), "white"
    )
    picture.paste(Picture.fromarray((255 * panels.clip(0, 1)).astype(np.uint8)))
    draw, width = ImageDraw.Draw(picture), picture.width / len(centres)
    for number, colour in enumerate((255 * colours).astype(int).tolist()):
        draw.rectangle((number * width, len(panels) + 4, (number + 1) * width, picture.height), tuple(colour))
        place = ((number + 0.5) * width, picture.height - LEGEND_HEIGHT / 2 + 2)
        text, ink = (
            f"{number}{': cells' * (number in chosen)}",
            "black" if centres[number, 0] > 55 else "white",
        )
        draw.text(place, text, ink, ImageFont.load_default(18), anchor="mm")
    return np.asarray(picture)


def _size(region: Region) -> int:
    return math.prod(part.stop - part.start for part in region)


def _field(view: View, harvest: Harvest, number: int) -> Tissue:
    """A tile as a small image of its own."""
    assert harvest.piece
    image, piece = view.image, harvest.piece
    pixels = read_finite(image, piece.region, view.level, None)
    held = Image.from_array(pixels, axes="C" + "ZYX"[-image.ndim :], channels=image.channels)
    pixel_size = dict(zip("zyx"[-image.ndim :], view.spacing, strict=True)) if image.pixel_size else None
    field = replace(held, name=f"{image.name}, field {number}", pixel_size=pixel_size, rgb=image.rgb)
    points = (harvest.centres - [part.start for part in piece.region]) * field.spacing
    cells = Cells(points[:, ::-1], unit=image.unit, table=pd.DataFrame(harvest.columns), sample=field.name)
    numbers = np.concatenate([[0], np.cumsum(piece.owned) * piece.owned]).astype(np.int32)
    return Tissue(cells, field, numbers[piece.labels()])
