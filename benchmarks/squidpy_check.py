"""squidpy's neighbourhood enrichment on our AnnData, beside that on its own graph of the same cells.

python -m benchmarks.squidpy_check --peer PYTHON   # PYTHON has squidpy
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import cellgraph as cg
from benchmarks.common import data_folder

CELLS, RADIUS = 5000, 15
PEER = """
import sys, anndata, numpy as np, squidpy as sq
ours = anndata.read_h5ad(sys.argv[1])
theirs = anndata.AnnData(obs=ours.obs, obsm=dict(ours.obsm))
sq.gr.spatial_neighbors(theirs, coord_type="generic", radius=float(sys.argv[2]))
first, second = (
    sq.gr.nhood_enrichment(data, "cell_type", n_perms=20, seed=0, copy=True, show_progress_bar=False)
    for data in (ours, theirs)
)
np.testing.assert_array_equal(first[1], second[1])
print(f"squidpy {sq.__version__}: equal counts for {len(first[1])} types, {first[1].sum():,} in all")
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=sys.executable)
    table = cg.read_cells(data_folder() / "spleen" / "cells.parquet").to_frame()
    distances = (table[["x", "y"]] - table[["x", "y"]].median()).abs().max(axis=1)
    graph = cg.radius_graph(cg.read_cells(table.loc[distances.nsmallest(CELLS).index]), radius=RADIUS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cells.h5ad"
        cg.write_graph(graph, path)
        subprocess.run([parser.parse_args().peer, "-W", "ignore", "-c", PEER, path, str(RADIUS)], check=True)
