import numpy as np
import pytest

rng = np.random.default_rng(0)
LATTICE = np.indices((7, 6)).reshape(2, -1).T * 3.0
ALONG = rng.permutation(30)[:, None] ** 1.2
POINTS = {
    "none": np.empty((0, 2)),
    "one": np.array([[1.0, 2.0]]),
    "two": np.array([[0.0, 0.0], [3.0, 4.0]]),
    "three in 3D": rng.random((3, 3)) * 9,
    "random": rng.random((150, 2)) * 40,
    "random 3D": rng.random((120, 3)) * 18,
    "uneven": np.vstack([rng.normal(0, 0.3, (60, 2)), rng.normal(20, 12, (60, 2))]),
    "lattice": LATTICE,
    "lattice 3D": np.indices((4, 3, 4)).reshape(3, -1).T * 3.0,
    "whole pixels with twins": rng.integers(0, 18, (130, 2)).astype(np.uint8),
    "one place": np.ones((40, 2)),
    "collinear": ALONG * [0.6, 0.8],
    "collinear 3D": ALONG * [0.3, -0.5, 0.8] + 100,
    "constant z": np.column_stack([rng.random((80, 2)) * 30, np.full(80, 7.0)]),
    "tilted plane": rng.random((80, 2)) * 30 @ [[0.6, 0, 0.8], [0, 1, 0]],
    "very large": rng.random((100, 2)) * 30 + 1e10,
    "far outlier": np.vstack([rng.random((80, 3)) * 15, [[1e4, -1e4, 1e4]]]),
}


@pytest.fixture(params=POINTS)
def points(request):
    """Random and degenerate point sets, spaced a few units apart."""
    return POINTS[request.param]
