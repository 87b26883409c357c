"""Nuclear shape, colour, texture and tessellation, and the families of weighted and two-level graphs."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, sparse, stats
from scipy.spatial import Delaunay
from scipy.spatial.distance import pdist, squareform
from skimage.feature import graycomatrix, graycoprops

import cellgraph as cg
from cellgraph.core import Rule
from cellgraph.features import describe
from cellgraph.features.texture import texture

ROW = [[0, 0], [1, 0], [3, 0]]
BASELINES = "nuclei,tessellation,density,glands,weights,mixing,proximity,composition"


def of_image(image, family, points=((5, 5), (9, 9)), **columns):
    cells = cg.Cells(points).assign(**columns)
    return cg.measure(cg.radius_graph(cells, 10), families=family, tissue=cg.Tissue(cells, image))


@pytest.mark.parametrize("right_angle", [np.pi / 2, 90])
def test_nuclei_by_hand(right_angle):
    table = pd.DataFrame({"Area": [10, 30, 20], "perimeter": [20, 20, 0], "orientation": [0, 0, right_angle]})
    values = cg.measure(cg.radius_graph(cg.Cells(ROW, table=table), 2), families="nuclei").dropna()
    assert values[["nucleus_area_mean", "nucleus_area_p90"]].tolist() == pytest.approx([20, 28])
    assert values["nucleus_size_variation"] == pytest.approx(np.std([10, 30, 20]) / 20)
    assert values["nucleus_roundness_mean"] == pytest.approx(4 * np.pi * 20 / 400)
    assert values["nucleus_size_contrast"] == pytest.approx((20 / 40 + 10 / 50) / 2)
    assert values["nucleus_alignment"] == pytest.approx(0)
    assert "nucleus_volume_mean" not in values


def test_colour_is_the_moments_of_the_pixels():
    pixels = np.random.default_rng(0).integers(0, [250, 200, 100], (40, 60, 3)).astype(np.uint8)
    values = of_image(cg.Image.from_array(pixels), "colour")
    red, green, blue = pixels.reshape(-1, 3).T.astype(float)
    found = values[["colour_red_mean", "colour_green_std", "colour_blue_skewness", "red_minus_blue"]]
    assert found.tolist() == pytest.approx([red.mean(), green.std(), stats.skew(blue), (red - blue).mean()])
    assert values.attrs["estimated"] == []


def test_a_large_image_is_sampled_around_its_cells_and_marked():
    pixels = np.zeros((1500, 1500), np.uint8)
    pixels[:, :700] = 100
    values = of_image(cg.Image.from_array(pixels), "colour", [[200, 200], [300, 1400]])
    assert values["colour_0_mean"] == 100 and "colour_0_mean" in values.attrs["estimated"]


def test_co_occurrence_is_scikit_images():
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).random((60, 70)), 1.5)
    levels = (16 * (stats.rankdata(smooth) - 1) / smooth.size).astype(np.uint8).reshape(smooth.shape)
    matrix = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 16, symmetric=True).sum(
        axis=3, keepdims=True
    )
    found = texture([levels.astype(float)])
    names = {"energy": "ASM"} | {name: name for name in ("contrast", "homogeneity", "entropy", "correlation")}
    for ours, theirs in names.items():
        assert found[ours] == pytest.approx(graycoprops(matrix, theirs).item())


def test_run_lengths_of_a_chequerboard():
    found = texture([np.kron(np.indices((4, 4)).sum(axis=0) % 2, np.ones((3, 3)))])
    names = ("short_runs", "long_runs", "run_share", "run_length_uniformity", "run_level_uniformity")
    assert [found[name] for name in names] == pytest.approx([1 / 9, 9, 1 / 3, 1, 1 / 2])


def test_fractal_dimensions_of_noise_a_random_walk_and_a_ramp():
    rng = np.random.default_rng(0)
    walk = rng.normal(size=(2, 700)).cumsum(axis=1)
    surfaces = rng.random((99, 99)), np.add.outer(*walk), np.indices((99, 99)).sum(axis=0) * 1.0
    assert [texture([one])["fractal_dimension"] for one in surfaces] == pytest.approx([3, 2.5, 2], abs=0.06)


def test_texture_ignores_gain_and_offset_and_a_flat_image_has_none():
    pixels = np.random.default_rng(0).integers(0, 255, (3, 40, 40))
    plain, brighter = (
        of_image(cg.Image.from_array(stack, axes="ZYX"), "texture", [[5, 5, 1]])
        for stack in (pixels.astype(np.uint8), (16 * pixels + 1000).astype(np.uint16))
    )
    assert plain.notna().all() and brighter.to_numpy() == pytest.approx(plain.to_numpy())
    assert of_image(cg.Image.from_array(np.ones((40, 40))), "texture").dropna().empty


@pytest.mark.parametrize("ndim", [2, 3])
def test_tessellation_is_scipys(ndim):
    points = np.random.default_rng(0).random((150, ndim)) * 50
    values = cg.measure(cg.radius_graph(cg.Cells(points), 8), families="tessellation")
    apart, found = squareform(pdist(points)), Delaunay(points)
    corners = points[found.simplices]
    spans = corners[:, 1:] - corners[:, :1]
    centres = corners[:, 0] + np.linalg.solve(2 * spans, (spans**2).sum(axis=2, keepdims=True))[..., 0]
    corners = corners[found.find_simplex(centres) >= 0]
    expected = {
        "tree_edge": sparse.csgraph.minimum_spanning_tree(apart).data,
        "delaunay_area": abs(np.linalg.det(corners[:, 1:] - corners[:, :1])) / (2 if ndim == 2 else 6),
        "delaunay_side": np.concatenate([pdist(simplex) for simplex in corners]),
        "neighbour_5_distance": np.sort(apart)[:, 5],
        "within_1.5_radii": (apart <= 12).sum(axis=1) - 1,
    }
    for name, known in expected.items():
        found = values[[f"{name}_{statistic}" for statistic in ("mean", "std", "min_max_ratio", "disorder")]]
        disorder = 1 - 1 / (1 + known.std() / known.mean())
        assert found.tolist() == pytest.approx(
            [known.mean(), known.std(), known.min() / known.max(), disorder]
        )


def test_weights_by_hand():
    graph = cg.CellGraph.from_edges(cg.Cells(ROW), np.array([[0, 1], [1, 2]]), Rule("test"), np.array([3, 1]))
    values = cg.measure(graph, families="weights")
    names = ["weight_mean", "weight_std", "strength_mean", "weight_disparity", "weight_length_correlation"]
    assert values[names].tolist() == pytest.approx([2, 1, 8 / 3, 2 * 10 / 16, -1])


def test_glands_by_hand():
    turns = [np.exp(2j * np.pi * np.arange(count) / count) for count in (12, 24)]
    places = np.concatenate([4 * turns[0], 50 + 8 * turns[1], [100j, 200j, 300j, 400j]])
    levels = cg.hierarchical_graphs(cg.radius_graph(cg.Cells(np.column_stack([places.real, places.imag])), 3))
    assert cg.measure(levels["cells"], families="glands")["gland_membership"] == pytest.approx(36 / 40)
    sizes = cg.measure(levels["glands"], families="glands").dropna()
    assert sizes.to_dict() == pytest.approx(
        {"gland_cells_mean": 18, "gland_cells_std": 6, "gland_radius_mean": 6, "gland_radius_std": 2}
    )


@pytest.mark.parametrize(
    "points",
    [np.empty((0, 2)), [[1, 1]], ROW, np.ones((70, 2)), np.eye(4, 3), np.arange(140).reshape(70, 2)],
    ids=["none", "one", "three", "one place", "four in 3D", "collinear"],
)
def test_degenerate_samples_give_declared_numbers_or_nan(points):
    count = len(points)
    cells = cg.Cells(points, cell_type=np.resize(["A", "B"], count)).assign(area=np.zeros(count))
    values = cg.measure(cg.radius_graph(cells, 5), families=BASELINES)
    assert not np.isinf(values).any() and all(map(describe, values.index))
    assert values.filter(like="share_").sum() == pytest.approx(min(count, 1))
