"""Drawn outlines with their clefts' depths worked out separately, and discs of cells."""

import numpy as np
import shapely

import cellgraph as cg


def polar(radii, turn=0.0):
    angles = turn + np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def rose(lobes, amplitude, turn=0.0, radius=100, points=720):
    """By symmetry, the line over a cleft is square to the radius through it."""
    wave = 1 - amplitude * np.cos(lobes * np.linspace(0, 2 * np.pi, points, endpoint=False))
    angles = np.linspace(0, np.pi / lobes, 10_000)
    depth = ((1 - amplitude * np.cos(lobes * angles)) * np.cos(angles)).max() - (1 - amplitude)
    return polar(radius * wave, turn), [radius * depth] * lobes


def berries(angles, radii, reach=70):
    """Discs around a core. A cleft is where two circles cross, under their common tangent."""
    centres, depths = reach * np.exp(1j * np.asarray(angles)), []
    for a, b, r, s in zip(centres, np.roll(centres, -1), radii, np.roll(radii, -1), strict=True):
        apart = abs(b - a)
        along = (apart**2 + r**2 - s**2) / (2 * apart)
        lean = (r - s) / apart
        depths.append(r - along * lean - np.sqrt(r**2 - along**2) * np.sqrt(1 - lean**2))
    discs = shapely.buffer(shapely.points(centres.real, centres.imag), radii, quad_segs=48)
    return shapely.get_coordinates(shapely.union_all(discs).exterior)[:-1], depths


def noisy_ellipse(seed, jitter, aspect=2.0, points=400):
    """Each point is moved by `jitter` times the mean radius, and the whole is bent by a few slow waves."""
    random, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, points, endpoint=False)
    waves = sum(0.004 * np.cos(order * angles + random.uniform(0, 7)) for order in range(3, 9))
    ellipse = polar(100 * (1 + waves)) * [aspect**0.5, aspect**-0.5]
    return ellipse + random.normal(0, 100 * jitter, ellipse.shape)


def as_mask(outline, pixel=1.0):
    """Pixel (0, 0) lies at (-150, -150)."""
    y, x = np.mgrid[-150:150:pixel, -150:150:pixel]
    return shapely.contains_xy(shapely.polygons(outline), x, y)


def disc_of_cells(count, seed=0, *, scattered=False):
    """Cells 10 µm apart on a shaken lattice or, at the same density, at random."""
    random, side = np.random.default_rng(seed), int(count**0.5) + 2
    if scattered:
        points = np.sqrt(random.random(count) * count * 0.866 / np.pi) * np.exp(
            2j * np.pi * random.random(count)
        )
    else:
        a, b = np.mgrid[-side:side, -side:side].reshape(2, -1)
        points = a + b / 2 + 0.866j * b + random.normal(0, 0.12, (len(a), 2)) @ [1, 1j]
        points = points[np.argsort(abs(points))[:count]]
    return cg.Cells(10 * np.column_stack([points.real, points.imag]) + 500, unit="um")
