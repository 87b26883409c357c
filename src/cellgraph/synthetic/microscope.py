"""Stains and a camera for simulated tissue. Lengths are in pixels."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import Voronoi

PHOTONS = 110
DARK_LEVEL = 6


def stain_nuclei(
    random: np.random.Generator,
    side: int,
    centres: NDArray,
    radii: NDArray,
    angles: NDArray,
    elongation: NDArray,
) -> NDArray[np.float32]:
    """A square picture of mottled ellipses of uneven brightness, about 1 at the brightest."""
    reach = int(np.ceil((radii * np.sqrt(elongation)).max())) + 1
    steps = np.arange(-reach, reach + 1)
    x, y = (centres[:, axis, None, None] for axis in range(2))
    columns, rows = np.rint(x).astype(int) + steps, np.rint(y).astype(int) + steps[:, None]
    turned = ((columns - x) + 1j * (rows - y)) * np.exp(-1j * angles)[:, None, None]
    stretch = np.sqrt(elongation)[:, None, None]
    from_centre = np.sqrt((turned.real / stretch) ** 2 + (turned.imag * stretch) ** 2)
    cover = np.clip(radii[:, None, None] - from_centre + 0.5, 0, 1)
    brightness = 0.75 * random.lognormal(0, 0.14, len(centres))[:, None, None]
    picture = np.zeros(side * side, np.float32)
    places = np.clip(rows, 0, side - 1) * side + np.clip(columns, 0, side - 1)
    np.maximum.at(picture, places.ravel(), (cover * brightness).astype(np.float32).ravel())
    return picture.reshape(side, side) * (1 + 0.25 * random.standard_normal((side, side), np.float32))


def stain_membranes(
    random: np.random.Generator, centres: NDArray, depth: NDArray, nuclei: NDArray
) -> NDArray[np.float32]:
    """Bright borders between the cells of the region where `depth` is positive, with dark holes for nuclei."""
    side = len(depth)
    far_corners = side * np.array([[-1, -1], [-1, 2], [2, -1], [2, 2]])
    cells = Voronoi(np.vstack([centres, far_corners]))
    ridges = np.array(cells.ridge_vertices)
    start, end = cells.vertices[ridges[(ridges >= 0).all(axis=1)]].transpose(1, 0, 2)
    dabs = np.ceil(2 * np.linalg.norm(end - start, axis=1)).astype(int)
    ridge = np.repeat(np.arange(len(dabs)), dabs)
    along = (np.arange(len(ridge)) - (np.cumsum(dabs) - dabs)[ridge]) / dabs[ridge]
    x, y = np.clip(np.rint(start[ridge] + along[:, None] * (end - start)[ridge]), 0, side - 1).astype(int).T
    borders = np.zeros((side, side), np.float32)
    borders[y, x] = random.lognormal(0, 0.18, len(dabs))[ridge]
    rim = 0.55 * np.clip(1.8 - depth, 0, 1)
    cytoplasm = 0.24 * np.clip(1 - 3 * nuclei, 0, 1)
    return (np.maximum(1.1 * borders, rim) + cytoplasm) * np.clip(depth + 0.5, 0, 1)


def vignette(shape: tuple[int, ...], strength: float) -> NDArray[np.float32]:
    """The light across a field: 1 at its centre, and 1 - `strength` in its corners."""
    y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in shape[-2:])
    return 1 - strength / 2 * (y[:, None] ** 2 + x**2)


def photograph(random: np.random.Generator, stains: NDArray, *, blur: float) -> NDArray[np.uint8]:
    """(channel, y, x) stains as a camera sees them: blurred, hazy, vignetted and with shot noise."""
    sharp = ndimage.gaussian_filter(stains, (0, blur, blur), truncate=3)
    haze = ndimage.uniform_filter(stains, (1, *[round(24 * blur) | 1] * 2))
    exposure = random.uniform(0.85, 1.1, (len(stains), 1, 1)).astype(np.float32)
    light = (sharp + 0.2 * haze + 0.02) * exposure * vignette(stains.shape, 0.35)
    noise = np.sqrt(np.maximum(light, 0) / PHOTONS) * random.standard_normal(light.shape, np.float32)
    return np.clip(DARK_LEVEL + 215 * (light + noise), 0, 255).astype(np.uint8)
