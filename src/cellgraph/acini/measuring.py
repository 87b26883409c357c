"""Find and measure the acini of one image."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage

from cellgraph import io
from cellgraph.acini.binarising import repeated
from cellgraph.acini.body import BODY_FEATURES, body_features, graph_features
from cellgraph.acini.polarity import SECTION_FEATURES, Polarity
from cellgraph.acini.section import largest_section
from cellgraph.acini.sizing import nucleus_diameter
from cellgraph.acini.stack import Stack, channel_roles, prepare_stack, read_channels
from cellgraph.core import Image, InputError
from cellgraph.settings.acini import AcinusSettings
from cellgraph.settings.reading import ReadSettings

BAND_IN_MICRONS = 3.0
RADIUS_IN_MICRONS, RADIUS_IN_NUCLEI = 20.0, 2.5
USUAL_DIAMETER = 8.0
"""Serves where an image has no nuclei to take a size from, and so no acini either."""
KEYS = ["sample", "acinus", "x", "y"]
COLUMNS = [*KEYS, "nuclei", *SECTION_FEATURES, "z", "area", *BODY_FEATURES, "unit"]
EXCLUDED_COLUMNS = [*KEYS, "nuclei", "reason"]


@dataclass(frozen=True, eq=False, repr=False)
class Acini:
    """One image's acini, numbered from 1 by position, with the objects that were left out numbered after them.

    `table` has a row for each acinus and `sections` its largest cross-section. `excluded` gives the reasons.
    """

    table: pd.DataFrame
    excluded: pd.DataFrame
    sections: list[Polarity]
    stack: Stack
    coarse_labels: NDArray

    def __repr__(self) -> str:
        return f"Acini({self.stack.image.name!r}, {len(self.table)} measured, {len(self.excluded)} left out)"

    @property
    def labels(self) -> NDArray:
        """Each object's number at the image's size."""
        return repeated(self.coarse_labels, self.stack.factors, self.stack.image.shape)


def measure_acini(image: Image | str | Path, **options: Any) -> Acini:
    """The acini of one stack or plane, given as an `Image` or a file that holds one.

    The options are `channels`, `nucleus_diameter`, `band`, `radius` and `min_nuclei`, as in `cellgraph acini`,
    and for a file also `pixel_size`, `axes` and `plane`.
    """
    if not isinstance(image, Image):
        if not isinstance(image, str | Path):
            raise InputError("Give a file or an Image. Wrap an array with Image.from_array(array, axes=...).")
        reading = {name: options.pop(name) for name in list(options) if name in ReadSettings.model_fields}
        first, *others = io.read_images(image, **reading)
        if others:
            raise InputError(f"{image} holds several images. Pass one of read_images(...) to measure_acini.")
        image = first
    settings = AcinusSettings.of(**options)
    pixels = read_channels(image, channel_roles(image, settings.channels))
    diameter = settings.nucleus_diameter or nucleus_diameter(image, pixels["nuclei"]) or USUAL_DIAMETER
    return _measure(prepare_stack(image, pixels, diameter), settings)


def link_radius(settings: AcinusSettings, unit: str | None, diameter: float) -> float:
    return settings.radius or (RADIUS_IN_MICRONS if unit else RADIUS_IN_NUCLEI * diameter)


def _measure(stack: Stack, settings: AcinusSettings) -> Acini:
    image, cells = stack.image, stack.nuclei.cells
    voxels = np.rint(cells.points[:, ::-1] / image.spacing).astype(int).clip(0, np.array(image.shape) - 1)
    owners = stack.labels[tuple((voxels // stack.factors).T)]
    band = settings.band or (BAND_IN_MICRONS if image.unit else None)
    radius, lateral = link_radius(settings, image.unit, stack.diameter), _lateral_image(stack)
    kept: list[dict[str, Any]] = []
    excluded: list[dict[str, Any]] = []
    for number, box in enumerate(ndimage.find_objects(stack.labels), 1):
        if box is None:
            continue
        own = cells.take(owners == number)
        row: dict[str, Any] = {"sample": image.name, "found_as": number, "nuclei": len(own)}
        if reason := _reason_to_exclude(stack, box, len(own), settings.min_nuclei):
            middle = np.argwhere(stack.labels[box] == number).mean(axis=0) + [part.start for part in box]
            y, x = (((middle + 0.5) * stack.factors - 0.5) * image.spacing)[-2:]
            excluded.append(row | {"x": x, "y": y, "reason": reason})
            continue
        polarity = Polarity(largest_section(stack, number, box), band)
        y, x = polarity.section.origin + polarity.centre
        z = polarity.section.place[0]
        row |= {"x": x, "y": y, "z": z * image.spacing[0] if isinstance(z, int) else np.nan}
        row |= {"area": polarity.area, "unit": image.unit or "", "section": polarity, **polarity.features()}
        row["nuclei_in_section"] = stack.nuclei.count_in(
            polarity.section.place, polarity.section.inside, owners == number
        )
        kept.append(row | body_features(stack, number, box) | graph_features(own, radius, lateral))

    numbers = np.zeros(stack.labels.max() + 1, np.min_scalar_type(len(kept) + len(excluded)))
    for rows in (kept, excluded):
        rows.sort(key=lambda row: (row["y"], row["x"]))
    for place, row in enumerate([*kept, *excluded], 1):
        numbers[row.pop("found_as")] = row["acinus"] = place
    sections = [row.pop("section") for row in kept]
    table = pd.DataFrame(kept)
    table = table.reindex(columns=[*COLUMNS, *table.columns.drop(COLUMNS, errors="ignore")])
    return Acini(
        table, pd.DataFrame(excluded, columns=EXCLUDED_COLUMNS), sections, stack, numbers[stack.labels]
    )


def _reason_to_exclude(stack: Stack, box: tuple[slice, ...], nuclei: int, fewest: int) -> str | None:
    sides = zip(box[-2:], stack.labels.shape[-2:], strict=True)
    if any(part.start == 0 or part.stop == size for part, size in sides):
        return "cut by the image's side"
    return f"fewer than {fewest} nuclei" if nuclei < fewest else None


def _lateral_image(stack: Stack) -> Image | None:
    if "lateral" not in stack.stains:
        return None
    mask = repeated(stack.stains["lateral"].mask, stack.factors, stack.image.shape)
    return Image.from_array(mask.view(np.uint8), axes="ZYX"[-mask.ndim :], pixel_size=stack.image.pixel_size)
