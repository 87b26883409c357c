"""Simulated sections through embryonic salivary glands, untreated or with branching inhibited.

The treatment follows the changes that Bilgin et al. (PLoS ONE, 2012) report for ROCK inhibition: shallower
clefts, looser cells and a disordered outer layer. The sizes of these changes are invented.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from cellgraph.core import MICRONS, Cells, Image, InputError
from cellgraph.synthetic.microscope import photograph, stain_membranes, stain_nuclei

NUCLEUS_DIAMETER = 6.2
FEWEST_CELLS = 100
MOST_CELLS = 100_000

_MAP_STEP = 2.0
_EPITHELIAL_SHARE = 0.56
_AREA_PER_SPACING_SQUARED = np.sqrt(3) / 2


@dataclass(frozen=True, eq=False)
class Gland:
    """A two-channel image (nuclei, marker) and the truth behind it.

    `cells` are typed epithelium or mesenchyme, `mask` is the epithelium, and `clefts` has each cleft's
    tip as x, y in µm.
    """

    image: Image
    cells: Cells
    mask: NDArray[np.bool_]
    clefts: NDArray
    treated: bool


@dataclass(frozen=True)
class _Traits:
    cells: int
    buds: int
    cleft_depth: float
    epithelial_spacing: float
    mesenchymal_spacing: float
    disorder: float

    @property
    def areas(self) -> tuple[float, float]:
        """Of the epithelium and the mesenchyme, in µm²."""
        area = self.cells * _AREA_PER_SPACING_SQUARED
        return (
            area * _EPITHELIAL_SHARE * self.epithelial_spacing**2,
            area * (1 - _EPITHELIAL_SHARE) * self.mesenchymal_spacing**2,
        )


def simulate_gland(
    seed: int, *, treated: bool = False, cells: int = 1000, effect: float = 1.0, pixel_size: float = 0.7
) -> Gland:
    """A gland of about `cells` cells. Glands vary enough that the groups overlap; `effect` 0 makes them alike.

    >>> simulate_gland(1, cells=200).cells.types
    ['epithelium', 'mesenchyme']
    """
    if not FEWEST_CELLS <= cells <= MOST_CELLS:
        raise InputError(f"A simulated gland has {FEWEST_CELLS} to {MOST_CELLS:,} cells, not {cells}.")
    random = np.random.default_rng([seed, treated])
    traits = _draw_traits(random, cells, effect * treated)
    depth, explant, clefts = _draw_outline(random, traits)
    inner = _pack(random, depth, traits.epithelial_spacing, 3.9, traits.disorder)
    outer = _pack(random, np.minimum(-depth, explant), traits.mesenchymal_spacing, 3.4, 0.8)
    points = np.vstack([inner, outer])
    is_inner = np.arange(len(points)) < len(inner)

    side = round(len(depth) * _MAP_STEP / pixel_size)
    zoom = [pixel_size / _MAP_STEP] * 2
    pixel_depth = ndimage.affine_transform(depth, zoom, output_shape=(side, side), order=1, mode="nearest")
    angles, elongation = _orient(random, points, is_inner, depth, traits.disorder)
    radii = NUCLEUS_DIAMETER / 2 * random.lognormal(0, 0.07, len(points))
    nuclei = stain_nuclei(random, side, points / pixel_size, radii / pixel_size, angles, elongation)
    marker = stain_membranes(random, inner / pixel_size, pixel_depth / pixel_size, nuclei)
    pixels = photograph(random, np.stack([nuclei, marker]), blur=0.55 / pixel_size)

    name = f"{'treated' if treated else 'control'}_{seed}"
    image = Image.from_array(
        pixels, axes="CYX", pixel_size=pixel_size, channels=("nuclei", "marker"), name=name
    )
    types = np.where(is_inner, "epithelium", "mesenchyme")
    return Gland(
        image, Cells(points, cell_type=types, unit=MICRONS, sample=name), pixel_depth > 0, clefts, treated
    )


def _draw_traits(random: np.random.Generator, cells: int, dose: float) -> _Traits:
    # Each gland has its own maturity, which mimics the treatment, and each trait varies on top of that.
    response = dose * np.array([1, 1, 0.5, 0.5, 1])
    buds, clefts, inner, outer, order = response + random.normal(0, 0.33) + random.normal(0, 0.3, 5)
    return _Traits(
        cells=round(cells * random.lognormal(0, 0.09)),
        buds=int(np.clip(round(6.4 - 1.2 * buds + random.normal(0, 0.5)), 3, 9)),
        cleft_depth=float(np.clip(0.52 - 0.24 * clefts, 0.12, 0.68)),
        epithelial_spacing=9.9 + 0.7 * inner,
        mesenchymal_spacing=13.0 + 0.6 * outer,
        disorder=float(np.clip(0.2 + 0.35 * order, 0, 1)),
    )


def _draw_outline(random: np.random.Generator, traits: _Traits) -> tuple[NDArray, NDArray, NDArray]:
    """Maps of the depth in µm inside the epithelium and inside the explant, and the tips of the clefts."""
    inner_area, outer_area = traits.areas
    half = round((1.13 * np.sqrt((inner_area + outer_area) / np.pi) + 14) / _MAP_STEP)
    y, x = np.ogrid[-half:half, -half:half]
    # Lengths are in radii of the disc that has the epithelium's area.
    radius = np.sqrt(inner_area / np.pi)
    phases = random.uniform(0, 2 * np.pi, 2)

    def bend(z: NDArray) -> NDArray:
        return 0.06 * (np.sin(4.5 * z.imag + phases[0]) + 1j * np.sin(4.5 * z.real + phases[1]))

    straight = (x + 1j * y) * _MAP_STEP / radius
    place = straight + bend(straight)

    shares = random.uniform(0.7, 1.3, traits.buds)
    widths = 2 * np.pi * shares / shares.sum()
    borders = random.uniform(0, 2 * np.pi) + np.cumsum(widths)
    sizes = np.minimum(0.5 * widths**0.8 * (1.25 - 0.6 * traits.cleft_depth), 0.62)
    reach = 1.02 + 0.2 * traits.cleft_depth + random.normal(0, 0.16 * traits.cleft_depth, traits.buds)
    centres = (reach - sizes) * np.exp(1j * (borders - widths / 2))
    inside = np.max([size - abs(place - centre) for size, centre in zip(sizes, centres, strict=True)], axis=0)
    depths = np.clip(traits.cleft_depth * random.uniform(0.7, 1.25, traits.buds), 0.1, 0.72)
    inside = np.maximum(inside, 1 - depths.min() - abs(place) + 0.03)
    for border, depth in zip(borders, depths, strict=True):
        along = place * np.exp(-1j * border) - (1 - depth)
        from_axis = np.hypot(np.minimum(along.real, 0), along.imag)
        inside = np.minimum(inside, from_axis - 3.6 / radius - 0.9 * np.maximum(along.real, 0) ** 4)
    depth_map = _signed_distance(ndimage.gaussian_filter(inside, 2.5 / _MAP_STEP) > 0)

    # The mesenchyme fills the clefts and wraps the buds, thicker on one side.
    lean = 0.09 * (place * np.exp(2j * np.pi * random.random())).real
    wrap = ndimage.gaussian_filter(depth_map, 0.2 * radius / _MAP_STEP) + radius * (lean - 0.3 * abs(place))
    level = np.quantile(wrap, 1 - ((depth_map > 0).sum() + outer_area / _MAP_STEP**2) / wrap.size)
    explant = _signed_distance(np.pad((wrap > level)[3:-3, 3:-3], 3))
    bent_tips = (1 - depths) * np.exp(1j * borders)
    tips = radius * (bent_tips - bend(bent_tips - bend(bent_tips)))
    return depth_map, explant, np.column_stack([tips.real, tips.imag]) + half * _MAP_STEP


def _signed_distance(mask: NDArray) -> NDArray:
    distance = ndimage.distance_transform_edt(mask) - ndimage.distance_transform_edt(~mask)
    return ndimage.gaussian_filter((distance - 0.5 * np.sign(distance)) * _MAP_STEP, 0.7, output=np.float32)


def _sample(depth: NDArray, points: NDArray) -> tuple[NDArray, NDArray]:
    """The depth at these points, and its gradient as x, y."""
    nudges = np.array([[0, 0], [0.5, 0], [0, 0.5]])[:, np.newaxis]
    where = ((points + nudges) / _MAP_STEP).transpose(2, 0, 1)[::-1]
    here, *beside = ndimage.map_coordinates(depth, where, order=1, mode="nearest")
    return here, (np.transpose(beside) - here[:, np.newaxis]) / 0.5


def _pack(
    random: np.random.Generator, depth: NDArray, spacing: float, margin: float, disorder: float
) -> NDArray:
    """Cells that push each other apart within a region. Disorder lets them crowd and leave gaps."""
    count = round((depth > 0).sum() * _MAP_STEP**2 / (_AREA_PER_SPACING_SQUARED * spacing**2))
    room = np.argwhere(depth > margin)[:, ::-1]
    # One from each run of places, so that the start is already even at large scale.
    chosen = ((np.arange(count) + random.random(count)) * len(room) / count).astype(int)
    blocks = room // round(2 * spacing / _MAP_STEP)
    points = (room[np.lexsort(blocks.T)][chosen] + random.uniform(-0.5, 0.5, (count, 2))) * _MAP_STEP
    reach = spacing * (1.02 - 0.22 * disorder)
    margins = margin + disorder * random.uniform(0, 2, count)
    for _ in range(18):
        first, second = KDTree(points).query_pairs(reach, output_type="ndarray").T
        apart = points[first] - points[second]
        distance = np.linalg.norm(apart, axis=1, keepdims=True) + 1e-9
        push = 0.45 * apart * (reach - distance) / distance
        np.add.at(points, first, push)
        np.add.at(points, second, -push)
        here, inward = _sample(depth, points)
        points += inward * np.maximum(margins - here, 0)[:, np.newaxis]
    # Whatever the crowd has squeezed onto another cell or over the edge is left out.
    keep = _sample(depth, points)[0] > margin - 1
    keep[KDTree(points).query_pairs(0.95 * NUCLEUS_DIAMETER, output_type="ndarray")[:, 1]] = False
    return points[keep]


def _orient(
    random: np.random.Generator, points: NDArray, is_inner: NDArray, depth: NDArray, disorder: float
) -> tuple[NDArray, NDArray]:
    """Each nucleus's angle and elongation: the outer epithelial layer stands up, the mesenchyme lies along it."""
    here, inward = _sample(depth, points)
    normal = np.arctan2(inward[:, 1], inward[:, 0])
    columnar = is_inner & (here < 8)
    scatter = np.select([columnar, is_inner], [0.1 + disorder, 3.0], 0.25 + np.abs(here) / 70)
    angles = normal + np.where(is_inner, 0, np.pi / 2) + random.normal(0, scatter)
    typical = np.select([columnar, is_inner], [0.55 - 0.3 * disorder, 0.2], 0.5)
    return angles, 1 + typical * random.uniform(0.5, 1.4, len(points))
