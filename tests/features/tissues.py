"""Seeded graphs of the kinds that trouble graph algorithms."""

import numpy as np

import cellgraph as cg


def scattered(count, radius, ndim=2, seed=0, types="AB"):
    """Random cells, one per unit of area or volume."""
    random = np.random.default_rng(seed)
    points = random.random((count, ndim)) * count ** (1 / ndim)
    return cg.radius_graph(cg.Cells(points, cell_type=random.choice(list(types), count)), radius=radius)


def lattice(*sides, radius=1, kept=1):
    points = np.indices(sides).reshape(len(sides), -1).T
    return cg.radius_graph(cg.Cells(points[np.random.default_rng(0).random(len(points)) < kept]), radius)


def ring(count):
    angles = np.arange(count) * 2 * np.pi / count
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * count / (2 * np.pi)
    return cg.radius_graph(cg.Cells(points), radius=1.1)


def stacked(count, copies):
    """Cells that share their places, and so their neighbours."""
    return cg.radius_graph(cg.Cells(np.tile(scattered(count, 1).cells.points, (copies, 1))), radius=1.3)


SMALL = {
    "pair": lambda: lattice(2, 1),
    "scraps": lambda: scattered(120, 0.7),
    "pieces": lambda: scattered(250, 1.15),
    "connected": lambda: scattered(260, 1.9),
    "3D": lambda: scattered(230, 1.3, ndim=3),
    "complete": lambda: scattered(40, 100),
    "lattice": lambda: lattice(15, 15),
    "lattice with holes": lambda: lattice(16, 16, kept=0.6),
    "ring": lambda: ring(211),
    "stacked": lambda: stacked(40, 3),
}
# A component of over 1,000 cells takes the ways that avoid the full spectrum.
LARGE = {
    "sparse": lambda: scattered(1400, 1.3),
    "3D": lambda: scattered(1150, 1.2, ndim=3),
    "lattice": lambda: lattice(33, 33),
    "lattice with holes": lambda: lattice(38, 38, kept=0.75),
    "chain": lambda: lattice(1051, 1),
    "stacked": lambda: stacked(700, 2),
}
