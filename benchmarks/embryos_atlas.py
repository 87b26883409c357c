"""Images rendered from the BDTNP atlas: invariance, known biology, and edges against the cells' true correlation.

python -m benchmarks.embryos_atlas [--seed N] [--bright-field] [--keep FOLDER]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image

import cellgraph as cg
from benchmarks.common import data_folder
from cellgraph.synthetic.embryos import PlacedEmbryo, cell_patterns, render_embryos

PAIRS = [("twi", "sna"), ("kni", "knrl"), ("eve", "ftz"), ("Kr", "hb")]
METHODS = {
    "default": {},
    "subtracted": {"profile": "subtracted"},
    "pattern": {"similarity": "pattern"},
    "mutual information": {"similarity": "mutual-information"},
}


def read_atlas(data):
    """The expression of each gene in each cell, and each gene's pattern as seen from the side."""
    atlas = pd.read_parquet(data / "embryos" / "bdtnp-atlas.parquet")
    pattern_of = cell_patterns(np.column_stack([atlas["x"], -atlas["z"]]))
    expression = atlas.drop(columns=["x", "y", "z"])
    return expression, {gene: pattern_of(values) for gene, values in expression.items()}


def anywhere(pattern, random, side=480):
    length = random.uniform(0.3, 0.9) * side
    centre = random.uniform(0.55 * length, side - 0.55 * length, 2)
    return PlacedEmbryo(pattern, tuple(centre), length, random.uniform(0, 360), random.random() < 0.5)


def render_sheet(patterns, folder, seed, bright_field=False):
    """One image per gene, at a random angle, size, place and side. The sheet gives no direction."""
    random, rows = np.random.default_rng(seed), []
    for number, (gene, pattern) in enumerate(patterns.items()):
        embryo = anywhere(pattern, random)
        pixels = render_embryos([embryo], (480, 480), bright_field=bright_field, seed=seed + number)
        PIL.Image.fromarray(pixels).save(folder / f"{number}.png", compress_level=1)
        rows.append((f"{number}.png", gene, "5", embryo.angle))
    truth = pd.DataFrame(rows, columns=["file", "gene", "stage", "true_angle"])
    truth.to_csv(folder / "sheet.csv", index=False)
    return truth


def invariance(patterns, seed, bright_field):
    random, scores = np.random.default_rng(seed), {}
    for gene, pattern in patterns.items():
        embryos = [
            PlacedEmbryo(pattern, (240, 240), 400),
            anywhere(pattern, random),
            anywhere(pattern, random),
        ]
        pictures = [
            render_embryos([embryo], (480, 480), bright_field=bright_field, seed=random.integers(10**6))
            for embryo in embryos
        ]
        scores[gene] = np.corrcoef([cg.find_embryos(picture)[0].profile for picture in pictures])[0, 1:]
    scores = pd.DataFrame(scores)
    print(
        f"Same profile when moved, turned and resized: median r {scores.stack().median():.4f}, least "
        f"{scores.min().min():.4f} ({scores.min().idxmin()}); {(scores > 0.98).sum().sum()} of {scores.size} above 0.98"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bright-field", action="store_true")
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    expression, patterns = read_atlas(data_folder())
    true = expression.corr()
    invariance(patterns, arguments.seed, arguments.bright_field)
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        truth = render_sheet(patterns, folder, arguments.seed, arguments.bright_field)
        for name, options in METHODS.items():
            study = cg.embryo_networks(folder / "sheet.csv", folder / name, jobs=1, gallery=0, **options)
            edges = {frozenset(pair) for pair in study.edges[["gene_a", "gene_b"]].to_numpy()}
            false = [sorted(pair) for pair in edges if true.loc[tuple(pair)] < 0.2]
            links = ", ".join(f"{a}-{b} {'yes' if frozenset((a, b)) in edges else 'no'}" for a, b in PAIRS)
            embryos = study.tables["embryos"].merge(truth, on="gene")
            turn = (
                embryos["head"].map({"left": 0, "up": 90, "right": 180, "down": 270}) - embryos["true_angle"]
            )
            print(
                f"{name}: {study.result['genes']} genes, {(np.cos(np.radians(turn)) > 0).sum()} heads right, "
                f"{len(edges)} edges, {len(false)} with a true correlation under 0.2 {sorted(false)[:3]}; {links}",
                flush=True,
            )


if __name__ == "__main__":
    main()
