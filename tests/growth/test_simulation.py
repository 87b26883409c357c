"""What holds in every step, and what the rates, EGF and collagen do."""

import numpy as np
import pytest
import shapely

import cellgraph as cg
from tests.growth.rules import step_measures
from tests.growth.shapes import disc_of_cells


def dumbbell():
    cells = disc_of_cells(1500)
    x, y = (cells.points - 500).T
    return cells.take((np.hypot(abs(x) - 120, y) < 70) | ((abs(y) < 12) & (abs(x) < 120)))


@pytest.mark.parametrize(
    ("start", "egf"),
    [(disc_of_cells(400), 1), (disc_of_cells(400, scattered=True), 3), (dumbbell(), 1)],
    ids=["even", "scattered", "thin stalk"],
)
def test_the_rules_hold_in_every_step(start, egf):
    growth = cg.simulate_growth(start, steps=20, egf=egf)
    steps = step_measures(growth)
    assert 15 < steps["turn"].max() <= 20 + 1e-6
    assert steps["nearest_daughter"].min() >= 1 - 1e-9
    assert steps["furthest_daughter_in_radii"].max() <= 1
    assert steps["nearest_cells"].min() > 0.4
    assert steps["simple"].all() and not steps[["born_inside", "outside"]].any(axis=None)
    assert steps["degree_distance"].max() < 0.12
    assert growth.steps["cells"].iloc[-1] == len(start) + len(growth.births) > 1.5 * len(start)
    assert set(growth.births["kind"]) == {"internal", "peripheral"}
    per_cell = growth.steps["area"] / growth.steps["cells"]
    assert per_cell.iloc[-1] == pytest.approx(per_cell.iloc[0], rel=0.08)


def test_clefts_start_deepen_at_their_rate_and_stop():
    clefts = cg.simulate_growth(disc_of_cells(900), steps=22, cleft_rate=4, cleft_steps=10).clefts
    first = clefts[clefts["cleft"] == 1]
    assert first["state"].unique().tolist() == ["started", "deepening", "stopped"]
    gains = clefts.groupby("cleft")["depth"].diff().groupby(clefts["state"]).mean()
    assert gains[["deepening", "stopped"]].tolist() == pytest.approx([4, 0], abs=0.5)


def test_more_egf_gives_more_cells_and_buds_and_shallower_clefts():
    low, high = (cg.simulate_growth(disc_of_cells(500), steps=15, egf=egf).steps.iloc[-1] for egf in (0.5, 2))
    assert low["cells"] < high["cells"] and low["buds"] < high["buds"]
    assert low["mean_cleft_depth"] > high["mean_cleft_depth"]


def test_the_result_follows_the_seed_but_not_the_row_order_or_the_scale():
    cells = disc_of_cells(150)

    def grown(points, seed=0, scale=1):
        return (
            cg.simulate_growth(points * scale, steps=4, seed=seed, radius=20 * scale)[-1].cells.points / scale
        )

    assert np.array_equal(grown(cells.points), grown(cells.points[::-1]))
    assert grown(cells.points, scale=0.001) == pytest.approx(grown(cells.points), abs=0.5)
    assert not np.array_equal(grown(cells.points), grown(cells.points, seed=1))


def test_the_gland_swells_less_where_collagen_stiffens_it():
    stain = cg.Image.from_array(np.indices((100, 100))[1] < 50, pixel_size=10)

    def left_share(**options):
        outline = cg.simulate_growth(disc_of_cells(400), steps=15, bud_size=1000, **options)[-1].outline
        shape = shapely.polygons(outline)
        return shapely.clip_by_rect(shape, 0, 0, 500, 1000).area / shape.area

    assert left_share(collagen=stain, stiffness=1) == pytest.approx(0.5, abs=0.03)
    assert left_share(collagen=stain) < 0.43


def test_fitting_recovers_the_rates():
    series = cg.simulate_growth(disc_of_cells(500), steps=10, mitosis_rate=0.05, cleft_rate=3, egf=2, seed=5)
    fit = cg.fit_growth(series[0], {5: series[5], 10: series[10]}, egf=2)
    assert [fit.mitosis_rate, fit.cleft_rate] == pytest.approx([0.05, 3], rel=0.2)
    assert all(low < getattr(fit, name) < high for name, (low, high) in fit.intervals.items())


def test_a_gland_that_does_not_change_says_nothing_of_its_clefts():
    cells = disc_of_cells(100)
    fit = cg.fit_growth(cells, {3: cells})
    assert (fit.mitosis_rate, fit.intervals, len(fit.notes)) == (0, {}, 2)


@pytest.mark.parametrize(
    ("start", "options", "message"),
    [
        (disc_of_cells(10), {}, "has 10 cells"),
        (np.outer(np.arange(50), [1, 2]), {}, "on one line"),
        (np.random.default_rng(0).random((50, 3)), {}, "is 3D"),
        (disc_of_cells(100), {"steps": 900}, "After 257 steps .* 200,000 cells"),
        (disc_of_cells(100), {"radius": 3}, "over one cell diameter"),
        (disc_of_cells(100), {"egf": -1}, "--egf cannot be"),
        (disc_of_cells(100), {"cleft_rate": 50}, "can gain at most"),
        (disc_of_cells(100), {"stiffness": 3}, "only with --collagen"),
        (disc_of_cells(100), {"collagen": "2"}, "no image"),
        (disc_of_cells(100), {"compartment": "duct"}, "no compartment 'duct'"),
        (disc_of_cells(100), {"outline": [[0, 0], [5, 0], [0, 5]]}, "has 0 cells"),
        (disc_of_cells(100), {"outline": [[0, 0], [5000, 0], [0, 5000]]}, "under a third"),
    ],
)
def test_what_cannot_be_grown_is_refused(start, options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.simulate_growth(start, **options)
