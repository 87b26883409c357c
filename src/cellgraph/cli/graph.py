"""`cellgraph graph`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFile, exit_status, keywords
from cellgraph.settings.pipeline import GraphCommandSettings


def graph(
    cells: Path,
    /,
    *,
    output: OutputFile,
    settings: Annotated[GraphCommandSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Link cells into a graph, and write it as an edge list (.csv), .graphml, .geojson or .h5ad.

    Example: cellgraph graph cells.csv --rule knn --k 6 -o graph.graphml

    Parameters
    ----------
    cells
        Cell table. No edge joins two samples.
    """
    return exit_status(cellgraph.link_table(cells, output, **keywords(settings, config)))
