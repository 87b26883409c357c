"""A first look at each image, and the values that a study's images then share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cellgraph.core import Image, round_to_step
from cellgraph.imaging.view import estimate_diameter, fixed_diameter, method_for, open_view
from cellgraph.settings.segmentation import SegmentSettings

SAME_MAGNIFICATION = 1.2
CLEARLY_DIFFERENT = 1.7


@dataclass(frozen=True)
class Survey:
    """Plain values only, so that it survives JSON. `diameter` is None where no nuclei were seen."""

    name: str
    diameter: float | None
    pixel_size: float | None
    brightfield: bool
    colours: list[list[float]] = field(default_factory=list)
    """Sampled Lab colours, for the grid method."""


def survey_image(image: Image, settings: SegmentSettings) -> Survey:
    """An image's stain and nucleus diameter, from a few fields if it is large."""
    method, diameter = method_for(image, settings), fixed_diameter(image, settings)
    view = open_view(image, settings, diameter)
    colours = []
    if method == "grid" and not settings.colour_centres:
        from cellgraph.imaging.grid import Palette

        colours = Palette(view.stain, view.fields).sample()
    pixel_size = image.spacing[-1] if image.pixel_size else None
    diameter = diameter or estimate_diameter(view, method)
    return Survey(image.name, diameter, pixel_size, view.stain.brightfield, colours)


def shared_values(
    surveys: Iterable[Survey], settings: SegmentSettings | None = None, *, diameters: bool = True
) -> dict[str, Any]:
    """Options that make all of a study's images be segmented alike. What `settings` fix is left out.

    There is one diameter for each magnification, so that a real difference in size between groups is
    measured and not normalised away. Without `diameters`, each image is still sized by itself.
    """
    surveys, settings = list(surveys), settings or SegmentSettings()
    values: dict[str, Any] = {}
    if colours := [colour for survey in surveys for colour in survey.colours]:
        from cellgraph.imaging.grid import cluster_colours

        values["colour_centres"] = cluster_colours(colours, settings.colours).ravel().tolist()
    if diameters and not (settings.nucleus_diameter or settings.shared_diameters):
        sizes = {size: round_to_step(float(np.median(found))) for size, found in _by_magnification(surveys)}
        if len(set(sizes.values())) == 1:
            values["nucleus_diameter"] = sizes.popitem()[1]
        elif sizes:
            values["shared_diameters"] = [f"{size:.3g}={diameter:g}" for size, diameter in sizes.items()]
    return values


def size_warning(surveys: Iterable[Survey]) -> str | None:
    """A sentence for the report where images with no scale seem to differ in magnification."""
    sizes = {survey.name: survey.diameter for survey in surveys if survey.diameter and not survey.pixel_size}
    middle = float(np.median(list(sizes.values()) or [1]))
    ordered = sorted(sizes, key=sizes.__getitem__)
    odd = [name for name in ordered if max(sizes[name] / middle, middle / sizes[name]) > CLEARLY_DIFFERENT]
    trim = len(ordered) // 5
    if not odd and not (ordered and sizes[ordered[-1 - trim]] > CLEARLY_DIFFERENT * sizes[ordered[trim]]):
        return None
    return (
        f"The images have no scale, and their nuclei range from {sizes[ordered[0]]:.0f} pixels "
        f"in {ordered[0]} to {sizes[ordered[-1]]:.0f} in {ordered[-1]}. All are segmented with one diameter. "
        "If their magnifications differ, give each its pixel_size in the sample sheet."
    )


def _by_magnification(surveys: list[Survey]) -> list[tuple[float, list[float]]]:
    groups: list[tuple[float, list[float]]] = []
    for size, diameter in sorted((s.pixel_size or 1.0, s.diameter) for s in surveys if s.diameter):
        if not groups or size > SAME_MAGNIFICATION * groups[-1][0]:
            groups.append((size, []))
        groups[-1][1].append(diameter)
    return groups
