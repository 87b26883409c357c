"""The shipped weights, on simulated tissue with known nuclei and on real images that they were not trained on."""

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
import skimage
from scipy import ndimage
from scipy.spatial import KDTree

import cellgraph as cg
from benchmarks.nuclei_scores import f1
from benchmarks.segmentation import annotated
from cellgraph.imaging.learned import detect_nuclei, network
from cellgraph.synthetic.glands import NUCLEUS_DIAMETER, simulate_gland

RANDOM = np.random.default_rng(0)


def resized(pixels, zoom):
    picture = PIL.Image.fromarray(pixels)
    size = round(picture.width * zoom), round(picture.height * zoom)
    return np.asarray(picture.resize(size, PIL.Image.Resampling.LANCZOS))


def count(pixels):
    return len(cg.find_cells(pixels).cells)


@pytest.fixture(scope="module")
def gland():
    gland = simulate_gland(3, cells=200)
    return (
        gland.image.read()[0],
        gland.cells.points / gland.image.spacing[0],
        NUCLEUS_DIAMETER / gland.image.spacing[0],
    )


@pytest.mark.parametrize("diameter", [6, 12, 30, 80])
def test_nuclei_of_any_size_are_found_with_no_diameter_given(gland, diameter):
    pixels, truth, own = gland
    zoom = diameter / own
    found = (cg.find_cells(resized(pixels, zoom)).cells.points + 0.5) / zoom - 0.5
    distances, nearest = KDTree(truth).query(found)
    assert f1((len(set(nearest[distances < own / 2])), len(found), len(truth))) > 0.93


def test_the_bit_depth_changes_nothing(gland):
    pixels = gland[0]
    for other in (
        pixels.astype(np.uint16) * 16,
        pixels.astype(np.uint16) * 3 + 2000,
        pixels / np.float32(255),
    ):
        assert count(other) == pytest.approx(count(pixels), abs=1)


def glass(ink=None, width=40):
    picture = PIL.Image.new("RGB", (600, 500), (242, 240, 244))
    if ink:
        PIL.ImageDraw.Draw(picture).line([(20, 60), (300, 380), (590, 200)], ink, width, "curve")
    pixels = ndimage.gaussian_filter(np.asarray(picture, float), (1.5, 1.5, 0))
    return (pixels + RANDOM.normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8)


EMPTY = {
    "glass": glass(),
    "blue pen": glass((30, 50, 160)),
    "green pen": glass((20, 120, 70), 90),
    "thin black pen": glass((25, 25, 30), 12),
    "read noise": RANDOM.normal(500, 20, (400, 400)).astype(np.uint16),
    "photons": RANDOM.poisson(0.3, (400, 400)).astype(np.uint8),
    "colour noise": RANDOM.integers(0, 256, (400, 400, 3), np.uint8),
    "black": np.zeros((100, 100), np.uint8),
}


@pytest.mark.parametrize("name", EMPTY)
@pytest.mark.parametrize("diameter", [None, 14])
def test_glass_noise_and_pen_give_no_cells(name, diameter):
    assert len(cg.find_cells(EMPTY[name], nucleus_diameter=diameter).cells) == 0


def test_tiles_of_the_network_leave_no_seam(gland, monkeypatch):
    pixels = np.tile(gland[0], (2, 2))
    whole = detect_nuclei(pixels, diameter=12, brightfield=False).labels
    monkeypatch.setattr(network, "TILE", 128)
    tiled = detect_nuclei(pixels, diameter=12, brightfield=False).labels
    assert tiled.max() == whole.max() > 600
    assert (tiled != whole).mean() < 1e-4


def test_brown_and_blue_nuclei_are_both_found(gland):
    dye, truth, _ = gland
    rows, columns = np.indices(dye.shape)
    brown = KDTree(truth).query(np.dstack([columns, rows]))[1] % 2 == 1
    density = dye[..., None] / 100 * np.where(brown[..., None], [0.4, 0.85, 1.15], [0.5, 0.45, 0.2])
    found = cg.find_cells((245 * np.exp(-density)).astype(np.uint8)).cells.points
    hit = KDTree(found).query(truth)[0] < 4
    assert min(hit[::2].mean(), hit[1::2].mean()) > 0.9


def test_a_real_scene_at_half_the_resolution_has_the_same_count():
    pixels = skimage.data.immunohistochemistry()
    assert count(resized(pixels, 0.5)) == pytest.approx(count(pixels), rel=0.05)


@pytest.mark.parametrize(
    ("name", "lowest"), [("dsb2018", 0.85), ("bsst265", 0.88), ("tnbc", 0.8), ("brca-m2c", 0.78)]
)
def test_real_nuclei_are_found(data, name, lowest):
    counts = 0
    for image in list(annotated(data / "nuclei" / name, "validation"))[:6]:
        tissue = image.ours()()
        counts += image.counts(tissue.labels, tissue.cells.points[:, ::-1])[0]
    assert f1(counts) > lowest


def test_the_weights_are_small():
    assert network.NUCLEUS_WEIGHTS.stat().st_size + network.SIZE_WEIGHTS.stat().st_size < 3e6
