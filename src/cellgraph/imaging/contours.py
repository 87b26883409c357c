"""Active contours without edges (Chan and Vese, 2001), in 2D and 3D.

For fixed means the energy is minimised exactly in its convex form (Chan, Esedoglu and Nikolova, 2006),
by the primal-dual steps of Chambolle and Pock (2011). That takes tens of steps, where a level set takes
hundreds.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.imaging.filters import Floats, as_floats, as_volume, smooth
from cellgraph.imaging.thresholds import noise_level, otsu, sample

STEPS_PER_ROUND, MOST_ROUNDS = 10, 20
SETTLED = 2e-5


def chan_vese(
    image: NDArray,
    *,
    smoothness: float | None = None,
    spacing: Sequence[float] | None = None,
    start: NDArray | None = None,
) -> NDArray[np.bool_]:
    """The brighter of the two regions that best explain an image with a short boundary.

    `smoothness` is the boundary's weight against the squared contrast. It is also about the width, in
    pixels, of the thinnest stripe that survives, halved. By default it grows with the noise.
    `start` is the first guess, by default Otsu's threshold of the slightly blurred image.

    >>> image = np.zeros((20, 20))
    >>> image[5:15, 5:15], image[1, 1] = 1, 1
    >>> mask = chan_vese(image)
    >>> bool(mask[10, 10]), bool(mask[1, 1])
    (True, False)
    """
    values = as_floats(image)
    slopes = np.zeros(3, np.float32)
    slopes[-image.ndim :] = min(spacing) / np.array(spacing) if spacing else 1
    if start is None:
        blurred = smooth(values, 2 * slopes[-image.ndim :])
        start = blurred > otsu(sample(blurred))
    mask, noise = start, noise_level(values)
    share = as_volume(np.array(start, np.float32))
    ahead, flux = share.copy(), np.zeros((3, *np.add(share.shape, 1)), np.float32)
    step = np.float32(1 / (2 * math.hypot(*slopes)))
    for _ in range(MOST_ROUNDS):
        count = np.count_nonzero(mask)
        if count in (0, mask.size):
            break
        bright = float((values * mask).sum(dtype=float))
        inside, outside = bright / count, (float(values.sum(dtype=float)) - bright) / (mask.size - count)
        if inside <= outside:
            return np.zeros(image.shape, bool)
        weight = smoothness or max(0.5, 2.5 * noise / (inside - outside))
        pull = (values - (inside + outside) / 2) * np.float32(2 * step / (weight * (inside - outside)))
        for _ in range(STEPS_PER_ROUND):
            _step(as_volume(pull), slopes * step, share, ahead, flux)
        before, mask = mask, share.reshape(image.shape) > 0.5
        if np.count_nonzero(before != mask) <= SETTLED * mask.size:
            break
    return mask


@njit(cache=True, nogil=True, error_model="numpy")
def _step(pull: Floats, rates: Floats, share: Floats, ahead: Floats, flux: Floats) -> None:
    """One primal-dual step. `flux` has a border of zeros before each axis."""
    depth, height, width = share.shape
    zero, one, rate_z, rate_y, rate_x = np.float32(0), np.float32(1), rates[0], rates[1], rates[2]
    right = np.empty(width, np.float32)
    for z in range(depth):
        for y in range(height):
            here, below, behind = (
                ahead[z, y],
                ahead[z, min(y + 1, height - 1)],
                ahead[min(z + 1, depth - 1), y],
            )
            fz, fy, fx = flux[0, z + 1, y + 1][1:], flux[1, z + 1, y + 1][1:], flux[2, z + 1, y + 1][1:]
            for x in range(width - 1):
                right[x] = here[x + 1]
            right[width - 1] = here[width - 1]
            for x in range(width):
                a = fz[x] + rate_z * (behind[x] - here[x])
                b = fy[x] + rate_y * (below[x] - here[x])
                c = fx[x] + rate_x * (right[x] - here[x])
                scale = one / max(one, np.sqrt(a * a + b * b + c * c))
                fz[x], fy[x], fx[x] = a * scale, b * scale, c * scale
            pz, py, px = flux[0, z, y + 1][1:], flux[1, z + 1, y][1:], flux[2, z + 1, y + 1]
            row, force = share[z, y], pull[z, y]
            for x in range(width):
                right[x] = rate_z * (fz[x] - pz[x]) + rate_y * (fy[x] - py[x]) + rate_x * (fx[x] - px[x])
            for x in range(width):
                new = min(max(row[x] + right[x] + force[x], zero), one)
                here[x], row[x] = new + new - row[x], new
