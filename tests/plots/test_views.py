import base64
import json

import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph.plots import tissue_view
from cellgraph.plots.layers import MISSING, colour_layer
from cellgraph.plots.overlays import outlines


def header(view):
    content = base64.b64decode(view.packed)
    return json.loads(content[4 : 4 + int.from_bytes(content[:4], "little")])


@pytest.mark.parametrize(
    ("budget", "note"),
    [
        (30_000, "of the cells are shown"),
        (250_000, "nearest the middle"),
        (700_000, "colourings"),
        (4_000_000, ""),
    ],
)
def test_a_view_keeps_to_its_budget_and_says_what_it_left_out(budget, note):
    random = np.random.default_rng(0)
    cells = cg.Cells(random.uniform(0, 1000, (20_000, 2)))
    image = cg.Image.from_array(random.integers(0, 255, (1000, 1000, 3), np.uint8))
    values = pd.DataFrame(random.normal(size=(len(cells), 20)))
    view = tissue_view(cg.Tissue(cells, image), cg.radius_graph(cells, radius=12), values, budget=budget)
    assert len(view.packed) + len(view.thumbnail) * 4 / 3 <= budget
    assert note in header(view)["note"]
    assert ("keep this page small" in header(view)["note"]) == bool(note)


def test_a_type_keeps_its_colour_where_others_are_absent():
    def colours(types):
        view = tissue_view(cg.Cells(np.eye(2), cell_type=types), cell_types=["B", "NK", "T"])
        return header(view)["layers"][0]["colours"]

    assert colours(["T", "T"]) == colours(["B", "T"])[6:]


def test_whole_numbers_are_exact_and_an_outlier_does_not_take_all_the_colours():
    counts = colour_layer(pd.Series([3, 9, None]))
    assert (counts.codes.tolist(), counts.low, counts.rounded) == ([0, 6, MISSING], 3, False)
    assert colour_layer(pd.Series([*np.linspace(0, 1, 500), 1e9])).high < 1.01


def test_a_coarse_mask_is_outlined_where_it_lies_in_the_image():
    mask = np.zeros((10, 20), bool)
    mask[2:5, 10:15] = True
    tissue = cg.Tissue(cg.Cells([]), cg.Image.from_array(np.zeros((40, 80))), masks={"all": mask})
    places = np.argwhere(outlines(tissue, 100))
    assert (places.min(axis=0).tolist(), places.max(axis=0).tolist()) == ([8, 40], [19, 59])
