"""From the name of a method to its finder."""

from collections.abc import Sequence

from numpy.typing import NDArray

from cellgraph.imaging.finder import Finder
from cellgraph.imaging.slabs import project, slab_finder
from cellgraph.imaging.stains import Stain
from cellgraph.imaging.view import View
from cellgraph.settings.segmentation import SegmentSettings


def make_finder(view: View, method: str, diameter: float, settings: SegmentSettings) -> Finder:
    stain, depth = view.stain, settings.slab_depth
    if depth is None:
        return _finder(method, stain, view.fields, view.spacing, diameter, settings)
    slabs = [project(f[:, z : z + depth], stain) for f in view.fields for z in range(0, f.shape[1], depth)]
    planar = _finder(method, stain, slabs, view.spacing[1:], diameter, settings)
    return slab_finder(planar, stain, depth, settings.slab_overlap, diameter / view.spacing[0])


def _finder(
    method: str,
    stain: Stain,
    fields: Sequence[NDArray],
    spacing: Sequence[float],
    diameter: float,
    settings: SegmentSettings,
) -> Finder:
    if method == "model":
        from cellgraph.imaging.model import model_finder

        return model_finder(stain, fields, spacing, diameter, types=settings.nucleus_types)
    if method == "grid":
        from cellgraph.imaging.grid import grid_finder

        return grid_finder(stain, fields, spacing, settings.grid_size or diameter, settings)
    if method == "hessian":
        from cellgraph.imaging.hessian import hessian_finder

        return hessian_finder(stain, fields, spacing, diameter, settings.blob_roundness)
    from cellgraph.imaging.watershed import watershed_finder

    return watershed_finder(stain, fields, spacing, diameter)
