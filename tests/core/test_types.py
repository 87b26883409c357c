import numpy as np
import pytest

from cellgraph import CellGraph, Cells, Image, InputError
from cellgraph.core import Rule


def test_blank_types_are_unknown_and_stray_spaces_go():
    cells = Cells(np.zeros((4, 2)), cell_type=["T ", "", np.nan, "T"])
    assert list(cells.cell_type) == ["T", "unknown", "unknown", "T"]
    assert cells.take(np.array([0])).types == ["T"]


def test_unsigned_coordinates_do_not_wrap_round():
    cells = Cells(np.array([[0, 0], [3, 4]], np.uint8))
    assert CellGraph.from_edges(cells, [[0, 1]], Rule("given")).lengths == [5]


@pytest.mark.parametrize(
    ("points", "message"), [([[0, 0], [1, np.nan]], "row 1"), ([1, 2, 3], "shape"), ([["a", "b"]], "numbers")]
)
def test_bad_points_are_named(points, message):
    with pytest.raises(InputError, match=message):
        Cells(points)


def test_a_subgraph_keeps_its_edges_and_weights():
    cells = Cells([[0, 0], [1, 0], [2, 0], [3, 0]])
    graph = CellGraph.from_edges(cells, [[1, 0], [1, 2], [2, 3]], Rule("given"), weights=[0.5, 0.0, 2.0])
    part = graph.take(np.array([3, 2, 1]))
    assert part.edges.tolist() == [[0, 1], [1, 2]]
    assert part.weights.tolist() == [2.0, 0.0]


def test_an_image_reads_channels_first_whatever_its_axes():
    pixels = np.arange(2 * 3 * 4 * 5).reshape(2, 3, 4, 5)
    image = Image.from_array(pixels, axes="ZCYX", channels=["DAPI", "GFP", "RFP"])
    region = (slice(1, 2), slice(0, 9), slice(2, 4))
    assert np.array_equal(image.read(region, channels=[image.channel_index("gfp")])[0], pixels[1:, 1, :, 2:4])
    with pytest.raises(InputError, match="Did you mean 'DAPI'"):
        image.channel_index("dap")


def test_a_stack_without_a_z_step_is_not_given_one():
    with pytest.raises(InputError, match="no z step"):
        _ = Image.from_array(np.zeros((5, 6, 7)), axes="ZYX", pixel_size=0.5).spacing
