"""The cleft detector on drawn shapes, and its feature family."""

import numpy as np
import pytest
import shapely

import cellgraph as cg
from cellgraph.features import measure_tissue
from cellgraph.synthetic import simulate_gland
from tests.growth.shapes import as_mask, berries, disc_of_cells, noisy_ellipse, rose

SHAPES = [
    rose(2, 0.5),
    rose(3, 0.3, turn=1),
    rose(5, 0.25),
    rose(12, 0.2),
    berries([0, 1.1, 2.0, 3.1, 4.2, 5.2], [45, 38, 36, 48, 42, 40]),
    # The small bud does not reach the convex hull, so two clefts lie in one bay.
    berries([0, 0.9, 1.8, 3.3, 4.8], [58, 22, 58, 55, 55]),
]


@pytest.mark.parametrize(("outline", "depths"), SHAPES)
@pytest.mark.parametrize("order", [1, -1])
def test_every_cleft_is_found_with_its_depth(outline, depths, order):
    found = cg.find_clefts(np.roll(outline[::order], 17, axis=0) + 1e6, min_depth=3)
    assert sorted(found["depth"]) == pytest.approx(sorted(depths), rel=0.01)


@pytest.mark.parametrize(("outline", "depths"), SHAPES[:5])
def test_a_mask_gives_the_same_clefts(outline, depths):
    found = cg.find_clefts(as_mask(outline, 0.5), pixel_size=0.5)
    assert sorted(found["depth"]) == pytest.approx(sorted(depths), rel=0.05)
    assert shapely.distance(shapely.linearrings(outline), shapely.points(found[["x", "y"]] - 150)).max() < 0.7


def test_centre_flanks_and_angle_of_a_notch():
    (found,) = cg.find_clefts([[0, 0], [8, 0], [8, 7], [6, 8], [4, 6], [2, 8], [0, 7]]).to_numpy()
    assert found.tolist() == pytest.approx([4, 6, 6, 8, 2, 8, 2, 90])


def test_a_flat_bottomed_or_bent_slit_is_one_cleft():
    slits = shapely.box(20, 40, 35, 101), shapely.linestrings([[70, 101], [70, 80], [80, 60]]).buffer(2)
    shape = shapely.box(0, 0, 100, 100).difference(shapely.union_all(slits))
    assert sorted(cg.find_clefts(shapely.get_coordinates(shape))["depth"]) == pytest.approx(
        [42, 60], rel=0.01
    )


@pytest.mark.parametrize("jitter", [0, 0.005, 0.02])
def test_a_noisy_ellipse_has_none(jitter):
    assert [len(cg.find_clefts(noisy_ellipse(seed, jitter))) for seed in range(5)] == [0] * 5


def test_jitter_does_not_deepen_clefts():
    outline, depths = rose(5, 0.3)
    found = cg.find_clefts(outline + np.random.default_rng(0).normal(0, 1, outline.shape))
    assert found["depth"].tolist() == pytest.approx(depths, rel=0.05)


@pytest.mark.parametrize("outline", [np.zeros((9, 9)), [[0, 0], [1, 1], [2, 2]], [1, 2], [[0, np.nan]] * 3])
def test_what_is_no_outline_is_refused(outline):
    with pytest.raises(cg.InputError, match="outline"):
        cg.find_clefts(outline)


def test_a_compartments_mask_gives_cleft_features_by_default():
    gland = simulate_gland(1)
    tissue = cg.Tissue(gland.cells, gland.image, masks={"epithelium": gland.mask})
    table = measure_tissue(cg.radius_graph(gland.cells, 20), tissue).table.set_index("compartment")
    assert table.loc["epithelium", "clefts"] == table.loc["epithelium", "buds"] == len(gland.clefts)
    assert np.isnan(table.loc["all", "clefts"])


def test_cells_alone_give_cleft_features_when_the_family_is_named():
    outline, depths = rose(4, 0.4, radius=170)
    disc = disc_of_cells(2500)
    lobed = disc.take(shapely.contains_xy(shapely.polygons(outline + 500), disc.points))
    values = cg.measure(cg.radius_graph(lobed, 20), families="clefts")
    assert values["clefts"] == 4
    assert values["mean_cleft_depth"] == pytest.approx(depths[0], abs=10)
    round_values = cg.measure(cg.radius_graph(disc, 20), families="clefts")
    assert round_values[["buds", "clefts"]].tolist() == [1, 0]
    assert np.isnan(round_values["mean_cleft_depth"])
