"""How blob-like each pixel is, from the eigenvalues of the Hessian matrix."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.imaging.filters import Floats, as_volume


def curvatures(smoothed: Floats, sigma: Sequence[float]) -> tuple[Floats, Floats]:
    """The weakest and the strongest downward curvature of an image that was blurred by `sigma` pixels.

    They are scaled by sigma squared, so that blobs of all sizes compare. Both are positive on a bright blob.
    """
    padded = np.pad(as_volume(smoothed), [(smoothed.ndim - 2,) * 2, (1, 1), (1, 1)], mode="edge")
    weakest, strongest = np.empty_like(smoothed), np.empty_like(smoothed)
    if smoothed.ndim == 2:
        _plane_eigenvalues(padded[0], *np.array(sigma, np.float32), weakest, strongest)
    else:
        _volume_eigenvalues(padded, np.array(sigma, float), weakest, strongest)
    return weakest, strongest


@njit(cache=True, nogil=True, fastmath=True)
def mean_blob_strength(smoothed: Floats, sigma: float, faintest: float) -> float:
    """The mean over a plane of the two curvatures' geometric mean, cubed, where both are above `faintest`."""
    total, scale, least = 0.0, np.float32(sigma), np.float32(faintest)
    for y in range(len(smoothed) - 2):
        above, row, below = smoothed[y], smoothed[y + 1], smoothed[y + 2]
        for x in range(len(row) - 2):
            weakest, strongest = _eigenvalues_at(above, row, below, x, scale, scale)
            square = np.float64(weakest) * strongest if weakest > least else 0.0
            total += square * math.sqrt(square)
    return total / ((len(smoothed) - 2) * (smoothed.shape[1] - 2))


@njit(cache=True, nogil=True)
def _plane_eigenvalues(image: Floats, sy: float, sx: float, weakest: Floats, strongest: Floats) -> None:
    for y in range(len(weakest)):
        above, row, below = image[y], image[y + 1], image[y + 2]
        for x in range(weakest.shape[1]):
            weakest[y, x], strongest[y, x] = _eigenvalues_at(above, row, below, x, sy, sx)


@njit(inline="always")
def _eigenvalues_at(above: Floats, row: Floats, below: Floats, x: int, sy: float, sx: float) -> tuple:
    """Of the pixel at x + 1 in `row`."""
    half, quarter, twice = np.float32(0.5), np.float32(0.25), row[x + 1] + row[x + 1]
    yy = (twice - above[x + 1] - below[x + 1]) * sy * sy * half
    xx = (twice - row[x] - row[x + 2]) * sx * sx * half
    xy = (above[x] - above[x + 2] - below[x] + below[x + 2]) * sx * sy * quarter
    gap = np.sqrt((yy - xx) * (yy - xx) + xy * xy)
    return yy + xx - gap, yy + xx + gap


@njit(cache=True, nogil=True)
def _volume_eigenvalues(image: Floats, sigma: NDArray, weakest: Floats, strongest: Floats) -> None:
    """The trigonometric solution of a symmetric 3 × 3 matrix's characteristic cubic."""
    sz, sy, sx = sigma[0], sigma[1], sigma[2]
    for z in range(len(weakest)):
        near, here, far = image[z], image[z + 1], image[z + 2]
        for y in range(1, weakest.shape[1] + 1):
            for x in range(1, weakest.shape[2] + 1):
                zz = (2 * here[y, x] - near[y, x] - far[y, x]) * sz * sz
                yy = (2 * here[y, x] - here[y - 1, x] - here[y + 1, x]) * sy * sy
                xx = (2 * here[y, x] - here[y, x - 1] - here[y, x + 1]) * sx * sx
                zy = (near[y + 1, x] - near[y - 1, x] + far[y - 1, x] - far[y + 1, x]) * sz * sy / 4
                zx = (near[y, x + 1] - near[y, x - 1] + far[y, x - 1] - far[y, x + 1]) * sz * sx / 4
                yx = here[y - 1, x + 1] - here[y - 1, x - 1] + here[y + 1, x - 1] - here[y + 1, x + 1]
                yx *= sy * sx / 4
                mean = (zz + yy + xx) / 3
                zz, yy, xx = zz - mean, yy - mean, xx - mean
                size = math.sqrt((zz * zz + yy * yy + xx * xx + 2 * (zy * zy + zx * zx + yx * yx)) / 6)
                determinant = zz * (yy * xx - yx * yx) - zy * (zy * xx - yx * zx) + zx * (zy * yx - yy * zx)
                angle = math.acos(min(max(determinant / (2 * size**3 + 1e-300), -1.0), 1.0)) / 3
                weakest[z, y - 1, x - 1] = mean + 2 * size * math.cos(angle + 2 * math.pi / 3)
                strongest[z, y - 1, x - 1] = mean + 2 * size * math.cos(angle)
