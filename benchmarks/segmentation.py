"""Accuracy and speed of a way to find nuclei, beside the scikit-image recipe, on annotated images.

    python -m benchmarks.segmentation watershed [--split train] [--sets tnbc bbbc050] [--speed]

Ours is `cellgraph segment` with no option but the method. The recipe is told each image's stain and its
true nucleus diameter, and measures only centres.
"""

import argparse
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from PIL import Image

import cellgraph as cg
from benchmarks.common import best_seconds, data_folder, print_ratio
from benchmarks.nuclei_scores import count_dots, count_labels, count_outlines, f1
from benchmarks.watershed_recipe import recipe

SETS = ("dsb2018", "bsst265", "tnbc", "brca-m2c", "bbbc050")
DOTTED_DIAMETER = 13


@dataclass
class Annotated:
    """`truth` is a label image or, where `dotted`, the (row, column) of each nucleus."""

    file: Path
    pixels: np.ndarray
    truth: np.ndarray
    dotted: bool
    brightfield: bool
    spacing: tuple

    @property
    def diameter(self):
        if self.dotted:
            return DOTTED_DIAMETER
        sizes = np.bincount(self.truth.ravel())[1:]
        size = np.median(sizes[sizes > 0]) * np.prod(self.spacing)
        return (size * 2 * self.truth.ndim / np.pi) ** (1 / self.truth.ndim)

    def peer(self):
        return partial(recipe, self.pixels, self.diameter, brightfield=self.brightfield, spacing=self.spacing)

    def ours(self, **options):
        scale = {"axes": "ZYX", "pixel_size": self.spacing[::-1]} if len(self.spacing) == 3 else {}
        return partial(cg.find_cells, self.pixels, **scale, **options)

    def counts(self, labels, centres):
        """(right, found, annotated) for the centres, and for the outlines."""
        if self.dotted:
            return np.array([count_dots(centres, self.truth), (0, 0, 0)])
        hit = self.truth[tuple(np.rint(centres).astype(int).T)]
        detected = count_labels(hit), len(centres), count_labels(self.truth)
        return np.array([detected, count_outlines(labels, self.truth)])


def read(path):
    return tifffile.imread(path) if path.suffix == ".tif" else np.asarray(Image.open(path))


def annotated(folder, split):
    sheet = pd.read_csv(folder / "samples.csv")
    for row in sheet[sheet["split"] == split].to_dict("records"):
        dotted = row["truth"].endswith(".csv")
        truth = pd.read_csv(folder / row["truth"])[["y", "x"]] if dotted else read(folder / row["truth"])
        brightfield = folder.name in ("tnbc", "brca-m2c") or row.get("kind", "fluorescence") != "fluorescence"
        spacing = (row["z_um"], row["xy_um"], row["xy_um"]) if "z_um" in row else (1, 1)
        file = folder / row["file"]
        yield Annotated(file, read(file), np.asarray(truth), dotted, brightfield, spacing)


def segmented(images, method):
    """The labels and centres that `cellgraph segment` writes for each image."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "cells"
        cg.segment([image.file for image in images], output, method=method, jobs=1)
        cells = pd.read_csv(output / "cells.csv", dtype={"sample": str})
        for image in images:
            points = cells.loc[cells["sample"] == image.file.stem, list("zyx"[-len(image.spacing) :])]
            yield read(output / "labels" / f"{image.file.stem}.tif"), points.to_numpy() / image.spacing


def print_accuracy(name, images, method):
    ours = sum(image.counts(*found) for image, found in zip(images, segmented(images, method), strict=True))
    peer = sum(image.counts(*image.peer()()) for image in images)
    print(
        f"{name}: detection F1 {f1(ours[0]):.3f} (recipe {f1(peer[0]):.3f}), "
        f"outline F1 {f1(ours[1]):.3f} (recipe {f1(peer[1]):.3f})",
        flush=True,
    )


def print_speed(name, images, method):
    times = [(best_seconds(image.ours(method=method)), best_seconds(image.peer())) for image in images]
    print_ratio(f"{method} on {len(images)} images of {name}", *np.sum(times, axis=0), "scikit-image")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.sets:
        images = list(annotated(data_folder() / "nuclei" / name, arguments.split))
        (print_speed if arguments.speed else print_accuracy)(name, images, arguments.method)
