import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import segmentation

import cellgraph as cg
from cellgraph import imaging, io
from cellgraph.cli import main
from cellgraph.synthetic import simulate_gland
from tests.imaging.phantoms import balls, fluorescence, scattered

SPLIT = {"method": "watershed", "channels": "nuclei=0,marker=1", "compartments": "epithelium,mesenchyme"}


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def lobes(side, count=5, depth=0.25):
    y, x = np.indices((side, side)) / side - 0.5
    return np.hypot(y, x) < 0.33 * (1 + depth * np.cos(count * np.arctan2(y, x)))


@pytest.mark.parametrize("noise", [0.25, 0.6])
def test_chan_vese_finds_a_noisy_region_no_worse_than_scikit_image(noise):
    truth = lobes(200)
    image = truth + np.random.default_rng(0).normal(0, noise, truth.shape)
    peer = segmentation.chan_vese(
        image, mu=0.1, max_num_iter=60, init_level_set=imaging.smooth(image, 2) - 0.5
    )
    assert dice(imaging.chan_vese(image), truth) >= max(0.99, dice(peer, truth) - 1e-3)


def test_chan_vese_in_an_anisotropic_stack():
    truth = balls((12, 48, 48), [(23, 24, 24)], 18, np.array([4, 1, 1])) > 0
    image = truth + np.random.default_rng(0).normal(0, 0.4, truth.shape)
    assert dice(imaging.chan_vese(image, spacing=(4, 1, 1)), truth) > 0.98


def typed_right(tissue, truth):
    distance, nearest = KDTree(truth.points).query(tissue.cells.points)
    assert (distance < 2).sum() > 0.97 * len(truth)
    return np.mean(np.asarray(tissue.cells.cell_type) == np.asarray(truth.cell_type)[nearest])


@pytest.mark.parametrize(("seed", "treated"), [(0, False), (1, False), (2, True)])
def test_nuclei_in_the_dark_holes_of_a_gland_are_epithelial_and_its_clefts_survive(seed, treated):
    gland = simulate_gland(seed, treated=treated, cells=600)
    tissue = cg.find_cells(gland.image, **SPLIT)
    mask, step = tissue.masks["epithelium"], gland.image.spacing[0]
    assert typed_right(tissue, gland.cells) >= 0.98
    assert dice(mask, gland.mask) > 0.97
    from_outside = ndimage.distance_transform_edt(ndimage.binary_fill_holes(mask)) * step
    assert (from_outside[tuple(np.rint(gland.clefts / step).astype(int).T[::-1])] < 2).all()


def honeycomb(cleft_width, vignetting, noise, stain):
    """A disc of outlined cells with three slits, among cells without the marker, and the truth."""
    random, shape = np.random.default_rng(0), (420, 420)
    offsets = np.indices(shape) - 210
    place = offsets[1] + 1j * offsets[0]
    turned = place[..., None] * np.exp(2j * np.pi * np.array([0.03, 0.36, 0.7]))
    slits = ((abs(turned.imag) < cleft_width / 2) & (turned.real > 60)).any(axis=-1) & (abs(place) < 150)
    region = (abs(place) < 150) & ~slits
    depth = ndimage.distance_transform_edt(region) - ndimage.distance_transform_edt(~region)
    centres = scattered(shape, 18)
    depths = depth[tuple(np.rint(centres).astype(int).T)]
    centres, inside = centres[abs(depths) > 6], depths[abs(depths) > 6] > 0
    nearest = KDTree(centres[inside]).query(np.argwhere(np.ones(shape)), k=2)[0].T.reshape(2, *shape)
    junctions, nuclei = nearest[1] - nearest[0] < 2.4, balls(shape, centres, 5)
    walls = (
        region
        & {"membranes": junctions | (depth < 2.4), "junctions": junctions, "cytoplasm": nuclei == 0}[stain]
    )
    light = 1 - vignetting * abs(place) ** 2 / 210**2 / 2
    marker = (0.1 + ndimage.gaussian_filter(walls * 1.0, 0.8)) * light + random.normal(0, noise, shape)
    image = cg.Image.from_array([fluorescence(nuclei) * light, marker], axes="CYX")
    types = np.where(inside, "epithelium", "mesenchyme")
    return image, cg.Cells(centres[:, ::-1], cell_type=types), region, slits


