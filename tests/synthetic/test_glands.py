import numpy as np
import pytest
from scipy import ndimage

from cellgraph.synthetic import cut_tiles, simulate_gland


@pytest.fixture(scope="module")
def gland():
    return simulate_gland(0)


def at(picture, gland, points):
    x, y = np.rint(points / gland.image.spacing[1]).astype(int).T
    return picture[y, x]


def test_a_seed_gives_one_gland():
    first, again, other = (simulate_gland(seed, cells=150).image.read() for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_truth_describes_the_image(gland):
    nuclei, marker = gland.image.read()
    epithelial = np.asarray(gland.cells.cell_type == "epithelium")
    assert 750 < len(gland.cells) < 1250
    assert np.array_equal(at(gland.mask, gland, gland.cells.points), epithelial)
    assert at(nuclei, gland, gland.cells.points).min() > 3 * np.median(nuclei)
    assert ndimage.label(gland.mask)[1] == 1
    assert marker[gland.mask].mean() > 4 * marker[~gland.mask].mean()


def test_epithelial_nuclei_lie_in_dark_holes(gland):
    marker = gland.image.read()[1]
    centres = gland.cells.points[gland.cells.cell_type == "epithelium"]
    assert at(marker, gland, centres).mean() < 0.5 * marker[gland.mask].mean()


def test_each_cleft_ends_in_a_narrow_gap_in_the_epithelium(gland):
    surrounded = ndimage.uniform_filter(gland.mask.astype(float), 41)
    assert len(gland.clefts) >= 3
    assert not at(gland.mask, gland, gland.clefts).any()
    assert at(surrounded, gland, gland.clefts).min() > 0.6


def test_treatment_loosens_the_epithelium_but_the_groups_overlap():
    def density(seed, treated):
        gland = simulate_gland(seed, treated=treated, cells=300, pixel_size=2)
        return (gland.cells.cell_type == "epithelium").sum() / gland.mask.sum()

    control, treated = ([density(seed, treated) for seed in range(16)] for treated in (False, True))
    assert 0.7 < np.greater.outer(control, treated).mean() < 1


def test_tiles_are_where_they_say(gland):
    whole = gland.image.read()
    tiles = cut_tiles(whole, 2, 3, jitter=5, skew=2, noise=0, vignetting=0)
    height, width = tiles[0].pixels.shape[1:]
    assert len({tile.x for tile in tiles}) > 3
    for tile in tiles:
        assert np.array_equal(tile.pixels, whole[:, tile.y : tile.y + height, tile.x : tile.x + width])
