"""Pictures of nuclei whose places are known. Positions are ([z,] y, x), in pixels unless a spacing is given."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

HAEMATOXYLIN, EOSIN = np.array([0.65, 0.70, 0.29]), np.array([0.07, 0.99, 0.11])


def scattered(extent, step, seed=0):
    """A jittered lattice that keeps clear of the edges."""
    axes = [np.arange(step * 0.75, size - step / 2, step) for size in extent]
    lattice = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(extent))
    return lattice + np.random.default_rng(seed).uniform(-0.15, 0.15, lattice.shape) * step


def balls(shape, centres, radius, spacing=1.0):
    """A label image in which the ball round centre i has the value i + 1."""
    places = np.indices(shape).reshape(len(shape), -1).T * spacing
    distance, nearest = KDTree(centres).query(places, distance_upper_bound=radius)
    return np.where(np.isfinite(distance), nearest + 1, 0).reshape(shape).astype(np.int32)


def fluorescence(labels, noise=0.04, seed=0):
    """Nuclei of uneven brightness, about 1, on a dim ground."""
    random = np.random.default_rng(seed)
    brightness = np.append(0, random.uniform(0.7, 1, labels.max()))
    blurred = ndimage.gaussian_filter(brightness[labels], 0.8, axes=(-2, -1))
    return (0.15 + blurred + random.normal(0, noise, labels.shape)).astype(np.float32)


def stained(labels, tissue=1.0, seed=0):
    """H&E as (y, x, RGB), with eosin where there is `tissue` and bare glass elsewhere."""
    random = np.random.default_rng(seed)
    fibres = 0.45 + 0.8 * ndimage.gaussian_filter(random.normal(size=labels.shape), 3)
    nuclei = ndimage.gaussian_filter((labels > 0) * 1.5, 0.8)
    density = nuclei[..., None] * HAEMATOXYLIN + (fibres.clip(0) * tissue)[..., None] * EOSIN
    return (242 * np.exp(-density) + random.normal(0, 2, density.shape)).clip(0, 255).astype(np.uint8)


def matched_share(found, truth, within):
    """The share of the longer list that has a partner in the other: 1 only if they pair off."""
    distance, nearest = KDTree(truth).query(found)
    return len(set(nearest[distance < within])) / max(len(found), len(truth))


def places(tissue):
    return tissue.cells.points[:, ::-1]
