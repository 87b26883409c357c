"""Draws the README's picture from the results of `run` on the UCSB breast images.

python -m benchmarks.cohorts results --cohorts ucsb-breast
python -m docs.picture results/ucsb-breast
"""

import sys
from pathlib import Path

import pandas as pd
from PIL import Image

import cellgraph as cg
from benchmarks.common import data_folder
from cellgraph import plots

SIDE = 520


def draw_tissue(axes, file, graph):
    axes.imshow(Image.open(file))
    axes.plot(*graph.cells.points[graph.edges].transpose(2, 1, 0), color=plots.INK, linewidth=0.6)
    axes.plot(*graph.cells.points.T, "o", color="gold", markersize=2.6, markeredgewidth=0)
    axes.set(xlim=(0, SIDE), ylim=(SIDE, 0))
    axes.set_axis_off()


if __name__ == "__main__":
    study, source = cg.Study(Path(sys.argv[1])), data_folder() / "cohorts" / "ucsb-breast"
    cells = {one.sample: one for one in cg.read_samples(study.folder / "cells.csv")}
    held_out = pd.read_csv(study.folder / "held_out.csv").sort_values("score_malignant")
    files = {file.stem: file for file in (source / "images").iterdir()}
    figure = plots.new_figure(9.6, 3.4)
    *tissues, scores = figure.subplots(1, 3, width_ratios=(1, 1, 0.8))
    for axes, (label, rows) in zip(tissues, held_out.groupby("label"), strict=True):
        typical = rows["sample"].iloc[len(rows) // 2]
        draw_tissue(axes, files[typical], cg.radius_graph(cells[typical], *study.result["study"]["radius"]))
        axes.set_title(label.capitalize())
    plots.strip_plot(scores, held_out["score_malignant"], held_out["label"])
    scores.set(ylabel="Held-out score for malignant", title=f"{len(held_out)} images")
    figure.savefig(Path(__file__).with_suffix(".jpg"), dpi=130, pil_kwargs={"quality": 88})
