"""The stages that turn images into cells: stitch, survey and segment."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal

from cellgraph import imaging, io
from cellgraph.pipeline.sources import ImageSource
from cellgraph.pipeline.stored import StoredSample, write_tissue
from cellgraph.runner import Workshop, fingerprint
from cellgraph.settings.segmentation import SegmentSettings
from cellgraph.settings.stitching import StitchSettings

log = logging.getLogger(__name__)

MOSAIC, COLOURS = "mosaic.ome.tif", "colours.png"
LABELS, MASK = "labels.tif", "mask.tif"
# Large images are streamed, so no image needs much more than this.
SEGMENTING_BYTES = 1.5e9

type LabelFiles = Literal["none", "small", "all"]
"""Which images get their labels and masks as TIFF files. With "small", a whole slide gets only its mask."""


def stitch_sources(
    sources: Mapping[str, ImageSource], settings: StitchSettings, workshop: Workshop
) -> dict[str, ImageSource]:
    """The same sources, with each set of tiles replaced by its mosaic."""
    tiled = {name: source for name, source in sources.items() if source.needs_stitching}
    folders = workshop.run(
        partial(_stitch, settings),
        tiled,
        key=lambda source: fingerprint("stitch", source.identity, settings.given()),
        description="Stitching",
        bytes_each=SEGMENTING_BYTES,
    )
    mosaics = {
        name: ImageSource(
            name, folder / MOSAIC, folder.name, {}, stitched=True, own_files=sources[name].own_files
        )
        for name, folder in folders.items()
    }
    return {
        name: mosaics.get(name, source)
        for name, source in sources.items()
        if name in mosaics or name not in tiled
    }


def survey_sources(
    sources: Mapping[str, ImageSource], settings: SegmentSettings, workshop: Workshop, *, one_size: bool
) -> dict[str, Any]:
    """The options to fix so that all images are segmented alike. Without `one_size`, each finds its own."""
    needs_size = one_size and not (settings.nucleus_diameter or settings.shared_diameters)
    if not (needs_size or (settings.method == "grid" and not settings.colour_centres)):
        return {}
    folders = workshop.run(
        partial(_survey, settings),
        {name: source for name, source in sources.items() if "nuclei" not in source.own_files},
        key=lambda source: fingerprint("survey", source.identity, settings.given()),
        description="Sizing the nuclei",
        bytes_each=SEGMENTING_BYTES,
    )
    surveys = [
        imaging.Survey(**json.loads((folders[name] / "survey.json").read_bytes())) for name in sorted(folders)
    ]
    if needs_size and (warning := imaging.size_warning(surveys)):
        workshop.warn(warning)
    return imaging.shared_values(surveys, settings, diameters=one_size)


def segment_sources(
    sources: Mapping[str, ImageSource],
    settings: SegmentSettings,
    workshop: Workshop,
    *,
    label_files: LabelFiles,
) -> list[StoredSample]:
    """Each image's cells."""

    def key(source: ImageSource) -> str:
        own = {role: content for role, (_, content) in source.own_files.items()}
        return fingerprint("segment", source.identity, own, settings.given(), label_files)

    folders = workshop.run(
        partial(_segment, settings, label_files),
        {name: source for name, source in sources.items() if name not in workshop.failures},
        key=key,
        description="Finding nuclei",
        bytes_each=SEGMENTING_BYTES,
    )
    return [StoredSample(name, folder, sources[name]) for name, folder in folders.items()]


def _stitch(settings: StitchSettings, source: ImageSource, folder: Path) -> None:
    from cellgraph.pipeline.mosaic import mosaic_of_image, mosaic_of_rows

    if source.tile_rows is None:
        mosaic = mosaic_of_image(source.open(), settings)
    else:
        mosaic = mosaic_of_rows(source.tile_rows, settings, name=source.name, **source.read_options)
    for note in mosaic.notes:
        log.warning("%s: %s", source.name, note)
    io.write_image(folder / MOSAIC, mosaic.image)


def _survey(settings: SegmentSettings, source: ImageSource, folder: Path) -> None:
    io.write_json(folder / "survey.json", asdict(imaging.survey_image(source.open(), settings)))


def _segment(settings: SegmentSettings, label_files: LabelFiles, source: ImageSource, folder: Path) -> None:
    image = source.open()
    plane = source.read_options.get("plane")
    own = {role: imaging.at_plane(path, plane) for role, (path, _) in source.own_files.items()}
    tissue = imaging.segment_image(image, settings, keep_labels=label_files == "all" or None, **own)
    write_tissue(tissue, folder)
    if label_files != "none" and tissue.labels is not None:
        imaging.write_labels(folder / LABELS, tissue)
    if label_files != "none" and tissue.masks:
        by_marker = settings.channel("marker") is not None and "mask" not in own
        imaging.write_mask(folder / MASK, tissue, first_only=by_marker)
    if settings.method == "grid":
        io.write_image(folder / COLOURS, imaging.colour_picture(image, settings), axes="YXS")
