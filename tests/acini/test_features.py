"""Each feature against its value worked by hand on a phantom."""

import numpy as np
import pytest

from cellgraph import measure_acini
from tests.acini.phantoms import balls, distance, grid, hollow_sphere, image_of

# The outer band starts at a radius of 22, and the nuclei's inner edge is at 13.5.
HOLLOW = {
    "roundness": 1,
    "lumen_ratio": 13.5**2 / 25**2,
    "basal_continuity": 1,
    "lateral_continuity": 0,
    "basal_internal_density": 0,
    **{f"basal_cumulative_{percent}": 0 for percent in (30, 40, 50, 60, 70)},
    "basal_colocalization": 0,
    "lateral_colocalization": 0,
    "lateral_density": (21**2 - 13**2) / 25**2,
    "lateral_outside_lumen": (21**2 - 13.5**2) / (21**2 - 13**2),
}


def only_acinus(image, **options):
    found = measure_acini(image, **options)
    assert (len(found.table), len(found.excluded)) == (1, 0)
    return found.table.iloc[0]


def assert_near(row, expected):
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("spacing", "camera"),
    [
        ((1.5, 0.6, 0.6), {}),
        ((2.5, 1, 1), {"bright": 20, "dark": 5}),
        ((2, 0.35, 0.35), {"bright": 3000, "dark": 20_000, "noise": 600, "dtype": np.uint16}),
        ((1, 0.8, 0.8), {"bright": 1e-3, "dark": 1e-3, "noise": 1e-4, "dtype": np.float32}),
    ],
)
def test_hollow_sphere_at_any_voxel_size_brightness_and_bit_depth(spacing, camera):
    row = only_acinus(image_of(hollow_sphere(grid(spacing=spacing)), spacing, **camera))
    assert_near(row, HOLLOW | {"sphericity": 1})
    assert (row["nuclei"], row["nuclei_in_section"]) == (26, 10)
    assert [row["x"], row["y"], row["z"]] == pytest.approx([36, 36, 30], abs=1)
    assert row["volume"] == pytest.approx(4 / 3 * np.pi * 25**3, rel=0.05)
    assert row["lumen_volume"] / row["volume"] == pytest.approx((13 / 25) ** 3, abs=0.02)


def test_solid_ellipsoid():
    space = grid((48, 56, 96))
    body = distance(space, axes=(18, 20, 40)) < 1
    lattice = 10 * (np.indices((3, 3, 7)).reshape(3, -1).T - (1, 1, 3))
    centres = lattice[np.linalg.norm(lattice / (14, 16, 36), axis=1) < 1]
    row = only_acinus(image_of({"nuclei": balls(space, centres), "basal": body, "lateral": body}))
    inner = 1 - (96.88 * 2 * 3 - np.pi * 3**2) / (np.pi * 20 * 40)  # Steiner, with half the perimeter 96.88
    expected = {"roundness": 0.5, "lumen_ratio": 0, "lateral_density": 1, "sphericity": 0.91}
    expected |= {"basal_internal_density": inner, "lateral_outside_lumen": inner, "basal_colocalization": 1}
    assert_near(row, expected | {f"basal_cumulative_{p}": (0.4 * p) ** 2 / 800 for p in (30, 40, 50)})
    assert (row["nuclei"], row["lumen_volume"]) == (len(centres), 0)
    assert row["graph_weight_mean"] == 1


def test_half_a_basal_ring():
    space = grid()
    stains = hollow_sphere(space)
    stains |= {
        "basal": stains["basal"] & (space[2] > 0),
        "lateral": (distance(space) > 13) & (distance(space) < 25),
    }
    ring, wall = 25**2 - 22.5**2, 25**2 - 13**2
    expected = {"basal_continuity": 0.5, "lateral_continuity": 1, "basal_colocalization": 1}
    expected |= {"lateral_colocalization": ring / 2 / wall, "lateral_outside_lumen": (22**2 - 13.5**2) / wall}
    assert_near(only_acinus(image_of(stains)), expected)


def test_fully_overlapping_markers():
    stains = hollow_sphere(grid())
    row = only_acinus(image_of(stains | {"lateral": stains["basal"]}, dark=20, noise=8))
    expected = {"basal_colocalization": 1, "lateral_colocalization": 1, "lateral_outside_lumen": 0}
    assert_near(row, expected | {"lateral_density": 1 - 22.5**2 / 25**2, "lateral_continuity": 1})


@pytest.mark.parametrize("noise", [0, 8])
def test_a_marker_that_is_only_background_has_no_area(noise):
    space = grid()
    row = only_acinus(
        image_of(hollow_sphere(space) | {"lateral": 0.1 + space[2] / 400}, dark=20, noise=noise)
    )
    assert (row["lateral_density"], row["lateral_continuity"], row["basal_colocalization"]) == (0, 0, 0)
    assert np.isnan(row["lateral_colocalization"])


def test_a_marker_that_was_not_given_is_undefined():
    row = only_acinus(image_of(hollow_sphere(grid())), channels="nuclei=0,basal=1")
    assert row.filter(regex="^lateral|colocalization").isna().all()
    assert_near(row, {"basal_continuity": 1, "lumen_ratio": HOLLOW["lumen_ratio"]})


def test_a_stack_with_no_scale_is_measured_in_pixels():
    row = only_acinus(image_of(hollow_sphere(grid()), scaled=False))
    assert_near(row, HOLLOW)
    assert [row["nuclei"], row["x"], row["unit"]] == [26, pytest.approx(60, abs=0.5), ""]


def test_a_single_plane():
    row = only_acinus(image_of({name: stain[20] for name, stain in hollow_sphere(grid()).items()}))
    assert_near(row, HOLLOW)
    assert row["nuclei"] == row["nuclei_in_section"] == 10
    assert row[["volume", "sphericity", "lumen_volume"]].isna().all()


def test_a_sphere_cut_by_the_stacks_ends_has_its_section_but_no_volume():
    row = only_acinus(image_of(hollow_sphere(grid((15, 72, 72)))))
    assert_near(row, HOLLOW)
    assert np.isnan(row["volume"])


def test_fine_pixels_with_no_scale_keep_the_nuclei_in_their_places():
    spacing = (2, 0.4, 0.4)
    found = measure_acini(
        image_of(hollow_sphere(grid(spacing=spacing)), spacing, scaled=False), nucleus_diameter=17
    )
    assert found.table[["nuclei", "nuclei_in_section"]].to_numpy().tolist() == [[26, 10]]
    assert found.stack.nuclei.cells.points.mean(axis=0) == pytest.approx([90, 90, 15], abs=0.3)
