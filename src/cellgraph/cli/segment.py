"""`cellgraph segment`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, exit_status, keywords
from cellgraph.settings.pipeline import SegmentCommandSettings


def segment(
    images: list[Path],
    /,
    *,
    output: OutputFolder,
    settings: Annotated[SegmentCommandSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Find the nuclei in images, and write cells.csv and a label image for each.

    Example: cellgraph segment gland1.tif gland2.tif --channels nuclei=1,marker=0 -o cells

    Parameters
    ----------
    images
        Image files, a folder of them, or a sample sheet.
    """
    found = cellgraph.segment(images, output, **keywords(settings, config))
    print(f"Cells: {sum(found.counts.values()):,}. Images: {len(found.counts):,}. Written to {output}")
    return exit_status(found.failures)