@pytest.mark.parametrize(
    ("cleft_width", "vignetting", "noise", "stain"),
    [
        (6, 0.5, 0.05, "membranes"),
        (12, 0.8, 0.05, "membranes"),
        (26, 0.5, 0.15, "membranes"),
        (32, 0.5, 0.05, "junctions"),
        (12, 0.6, 0.1, "cytoplasm"),
    ],
)
def test_a_bare_honeycomb_is_filled_but_not_its_clefts(cleft_width, vignetting, noise, stain):
    image, cells, region, slits = honeycomb(cleft_width, vignetting, noise, stain)
    tissue = cg.find_cells(image, **SPLIT)
    assert typed_right(tissue, cells) >= 0.98
    assert dice(tissue.masks["epithelium"], region) > (0.92 if stain == "junctions" else 0.97)
    assert tissue.masks["epithelium"][ndimage.binary_erosion(slits)].mean() < 0.1


def with_marker(marker):
    nuclei = fluorescence(balls(marker.shape, scattered(marker.shape, 20), 5))
    return cg.Image.from_array([nuclei, marker], axes="CYX", name="gland")


def test_a_marker_that_fills_its_cells():
    region = lobes(300)
    tissue = cg.find_cells(with_marker(fluorescence(region.astype(int), noise=0.2)), **SPLIT)
    assert dice(tissue.masks["epithelium"], region) > 0.99


@pytest.mark.parametrize("kind", ["black", "noise", "vignette", "photons", "bleed-through"])
def test_without_a_marker_signal_nothing_is_split(kind, caplog):
    random, shape = np.random.default_rng(0), (240, 240)
    noise = random.normal(0, 2, shape)
    marker = {
        "black": np.zeros(shape),
        "noise": 100 + noise,
        "vignette": 100 - 2e-3 * ((np.indices(shape) - 120) ** 2).sum(axis=0) + noise,
        "photons": random.poisson(0.1, shape),
        "bleed-through": 100 + 10 * with_marker(noise).read()[0] + noise,
    }[kind]
    tissue = cg.find_cells(with_marker(marker), **SPLIT)
    assert tissue.cells.types == ["mesenchyme"]
    assert "gland shows no marker signal" in caplog.text


def test_a_marker_in_a_stack():
    shape, spacing = (20, 90, 90), np.array([3, 1, 1])
    centres = scattered(shape * spacing, 15)
    depth = 32 - np.linalg.norm(centres - (30, 45, 45), axis=1)
    centres, inside = centres[abs(depth) > 3], depth[abs(depth) > 3] > 0
    stains = [balls(shape, centres, 4.5, spacing), balls(shape, [(30, 45, 45)], 32, spacing)]
    image = cg.Image.from_array(
        [fluorescence(stain) for stain in stains], axes="CZYX", pixel_size={"x": 1, "y": 1, "z": 3}
    )
    truth = cg.Cells(centres[:, ::-1], cell_type=np.where(inside, "epithelium", "mesenchyme"))
    assert typed_right(cg.find_cells(image, **SPLIT), truth) == 1


def test_the_commands_mask_is_the_marked_side_and_serves_as_a_sheets_mask(tmp_path):
    gland = simulate_gland(0, cells=300)
    io.write_image(tmp_path / "gland.tif", gland.image)
    (tmp_path / "sheet.csv").write_text("file,mask,nuclei\ngland.tif,a/masks/gland.tif,a/labels/gland.tif\n")
    for source, output, options in (
        ("gland.tif", "a", ["--method", "watershed", "--channels", SPLIT["channels"]]),
        ("sheet.csv", "b", []),
    ):
        paths = [str(tmp_path / source), "-o", str(tmp_path / output)]
        assert (
            main(["segment", *paths, "--compartments", SPLIT["compartments"], "--jobs", "1", *options]) == 0
        )
    assert dice(tifffile.imread(tmp_path / "a" / "masks" / "gland.tif") > 0, gland.mask) > 0.97
    first, again = (pd.read_csv(tmp_path / name / "cells.csv") for name in "ab")
    pd.testing.assert_frame_equal(again[first.columns], first)
