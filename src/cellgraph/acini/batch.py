"""Every image of a study through stitching, sizing and measuring, each as a cached task."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cellgraph import imaging, io
from cellgraph.acini.measuring import measure_acini
from cellgraph.acini.pictures import acinus_picture, field_picture
from cellgraph.acini.polarity import RINGS
from cellgraph.acini.sizing import nucleus_diameter
from cellgraph.acini.stack import channel_roles, read_channels
from cellgraph.core import InputError, round_to_step
from cellgraph.pipeline.finding import stitch_sources
from cellgraph.pipeline.inputs import Inputs
from cellgraph.pipeline.inventory import Inventory
from cellgraph.pipeline.sources import ImageSource
from cellgraph.pipeline.stages import require_some
from cellgraph.runner import Workshop, fingerprint
from cellgraph.settings.acini import AciniSettings, AcinusSettings
from cellgraph.settings.pipeline import RecipeSettings
from cellgraph.settings.reading import ReadSettings
from cellgraph.settings.stitching import StitchSettings

BYTES_PER_IMAGE = 2e9
FIELD, LABELS = "field.jpg", "labels.tif"


@dataclass(frozen=True, eq=False)
class Batch:
    """The tables of all images, each image's folder of pictures, and the settings with the nuclei's size fixed."""

    table: pd.DataFrame
    excluded: pd.DataFrame
    profiles: pd.DataFrame
    folders: Mapping[str, Path]
    settings: AcinusSettings

    def picture(self, sample: str, acinus: int | None = None) -> bytes:
        return (self.folders[sample] / (FIELD if acinus is None else f"{acinus}.jpg")).read_bytes()


def list_images(inputs: Inputs, settings: AciniSettings, workshop: Workshop) -> Inventory:
    if inputs.sheet is None:
        raise InputError(
            "Acini are measured in images. Give a stack, or a sheet whose `file` column names them."
        )
    inventory = inputs.inventory(RecipeSettings.of(**settings.stage(ReadSettings).given()), workshop)
    workshop.failures |= dict.fromkeys(inventory.tables, "It is a table, and acini are measured in images.")
    return inventory


def measure_images(images: Mapping[str, ImageSource], settings: AciniSettings, workshop: Workshop) -> Batch:
    sources = stitch_sources(images, settings.stage(StitchSettings), workshop)
    own = settings.stage(AcinusSettings)
    if not own.nucleus_diameter and (diameter := _shared_diameter(sources, own, workshop)):
        own = own.model_copy(update={"nucleus_diameter": diameter})
    folders = workshop.run(
        partial(_measure, own, settings.save_labels),
        {name: source for name, source in sources.items() if name not in workshop.failures},
        key=lambda source: fingerprint("acini", source.identity, own.given(), settings.save_labels),
        description="Measuring acini",
        bytes_each=BYTES_PER_IMAGE,
    )
    require_some(list(folders), workshop)

    def joined(name: str) -> pd.DataFrame:
        tables = [pd.read_parquet(folder / f"{name}.parquet") for folder in folders.values()]
        return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)

    return Batch(joined("acini"), joined("excluded"), joined("profiles"), folders, own)


def _shared_diameter(
    sources: Mapping[str, ImageSource], settings: AcinusSettings, workshop: Workshop
) -> float | None:
    """One size for all images, so that no group is segmented differently from another."""
    folders = workshop.run(
        partial(_size, settings.channels),
        sources,
        key=lambda source: fingerprint("acini survey", source.identity, settings.channels),
        description="Sizing the nuclei",
        bytes_each=BYTES_PER_IMAGE / 2,
    )
    sizes = {name: json.loads((folder / "size.json").read_bytes()) for name, folder in folders.items()}
    surveys = [imaging.Survey(name, size, pixel, brightfield=False) for name, (size, pixel) in sizes.items()]
    if warning := imaging.size_warning(surveys):
        workshop.warn(warning)
    diameters = [survey.diameter for survey in surveys if survey.diameter]
    return round_to_step(float(np.median(diameters))) if diameters else None


def _size(channels: tuple[str, ...], source: ImageSource, folder: Path) -> None:
    image = source.open()
    nuclei = read_channels(image, {"nuclei": channel_roles(image, channels)["nuclei"]})["nuclei"]
    io.write_json(folder / "size.json", [nucleus_diameter(image, nuclei), image.unit and image.spacing[-1]])


def _measure(settings: AcinusSettings, save_labels: bool, source: ImageSource, folder: Path) -> None:
    image = source.open()
    found = measure_acini(image, **settings.given())
    found.table.to_parquet(folder / "acini.parquet")
    found.excluded.to_parquet(folder / "excluded.parquet")
    profiles = [
        (image.name, number, role, ring, share)
        for number, polarity in enumerate(found.sections, 1)
        for role in polarity.section.masks
        for ring, share in zip(RINGS, polarity.profile(role), strict=True)
    ]
    columns = ["sample", "acinus", "stain", "radius", "stained_share"]
    pd.DataFrame(profiles, columns=columns).to_parquet(folder / "profiles.parquet")
    (folder / FIELD).write_bytes(field_picture(found))
    for number, polarity in enumerate(found.sections, 1):
        (folder / f"{number}.jpg").write_bytes(acinus_picture(polarity))
    if save_labels:
        io.write_image(folder / LABELS, found.labels, like=image, labels=True)
