import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cellgraph as cg
from cellgraph.cli import main

PINK, PURPLE, BROWN, WHITE = (230, 160, 190), (70, 40, 120), (170, 110, 40), (245, 245, 245)
GRID = {"method": "grid", "grid_size": 10}


def picture():
    """Purple fills one square, 40% of another and 20% of a third. Brown fills a fourth."""
    pixels = np.full((40, 60, 3), PINK, np.uint8)
    pixels[:, 50:] = WHITE
    pixels[10:20, 20:30] = pixels[30:34, :10] = pixels[:2, 40:50] = PURPLE
    pixels[20:30, 40:50] = BROWN
    return pixels


@pytest.mark.parametrize(
    ("options", "nodes", "shares"),
    [
        ({}, [[24.5, 14.5], [4.5, 34.5]], [1, 0.4]),
        ({"grid_threshold": 0.4}, [[24.5, 14.5]], [1]),
        ({"grid_threshold": 0.1}, [[44.5, 4.5], [24.5, 14.5], [4.5, 34.5]], [0.2, 1, 0.4]),
        ({"cell_colours": "1"}, [[44.5, 24.5]], [1]),
    ],
)
def test_squares_with_enough_of_the_cell_colours_are_nodes(options, nodes, shares):
    cells = cg.find_cells(picture(), **GRID, **options).cells
    assert cells.points.tolist() == nodes
    assert cells.table["cell_share"].tolist() == pytest.approx(shares)


def test_a_study_shares_its_colours_and_shows_them(tmp_path):
    no_purple = picture()
    no_purple[(no_purple == PURPLE).all(axis=2)] = PINK
    for name, pixels in {"a": picture(), "b": no_purple}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    options = ["--method", "grid", "--grid-size", "10", "--jobs", "1"]
    assert main(["segment", str(tmp_path), "-o", str(tmp_path / "out"), *options]) == 0
    # By itself, the second picture would take brown, its darkest colour, for cells.
    assert pd.read_csv(tmp_path / "out" / "cells.csv")["sample"].tolist() == ["a", "a"]
    shown = np.asarray(Image.open(tmp_path / "out" / "colours" / "a.png"))
    assert shown[15, 2 * 60 + 25].tolist() == pytest.approx(PURPLE, abs=8)
    assert shown[25, 2 * 60 + 45].tolist() == [255, 255, 255]
