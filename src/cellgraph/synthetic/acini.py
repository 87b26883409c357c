"""Confocal stacks of acini of three grades, with known truth. Lengths are in µm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage, special
from scipy.spatial import KDTree

from cellgraph.core import Image, InputError, nearest_name

CHANNELS = ("lateral", "basal", "nuclei")
GRADES = {"nonmalignant": 0.1, "noninvasive": 0.5, "invasive": 0.9}
"""How far each grade has lost its polarity, from 0 to 1. Every trait of an acinus scatters around that."""
TRAIT_SCATTER = 0.17
MEMBRANE_WIDTH = 1.4
ATTEMPTS = 300


@dataclass(frozen=True, eq=False)
class AciniField:
    """A stack with the channels lateral, basal and nuclei, and what is in it.

    In `labels`, the acinus in row i of `truth` has the value i + 1. `truth` has its x, y, z, nuclei and volume.
    """

    image: Image
    labels: NDArray[np.uint16]
    truth: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Body:
    """An ellipsoid. The columns of `axes` are its semi-axes, as z, y, x."""

    centre: NDArray
    axes: NDArray

    def reach(self, direction: NDArray) -> float:
        return float(1 / np.linalg.norm(np.linalg.solve(self.axes, direction)))

    def depth(self, points: NDArray) -> NDArray:
        """Nearly the distance below the surface; negative outside."""
        inverse = np.linalg.inv(self.axes)
        unit = (points - self.centre) @ inverse.T
        level = np.linalg.norm(unit, axis=-1) + 1e-9
        return (1 - level) * level / (np.linalg.norm(unit @ inverse, axis=-1) + 1e-12)


def simulate_acini(
    grade: str,
    *,
    count: int = 6,
    size: Sequence[float] = (60, 240, 240),
    spacing: Sequence[float] = (1.5, 0.8, 0.8),
    radius: tuple[float, float] = (18, 26),
    nucleus_diameter: float = 7.0,
    packing: float = 1.15,
    touching: float = 0.3,
    blur: Sequence[float] = (1.0, 0.4, 0.4),
    photons: float = 40,
    fading: float = 0.5,
    background: float = 0.15,
    markers: float = 1.0,
    shift: float = 0.0,
    seed: int = 0,
) -> AciniField:
    """A field of up to `count` acini of one grade: nonmalignant, noninvasive or invasive.

    `size`, `spacing` and `blur` are along z, y and x. Nuclei are at least `packing` diameters apart, and about
    the share `touching` of the acini are pressed against another. A fully stained voxel gives `photons`, and the
    deepest slice has lost the share `fading` of its light. `background` is the height of an uneven glow and
    `markers` the brightness of the two markers, both relative to a full stain. `shift` moves the grade towards
    invasive, as one cell line differs from another.
    """
    if grade not in GRADES:
        raise InputError(f"There is no grade '{grade}'. {nearest_name(grade, GRADES)}")
    random, steps = np.random.default_rng(seed), np.array(spacing, float)
    shape = tuple(np.rint(np.divide(size, steps)).astype(int))
    stains, labels = np.zeros((3, *shape), np.float32), np.zeros(shape, np.uint16)
    loss = GRADES[grade] + shift
    bodies = _place(random, count, np.array(size, float), radius, touching, loss)
    rows = []
    for number, body in enumerate(bodies, 1):
        half = np.linalg.norm(body.axes, axis=1)
        low = np.maximum(np.floor((body.centre - half) / steps), 0).astype(int)
        high = np.minimum(np.ceil((body.centre + half) / steps) + 1, shape).astype(int)
        voxels = np.mgrid[tuple(map(slice, low, high, strict=True))].reshape(3, -1).T
        depth = _own_depth(body, bodies, voxels * steps)
        voxels, depth = voxels[depth > 0], depth[depth > 0]
        nuclei = _nuclei(random, body, bodies, nucleus_diameter, packing, _trait(random, loss))
        stained = _stain(random, voxels * steps, depth, body, nuclei, nucleus_diameter, loss)
        stains[(slice(None), *voxels.T)] = stained * np.array([[markers], [markers], [1]])
        labels[tuple(voxels.T)] = number
        seen = ((nuclei[:, 0] > -steps[0] / 2) & (nuclei[:, 0] < size[0] - steps[0] / 2)).sum()
        rows.append((*body.centre[::-1], seen, len(voxels) * steps.prod()))
    pixels = _photograph(random, stains, np.divide(blur, steps), photons, fading, background)
    scale = dict(zip("zyx", steps.tolist(), strict=True))
    image = Image.from_array(pixels, axes="CZYX", pixel_size=scale, channels=CHANNELS, name=grade)
    return AciniField(image, labels, pd.DataFrame(rows, columns=["x", "y", "z", "nuclei", "volume"]))


def _trait(random: np.random.Generator, loss: float) -> float:
    return float(np.clip(random.normal(loss, TRAIT_SCATTER), 0, 1))


def _place(
    random: np.random.Generator,
    count: int,
    size: NDArray,
    radius: tuple[float, float],
    touching: float,
    loss: float,
) -> list[_Body]:
    bodies: list[_Body] = []
    for _ in range(count):
        mean, stretch = random.uniform(*radius), 1 + 0.9 * _trait(random, loss)
        lengths = mean * stretch ** np.array([-1 / 3, -1 / 3, 2 / 3])
        turn = random.uniform(0, np.pi)
        cos, sin = np.cos(turn), np.sin(turn)
        axes = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]) * lengths
        margin = np.minimum(np.linalg.norm(axes, axis=1) + 4, size / 2)
        partner = bodies[random.integers(len(bodies))] if bodies and random.random() < touching else None
        for _ in range(ATTEMPTS):
            body = _Body(random.uniform(margin, size - margin), axes)
            if partner:
                way = (body.centre - partner.centre) / np.linalg.norm(body.centre - partner.centre)
                body = _Body(partner.centre + 0.95 * (partner.reach(way) + body.reach(way)) * way, axes)
            fits = (abs(body.centre - size / 2) <= size / 2 - margin)[1:].all()
            if fits and all(_gap(body, other) > (-4 if other is partner else 3) for other in bodies):
                bodies.append(body)
                break
    return bodies


def _gap(body: _Body, other: _Body) -> float:
    return float(-other.depth(body.centre + _directions(200) @ body.axes.T).max())


def _directions(count: int) -> NDArray:
    """Unit vectors spread evenly, on a golden spiral."""
    height, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([height, *(np.sqrt(1 - height**2) * [np.cos(turn), np.sin(turn)])])


def _own_depth(body: _Body, bodies: list[_Body], points: NDArray) -> NDArray:
    """Depth below the surface, which is flat where two acini are pressed together."""
    own = depth = body.depth(points)
    for other in bodies:
        if other is not body and _gap(body, other) < 1:
            depth = np.minimum(depth, (own - other.depth(points)) / 2)
    return depth


def _nuclei(
    random: np.random.Generator,
    body: _Body,
    bodies: list[_Body],
    diameter: float,
    packing: float,
    filling: float,
) -> NDArray:
    """One layer under the surface, then more towards the centre as the lumen fills."""
    volume = 8 * abs(np.linalg.det(body.axes))
    points = body.centre + random.uniform(-1, 1, (int(40 * volume / diameter**3), 3)) @ body.axes.T
    depth = _own_depth(body, bodies, points) / diameter
    deepest = 0.9 + filling * 1.3 * max(depth.max() - 0.9, 0)
    order = np.argsort(depth > 0.9, kind="stable")
    points = points[order[(depth[order] > 0.72) & (depth[order] < deepest)]]
    tree, free, chosen = KDTree(points), np.ones(len(points), bool), []
    for row in range(len(points)):
        if free[row]:
            chosen.append(row)
            free[tree.query_ball_point(points[row], packing * diameter)] = False
    return points[chosen]


def _stain(
    random: np.random.Generator,
    points: NDArray,
    depth: NDArray,
    body: _Body,
    nuclei: NDArray,
    diameter: float,
    loss: float,
) -> NDArray:
    """The lateral, basal and nuclear stain at points inside an acinus."""
    if len(nuclei) < 2:
        return np.zeros((3, len(points)))
    distances, nearest = KDTree(nuclei).query(points, k=2)
    cell = nearest[:, 0]
    squeeze = np.eye(3) + random.normal(0, 0.09, (len(nuclei), 3, 3))
    from_centre = np.linalg.norm(np.einsum("nij,nj->ni", squeeze[cell], points - nuclei[cell]), axis=1)
    chromatin = random.lognormal(0, 0.2, len(nuclei))[cell] * random.uniform(0.7, 1.3, len(points))
    nuclear = np.clip(diameter / 2 - from_centre + 0.5, 0, 1) * chromatin

    in_cell = (distances[:, 0] < 1.1 * diameter) | (depth < diameter)
    between = np.linalg.norm(nuclei[cell] - nuclei[nearest[:, 1]], axis=1)
    walls = in_cell & (np.diff(distances**2)[:, 0] / between < MEMBRANE_WIDTH)
    rim = depth < MEMBRANE_WIDTH

    def in_some_cells(share: float) -> NDArray:
        return (random.random(len(nuclei)) < share)[cell]

    waves = random.normal(0, 1 / (1.5 * diameter), (3, 12))
    patches = np.cos((points - body.centre) @ waves + random.uniform(0, 7, 12)).sum(axis=1) / np.sqrt(6)
    intact = special.ndtr(patches) > 0.8 * _trait(random, loss)
    basal = (rim & intact) | (walls & in_some_cells(0.7 * _trait(random, loss) ** 2))
    lateral = walls & in_some_cells(1 - 0.6 * _trait(random, loss))
    lateral |= rim & in_some_cells(0.6 * _trait(random, loss))
    cytoplasm = 0.08 * in_cell
    brightness = random.lognormal(0, 0.2, (3, 1))
    return brightness * np.stack([lateral + cytoplasm, basal + cytoplasm, nuclear])


def _photograph(
    random: np.random.Generator,
    stains: NDArray,
    blur: NDArray,
    photons: float,
    fading: float,
    background: float,
) -> NDArray[np.uint16]:
    depth, height, width = stains.shape[1:]
    light = (1 - fading) ** np.linspace(0, 1, depth)
    pixels = np.empty(stains.shape, np.uint16)
    for channel, stain in enumerate(stains):
        glow = ndimage.zoom(random.random((3, 3)), (height / 3, width / 3), order=2, mode="nearest").clip(0)
        for z, plane in enumerate(ndimage.gaussian_filter(stain, blur, truncate=3)):
            haze = 0.1 * ndimage.uniform_filter(plane, round(25 * blur[1]) | 1).clip(0)
            counts = random.poisson(photons * light[z] * (plane + haze + background * glow))
            pixels[channel, z] = (100 + 16 * (counts + random.standard_normal(plane.shape))).clip(0, 65535)
    return pixels
