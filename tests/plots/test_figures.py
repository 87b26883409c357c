import xml.etree.ElementTree as ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph.plots import backdrop, figure_files, heat_map, new_figure, pictures, strip_plot, window_map


def texts(figure):
    tree = ElementTree.fromstring(figure_files(figure, ("svg",))["svg"])
    return {node.text for node in tree.iter("{http://www.w3.org/2000/svg}text")}


def test_users_text_stays_text_and_matplotlibs_settings_stay_as_they_were():
    before = dict(matplotlib.rcParams)
    figure = new_figure()
    left, right = figure.subplots(1, 2)
    heat_map(
        left, pd.DataFrame([[1, np.nan]], index=["<script>"], columns=["$a_{$", "肝臓"]), numbers="{:.1f}"
    )
    strip_plot(right, [1, 1000], ["$\\nothing$", "b"])
    right.set(yscale="log", title="$5 or $6\x07")
    assert {"<script>", "$a_{$", "肝臓", "1.0", "$5 or $6 ", "100"} <= texts(figure)
    assert dict(matplotlib.rcParams) == before


def test_a_figure_gives_the_same_bytes_each_time():
    cells = cg.Cells([[0, 0], [9, 4]])
    assert figure_files(cg.plot(cells)) == figure_files(cg.plot(cells))


def test_a_cell_is_drawn_on_its_nucleus_in_a_wide_anisotropic_image():
    pixels = np.zeros((40, 300))
    pixels[10, 200] = 1
    image = cg.Image.from_array(pixels, pixel_size={"x": 0.5, "y": 2})
    axes = cg.plot(cg.Tissue(cg.Cells([[100, 20]], unit="um"), image)).axes[0]
    left, right, bottom, top = axes.images[0].get_extent()
    row, column = np.argwhere(axes.images[0].get_array()[..., 0])[0]
    bright = left + (column + 0.5) * (right - left) / 300, top + (row + 0.5) * (bottom - top) / 40
    assert bright == pytest.approx(tuple(axes.collections[0].get_offsets()[0]))


def test_plots_have_a_key_and_a_scale_bar_and_show_in_notebooks():
    cells = cg.Cells([[0, 0], [10, 0], [100, 50]], cell_type=["_T", "B", "B"], unit="um")
    graph = cg.radius_graph(cells, radius=20)
    assert {"_T", "B", "20 µm"} <= texts(cg.plot(graph))
    assert "degree" in texts(cg.plot(graph, colour_by="degree"))
    assert cg.plot(cells, colour_by=[0.5, np.nan, 2])._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(cg.InputError, match="Did you mean 'cell_type'"):
        cg.plot(cells, colour_by="celltype")


@pytest.mark.parametrize(
    "thing", [cg.Cells([]), cg.Cells([[1, 2, 3]]), cg.Image.from_array(np.zeros((2, 3, 9, 9)), axes="CZYX")]
)
def test_empty_and_3d_things_are_drawn(thing):
    assert any("input units" in text for text in texts(cg.plot(thing)))


def test_a_backdrop_read_in_pieces_is_the_images_block_means(monkeypatch):
    monkeypatch.setattr(pictures, "BLOCK_SIDE", 10)
    pixels = np.random.default_rng(0).integers(0, 255, (24, 60, 3), np.uint8)
    means = pixels.reshape(8, 3, 20, 3, 3).mean(axis=(1, 3))
    assert np.abs(backdrop(cg.Image.from_array(pixels), 20).rgb - means).max() <= 1


def test_windows_are_mapped_to_their_places():
    table = pd.DataFrame({"x": [50, 150, 350], "y": [50, 150, 50], "degree": [1, 2, 3]})
    picture = window_map(table, "degree", unit="um").axes[0].images[0]
    assert picture.get_array().filled(0).tolist() == [[1, 0, 0, 3], [0, 2, 0, 0]]
    assert list(picture.get_extent()) == [0, 400, 200, 0]
