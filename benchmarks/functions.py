"""Every public function that works in memory, on real tissue and on ten times as much.

The baseline is scipy's search for the pairs of cells within the radius, or for an image scipy's Gaussian blur:
about the least that can be done with that input. The commands' own functions are timed by `commands`.
"""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

import cellgraph as cg
from benchmarks.common import best_seconds, data_folder
from benchmarks.spleen import crop

RADIUS = 15

ON_CELLS = {
    "read_cells": lambda case: cg.read_cells(case.table),
    "read_samples": lambda case: cg.read_samples(case.table),
    "radius_graph": lambda case: cg.radius_graph(case.cells, RADIUS),
    "knn_graph": lambda case: cg.knn_graph(case.cells),
    "delaunay_graph": lambda case: cg.delaunay_graph(case.cells),
    "gabriel_graph": lambda case: cg.gabriel_graph(case.cells),
    "mst_graph": lambda case: cg.mst_graph(case.cells),
    "waxman_graph": lambda case: cg.waxman_graph(case.cells),
    "power_law_graph": lambda case: cg.power_law_graph(case.cells),
    "similar_graph": lambda case: cg.similar_graph(case.cells, "cell_type", radius=RADIUS),
    "custom_graph": lambda case: cg.custom_graph(case.cells, lambda a, b: a.y < b.y, radius=RADIUS),
    "hierarchical_graphs": lambda case: cg.hierarchical_graphs(case.graph),
    "marker_graphs": lambda case: cg.marker_graphs(case.cells.assign(m=case.graph.degrees), "m"),
    "measure": lambda case: cg.measure(case.graph),
    "GraphFeatures": lambda case: cg.GraphFeatures().fit_transform([case.graph]),
    "cell_values": lambda case: cg.cell_values(case.graph),
    "feature_map": lambda case: cg.feature_map(case.graph),
    "type_mixing": lambda case: cg.type_mixing(case.graph),
    "type_distances": lambda case: cg.type_distances(case.cells),
    "find_neighbourhoods": lambda case: cg.find_neighbourhoods([case.cells]).assign(case.cells),
    "to_networkx": lambda case: cg.to_networkx(case.graph),
    "from_networkx": lambda case: cg.from_networkx(case.network),
    "from_scipy": lambda case: cg.from_scipy(case.graph.adjacency, case.cells),
    "to_anndata": lambda case: cg.to_anndata(case.graph),
    "write_graph": lambda case: cg.write_graph(case.graph, case.table.with_name("edges.csv")),
    "read_graph": lambda case: cg.read_graph(case.table.with_name("edges.csv")),
    "plot": lambda case: cg.plot(case.graph).savefig(case.table.with_name("plot.png")),
}
ON_IMAGES = {
    "read_images": lambda case: cg.read_images(case.file)[0].read(),
    "find_cells": lambda case: cg.find_cells(case.pixels),
    "contact_graph": lambda case: cg.contact_graph(case.tissue, 2),
    "ecm_graphs": lambda case: cg.ecm_graphs(case.graph, case.tissue.image),
    "stain_graph": lambda case: cg.stain_graph(case.graph, case.tissue.image, "eosin"),
}


def cell_case(times, folder):
    cells, table = crop(10_000 * times, (0.45, 0.55)), folder / "cells.csv"
    cells.to_frame().to_csv(table, index=False)
    graph = cg.radius_graph(cells, RADIUS)
    case = SimpleNamespace(cells=cells, graph=graph, table=table, network=cg.to_networkx(graph))
    return case, lambda: KDTree(cells.points).query_pairs(RADIUS, output_type="ndarray")


def image_case(times, folder):
    files = sorted((data_folder() / "cohorts" / "ucsb-breast" / "images").iterdir())[:times]
    pixels, file = np.hstack([np.asarray(Image.open(file)) for file in files]), folder / "image.tif"
    Image.fromarray(pixels).save(file)
    tissue = cg.find_cells(pixels)
    case = SimpleNamespace(pixels=pixels, file=file, tissue=tissue, graph=cg.radius_graph(tissue.cells))
    return case, lambda: ndimage.gaussian_filter(pixels, (2, 2, 0))


def peak_megabytes(job):
    """What Python and numpy allocate. Memory inside Arrow and onnxruntime is not seen."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def timings(jobs, make_case, folder):
    table = pd.DataFrame(index=["(baseline)", *jobs])
    for times in (1, 10):
        case, baseline = make_case(times, folder)
        calls = [baseline, *(partial(job, case) for job in jobs.values())]
        table[f"ms at {times}×"] = [1e3 * best_seconds(call, 2) for call in calls]
        if times == 1:
            table["MB at 1×"] = [peak_megabytes(call) for call in calls]
    return table.assign(growth=table["ms at 10×"] / table["ms at 1×"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("10,000 cells of a spleen", timings(ON_CELLS, cell_case, Path(scratch)).round(1), sep="\n")
        print("An H&E image of 896 × 768", timings(ON_IMAGES, image_case, Path(scratch)).round(1), sep="\n")
