"""In situ images of fly embryos with a known pattern, place and direction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from scipy.spatial import Delaunay, cKDTree

from cellgraph.synthetic.microscope import photograph, vignette

type Pattern = Callable[[NDArray, NDArray], NDArray]
"""Expression from 0 to 1, and NaN outside the embryo, at places in units of its length from its centre.

The first coordinate runs from the head to the tail, and the second from the back to the belly.
"""

HALF_WIDTH = 0.19
NUCLEUS_SPACING = 0.013
CELL_RADIUS = 0.0075
TISSUE_ABSORBANCE = np.array([0.10, 0.10, 0.15], np.float32)
STAIN_ABSORBANCE = np.array([1.2, 1.3, 0.45], np.float32)


@dataclass(frozen=True)
class PlacedEmbryo:
    """`centre` is x, y and `length` is in pixels. At an `angle` of 0 the head is left; 90 turns it up."""

    pattern: Pattern
    centre: tuple[float, float]
    length: float
    angle: float = 0
    mirrored: bool = False
    """Whether it lies on its other side, with the back down when the head is left."""


def egg(expression: Pattern, *, taper: float = 0.12, bend: float = 0.1) -> Pattern:
    """`expression` within an egg with a pointed head and a flat back. With no taper or bend, an ellipse."""

    def pattern(along: NDArray, across: NDArray) -> NDArray:
        height = (across + bend * along**2) / (HALF_WIDTH * (1 + 2 * taper * np.clip(along, -1, 1)))
        return np.where((2 * along) ** 2 + height**2 < 1, expression(along, across), np.nan)

    return pattern


def cell_patterns(points: ArrayLike) -> Callable[[ArrayLike], Pattern]:
    """From measured cells seen from the side, a function that makes a pattern of a value per cell.

    `points` is (cell, 2): from the head to the tail, and from the back to the belly, in any unit.
    """
    places = np.asarray(points, float)
    places = places - (places.min(axis=0) + places.max(axis=0)) / 2
    places *= (1 - 2 * CELL_RADIUS) / np.ptp(places[:, 0])
    side = 400
    grid = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, side + 1)] * 2, indexing="ij"), axis=-1)
    # The points are the nuclei's centres, and the embryo's surface lies half a cell beyond them.
    beyond = ndimage.distance_transform_edt(Delaunay(places).find_simplex(grid) < 0)
    inside = beyond <= CELL_RADIUS * side
    nearest = cKDTree(places).query(grid[inside])[1]

    def pattern(values: NDArray, along: NDArray, across: NDArray) -> NDArray:
        table = np.full(inside.shape, np.nan, np.float32)
        table[inside] = values[nearest] / values.max()
        places = [(along + 0.5) * side, (across + 0.5) * side]
        return ndimage.map_coordinates(table, places, order=0, cval=np.nan)

    return lambda values: partial(pattern, np.asarray(values, float))


def render_embryos(
    embryos: Sequence[PlacedEmbryo],
    shape: tuple[int, int] = (480, 640),
    *,
    bright_field: bool = False,
    seed: int = 0,
) -> NDArray[np.uint8]:
    """A (y, x, colour) photograph: a green probe and red nuclei on black, or a blue stain on a pale ground."""
    random = np.random.default_rng(seed)
    probe, nuclei, body = np.zeros((3, *shape), np.float32)
    y, x = np.ogrid[: shape[0], : shape[1]]
    for embryo in embryos:
        offsets = (x - embryo.centre[0]) + 1j * (y - embryo.centre[1])
        near = np.abs(offsets) < 0.55 * embryo.length
        places = offsets[near] * np.exp(-1j * np.radians(embryo.angle)) / embryo.length
        along, across = places.real, -places.imag if embryo.mirrored else places.imag
        values = embryo.pattern(along, across)
        inside = np.isfinite(values)
        near[near] = inside
        waves = (np.cos(2 * np.pi * axis[inside] / NUCLEUS_SPACING) for axis in (along, across))
        probe[near], nuclei[near], body[near] = values[inside], 0.55 + 0.15 * sum(waves), 1
    if not bright_field:
        red, green = photograph(random, np.stack([nuclei, probe]), blur=0.8)
        return np.stack([red, green, np.zeros_like(red)], axis=-1)
    grain = ndimage.gaussian_filter(random.standard_normal(shape, np.float32), 1.5)
    absorbed = (body * (1 + grain))[..., None] * TISSUE_ABSORBANCE + probe[..., None] * STAIN_ABSORBANCE
    light = 225 * vignette(shape, 0.12)[..., None] * np.exp(-ndimage.gaussian_filter(absorbed, (0.8, 0.8, 0)))
    return np.clip(light + 2 * random.standard_normal(light.shape, np.float32), 0, 255).astype(np.uint8)
