from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFile, keywords
from cellgraph.settings.stitching import MosaicSettings


def stitch(
    layout: Path,
    /,
    *,
    output: OutputFile,
    settings: Annotated[MosaicSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Join overlapping tiles into a mosaic, and write their positions beside it.

    Example: cellgraph stitch layout.csv -o gland.ome.tif

    Parameters
    ----------
    layout
        A table with file,row,col or file,stage_x,stage_y; a folder of tiles; or one file of tiles.
    """
    mosaic = cellgraph.stitch(layout, output, **keywords(settings, config))
    measured = (mosaic.positions["placement"] == "measured").sum()
    size = " × ".join(map(str, mosaic.image.shape[::-1]))
    print(
        f"Wrote {output}: {size} pixels from {len(mosaic.positions)} tiles, {measured} placed by their content."
    )
    return 1 if mosaic.unreadable else 0
