"""Measuring images against merely decoding them, memory against their number, and a network of 5,000 genes.

python -m benchmarks.embryos_speed {images,memory,network} [--cpu]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import PIL.Image

import cellgraph as cg
from benchmarks.common import best_seconds, data_folder, print_ratio
from benchmarks.embryos_atlas import read_atlas
from cellgraph.embryos.batch import measure_sheet
from cellgraph.embryos.combining import combine
from cellgraph.embryos.sheet import read_embryo_sheet
from cellgraph.runner import Cache
from cellgraph.settings.embryos import EmbryoSettings
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.synthetic import PlacedEmbryo, render_embryos

RENDERED = {
    "JPEG, 1520 × 1080, bright field": ("jpg", (1080, 1520), True),
    "JPEG, 800 × 600, fluorescence": ("jpg", (600, 800), False),
    "PNG, 800 × 600, fluorescence": ("png", (600, 800), False),
}


def real_files():
    return sorted((data_folder() / "embryos" / "bdgp-images" / "images").iterdir())


def linked_sheet(files, count, genes, folder):
    """`count` images of their own name each, which repeat the content of `files`."""
    folder.mkdir()
    paths = [folder / f"{number}{files[0].suffix}" for number in range(count)]
    for number, path in enumerate(paths):
        path.symlink_to(files[number % len(files)])
    return pd.DataFrame(
        {"file": map(str, paths), "gene": [f"g{n % genes}" for n in range(count)], "stage": "5"}
    )


def to_profiles(sheet):
    """From the sheet to a profile per gene, on one core and with nothing cached."""
    with tempfile.TemporaryDirectory() as scratch:
        rows, _ = read_embryo_sheet(sheet, print)
        combine(
            measure_sheet(rows, EmbryoSettings(), Cache(Path(scratch)), ExecutionSettings(jobs=1)),
            rows,
            print,
        )


def decode(sheet, read):
    for file in sheet["file"]:
        read(file)


def images(folder):
    patterns = list(read_atlas(data_folder())[1].values())[:3]
    sets = {"JPEG, 320 × 128, real cut-outs": linked_sheet(real_files(), 772, 193, folder / "real")}
    for place, (name, (ending, shape, bright_field)) in enumerate(RENDERED.items()):
        files = [folder / f"{place}-{number}.{ending}" for number in range(len(patterns))]
        for number, (file, pattern) in enumerate(zip(files, patterns, strict=True)):
            embryo = PlacedEmbryo(pattern, (shape[1] / 2, shape[0] / 2), 0.75 * shape[1], 15 * number)
            PIL.Image.fromarray(render_embryos([embryo], shape, bright_field=bright_field)).save(
                file, quality=92
            )
        sets[name] = linked_sheet(files, 100, 24, folder / str(place))
    readers = {
        "Pillow's decoding alone": lambda file: np.asarray(PIL.Image.open(file)),
        "read_images alone": lambda file: cg.read_images(file)[0].read(),
    }
    for name, sheet in sets.items():
        ours = best_seconds(partial(to_profiles, sheet))
        for peer, read in readers.items():
            print_ratio(f"{len(sheet)} × {name}", ours, best_seconds(partial(decode, sheet, read)), peer)


def command(sheet, folder):
    sheet.to_csv(folder / "sheet.csv", index=False)
    call = [
        sys.executable,
        "-m",
        "cellgraph",
        "embryos",
        folder / "sheet.csv",
        "-o",
        folder / "out",
        "--jobs",
        "1",
    ]
    start = time.perf_counter()
    answer = subprocess.run(call, check=True, capture_output=True, text=True).stdout.splitlines()[0]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{len(sheet):,} images: {time.perf_counter() - start:.1f} s, peak {usage.ru_maxrss / 1024:.0f} MB. {answer}"
    )


def memory(folder):
    for count in (965, 9650):
        command(linked_sheet(real_files(), count, 193, folder / str(count)), folder / str(count))


def by_hand(profiles):
    graph = nx.Graph()
    graph.add_edges_from(np.argwhere(np.triu(np.corrcoef(profiles) > 0.75, 1)).tolist())
    return nx.community.louvain_communities(graph, seed=0)


def network(folder):
    real = np.array([cg.find_embryos(file)[0].profile for file in real_files()])
    random = np.random.default_rng(0)
    shares = random.random((5000, 1))
    first, second = real[random.integers(len(real), size=(2, 5000))]
    profiles = pd.DataFrame(shares * first + (1 - shares) * second)
    job = f"{cg.gene_network(profiles)} from blends of real profiles"
    ours = best_seconds(lambda: cg.gene_network(profiles), 2)
    print_ratio(job, ours, best_seconds(lambda: by_hand(profiles), 1), "numpy and networkx")
    seconds = best_seconds(lambda: cg.gene_network(profiles, similarity="mutual-information"), 1)
    print(f"The same by mutual information: {seconds:.1f} s")
    command(linked_sheet(real_files(), 6000, 6000, folder / "many"), folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=["images", "memory", "network"])
    parser.add_argument(
        "--cpu", action="store_true", help="Count this process's CPU time, on a busy machine."
    )
    arguments = parser.parse_args()
    if arguments.cpu:
        time.perf_counter = time.process_time
    with tempfile.TemporaryDirectory() as scratch:
        {"images": images, "memory": memory, "network": network}[arguments.job](Path(scratch))
