"""A gland at one moment: its cells inside one outline."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from cellgraph.core import ALL, Cells, Image, InputError, Tissue, counted, listed, nearest_name
from cellgraph.geometry.rings import cell_diameter, cells_ring, mask_ring, resampled
from cellgraph.growth.level_set import RING_STEP

log = logging.getLogger(__name__)

FEWEST_CELLS = 20
MOST_CELLS = 200_000
# What `segment` calls the marked side, and how names of the epithelium begin.
GLAND_TYPES = ("marker_positive", "inside", "epitheli")


@dataclass(frozen=True, eq=False, repr=False)
class Gland:
    """`outline` is a ring around all `cells`, and is `drawn` if it was found from them alone.

    `notes` say which cells were left out or taken for granted.
    """

    cells: Cells
    outline: NDArray[np.float64]
    drawn: bool = False
    image: Image | None = None
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Gland({self.cells!r})"


def as_gland(source: Any, *, outline: Any = None, compartment: str | None = None) -> Gland:
    """The largest piece of a `Tissue`, `Cells` or array of points. `outline` is a ring that replaces its own."""
    if isinstance(source, Gland):
        return source
    tissue = (
        source
        if isinstance(source, Tissue)
        else Tissue(source if isinstance(source, Cells) else Cells(source))
    )
    cells, name = tissue.cells, tissue.cells.sample or "The gland"
    if cells.ndim == 3 and len(cells) and np.ptp(cells.points[:, 2]) > 0:
        raise InputError(f"{name} is 3D, and growth is simulated in 2D. Use --plane, or a table without z.")
    chosen, notes = _gland_type(cells, compartment), []
    if chosen == ALL and compartment is None and outline is None and len(cells.types) > 1:
        notes.append(f"All of {listed(cells.types)} count as the gland. Choose one with --compartment.")
    rows = (
        cells.order
        if chosen == ALL
        else cells.order[cells.table["cell_type"].eq(chosen).to_numpy()[cells.order]]
    )
    points = cells.points[rows, :2]
    _check_count(len(points), name)
    diameter = cell_diameter(points)
    if np.isnan(diameter):
        raise InputError(f"The cells of {name} lie on one line, so they have no outline.")
    given = outline is not None
    if not given and chosen != ALL and chosen in tissue.masks:
        outline = mask_ring(tissue.masks[chosen], tissue.mask_spacing)
    ring = cells_ring(points, diameter) if outline is None else np.asarray(outline, float)
    if ring is None or ring.ndim != 2 or ring.shape[1] != 2 or len(ring) < 3 or not np.isfinite(ring).all():
        raise InputError(f"The outline of {name} must be an (n, 2) array of x and y.")
    shape = shapely.polygons(ring)
    if not shape.is_valid:
        shape = max(shapely.get_parts(shape.buffer(0)), key=shapely.area)
    kept = shapely.dwithin(_prepared(shape), shapely.points(points), diameter / 4)
    if not kept.all() and (chosen != ALL or not given):
        notes.append(f"{name}: left out {counted(int((~kept).sum()), 'cell')} outside the gland's outline.")
    _check_count(int(kept.sum()), f"Inside its outline, {name}")
    types = None if cells.cell_type is None else cells.cell_type[rows[kept]]
    inside = Cells(points[kept], cell_type=types, unit=cells.unit, sample=cells.sample)
    for note in notes:
        log.warning("%s", note)
    return Gland(inside, _around(shape, inside.points, diameter), outline is None, tissue.image, tuple(notes))


def redrawn(gland: Gland) -> Gland:
    """The gland with the outline that its cells alone would be given."""
    points = gland.cells.points
    ring = cells_ring(points, cell_diameter(points))
    return gland if ring is None else replace(gland, outline=ring, drawn=True)


def _gland_type(cells: Cells, compartment: str | None) -> str:
    known = {name.casefold(): name for name in [ALL, *cells.types]}
    if compartment is not None:
        if compartment.strip().casefold() not in known:
            raise InputError(
                f"There is no compartment '{compartment}'. {nearest_name(compartment, known.values())}"
            )
        return known[compartment.strip().casefold()]
    likely = [name for key, name in known.items() if key.startswith(GLAND_TYPES)]
    if len(likely) == 1:
        return likely[0]
    if "marker_negative" in known or "outside" in known:
        raise InputError(f"No cell of {cells.sample} lies on the marker's or the mask's side.")
    return ALL


def _check_count(count: int, name: str) -> None:
    if not FEWEST_CELLS <= count <= MOST_CELLS:
        raise InputError(
            f"{name} has {counted(count, 'cell')}. A gland needs {FEWEST_CELLS} to {MOST_CELLS:,}."
        )


def _prepared(shape: shapely.Geometry) -> shapely.Geometry:
    shapely.prepare(shape)
    return shape


def _around(shape: shapely.Polygon, points: NDArray, diameter: float) -> NDArray[np.float64]:
    """An even ring, widened where a cell lies on the edge."""
    on_edge = points[~shapely.contains_xy(_prepared(shape.buffer(-diameter / 8)), points)]
    whole = shapely.union_all([shape, *shapely.buffer(shapely.points(on_edge), diameter / 3, quad_segs=4)])
    return resampled(shapely.get_coordinates(whole.exterior)[:-1], RING_STEP * diameter)
