"""Acini drawn from spheres and ellipsoids, in µm about the origin, with no help from the simulator."""

import numpy as np

from cellgraph import Image

NUCLEUS = 3.5


def grid(extent=(60, 72, 72), spacing=(1.5, 0.6, 0.6)):
    axes = [
        (np.arange(round(size / step)) - round(size / step) // 2) * step
        for size, step in zip(extent, spacing, strict=True)
    ]
    return np.meshgrid(*axes, indexing="ij", sparse=True)


def distance(space, centre=(0, 0, 0), axes=(1, 1, 1)):
    return np.sqrt(
        sum(((along - at) / axis) ** 2 for along, at, axis in zip(space, centre, axes, strict=True))
    )


def balls(space, centres):
    return np.any([distance(space, centre) < NUCLEUS for centre in centres], axis=0)


def on_sphere(radius, per_ring=(1, 7, 10, 7, 1)):
    """Rings of points from pole to pole, one of them on the equator."""
    return [
        radius * np.array([np.cos(tilt), np.sin(tilt) * np.sin(turn), np.sin(tilt) * np.cos(turn)])
        for tilt, count in zip(np.linspace(0, np.pi, len(per_ring)), per_ring, strict=True)
        for turn in np.arange(count) * 2 * np.pi / count
    ]


def hollow_sphere(space, centre=(0, 0, 0)):
    """Radius 25: a basal shell from 22.5, a lateral one from 13 to 21, and 26 nuclei centred at 17."""
    radius = distance(space, centre)
    nuclei = balls(space, np.add(on_sphere(17), centre))
    return {
        "nuclei": nuclei,
        "basal": (radius > 22.5) & (radius < 25),
        "lateral": (radius > 13) & (radius < 21),
    }


def image_of(stains, spacing=(1.5, 0.6, 0.6), *, bright=200, dark=0, noise=0, dtype=np.uint8, scaled=True):
    pixels = np.stack(np.broadcast_arrays(*stains.values())) * np.float32(bright) + dark
    if noise:
        pixels += noise * np.random.default_rng(0).standard_normal(pixels.shape, np.float32)
    axes = "ZYX"[-(pixels.ndim - 1) :]
    scale = dict(zip(axes.lower(), spacing[-len(axes) :], strict=True)) if scaled else None
    return Image.from_array(
        pixels.clip(0).astype(dtype), axes="C" + axes, pixel_size=scale, channels=list(stains)
    )
