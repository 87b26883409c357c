"""Streaming, with the size from which an image counts as a slide lowered to suit a quick test."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import cellgraph as cg
from cellgraph import imaging
from cellgraph.imaging import fields, tiling
from cellgraph.settings.segmentation import SegmentSettings
from tests.imaging.phantoms import balls, fluorescence, matched_share, places, scattered, stained

WATERSHED = SegmentSettings(method="watershed")


@pytest.mark.parametrize("method", ["watershed", "hessian", "grid"])
def test_tiles_of_very_different_content_give_the_cells_of_the_whole(method):
    shape, shares = (500, 600), []
    centres = scattered(shape, 19)
    labels = balls(shape, centres[(centres[:, 0] < 220) | (centres[:, 1] < 300)], 6)
    image = cg.Image.from_array(fluorescence(labels) * np.linspace(1, 0.4, shape[1]))
    settings = SegmentSettings(method=method)
    whole = imaging.segment_image(image, settings)
    tiled = imaging.segment_image(image, settings, tile_pixels=260**2, advance=shares.append)
    assert len(shares) >= 6
    assert sum(shares) == pytest.approx(1)
    assert len(whole.cells) > 300
    assert (tiled.labels == whole.labels).all()
    assert np.allclose(tiled.cells.to_frame(), whole.cells.to_frame())


@pytest.fixture
def small_slides(monkeypatch):
    monkeypatch.setitem(fields.LARGE, 2, 500**2)
    monkeypatch.setitem(fields.ONE_FIELD, 2, 200**2)
    monkeypatch.setitem(fields.FIELD_SHAPE, 2, (192, 192))
    monkeypatch.setitem(tiling.TILE_PIXELS, 2, 300**2)


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    """A pyramid at 0.25 µm per pixel whose right half is glass, and its nuclei in µm."""
    shape, path = (768, 2048), tmp_path_factory.mktemp("slide") / "slide.tif"
    centres = scattered((768, 1000), 52)
    pixels = stained(balls(shape, centres, 15), np.arange(shape[1]) < 1024)
    layout = {"tile": (256, 256), "photometric": "rgb", "compression": "jpeg"}
    with tifffile.TiffWriter(path) as file:
        file.write(pixels, subifds=2, resolution=(4e4, 4e4), resolutionunit="CENTIMETER", **layout)
        for factor in (2, 8):
            file.write(imaging.shrink(pixels, (factor, factor, 1)).astype(np.uint8), subfiletype=1, **layout)
    return cg.read_images(path)[0], centres * 0.25


@pytest.mark.usefixtures("small_slides")
def test_a_slide_is_read_in_parts_at_the_level_that_suits_its_nuclei_and_not_on_glass(slide):
    image, centres = slide
    reads = []

    def reader(region, level, channels):
        reads.append((level, *region))
        return image.reader(region, level, channels)

    tissue = imaging.segment_image(replace(image, reader=reader), WATERSHED)
    assert matched_share(places(tissue), centres, 0.25) == 1
    assert tissue.labels is None
    assert tissue.masks["all"].mean() == pytest.approx(0.5, abs=0.02)
    assert {level for level, _, _ in reads} == {1, 2}
    tiles = [x for level, y, x in reads if level == 1 and y.stop - y.start != fields.FIELD_SHAPE[2][0]]
    assert 450 < max(x.stop for x in tiles) < 800


@pytest.mark.usefixtures("small_slides")
def test_a_slides_labels_are_written_at_full_size_on_request(slide, tmp_path):
    tissue = imaging.segment_image(slide[0], WATERSHED, keep_labels=True)
    imaging.write_labels(tmp_path / "labels.tif", tissue)
    labels = tifffile.imread(tmp_path / "labels.tif")
    centres = ndimage.center_of_mass(labels > 0, labels, range(1, len(tissue.cells) + 1))
    assert labels.shape == slide[0].shape
    assert np.allclose(np.multiply(centres, 0.25), places(tissue))


@pytest.mark.usefixtures("small_slides")
def test_a_preview_foretells_the_count(slide):
    preview = imaging.preview_image(slide[0], WATERSHED)
    assert preview.cells == pytest.approx(len(slide[1]), rel=0.1)
    assert preview.fields[0].labels.max() == len(preview.fields[0].cells) > 0


@pytest.mark.usefixtures("small_slides")
@pytest.mark.parametrize("detection", [True, False])
def test_an_area_out_of_focus_is_left_out_and_named(detection, caplog):
    shape = (520, 900)
    centres = scattered(shape, 26)
    pixels = stained(balls(shape, centres, 7))
    pixels[:, 500:] = ndimage.gaussian_filter(pixels, (4, 4, 0))[:, 500:]
    x = cg.find_cells(pixels, method="watershed", nucleus_diameter=14, keep_glass=not detection).cells.points[
        :, 0
    ]
    assert (x < 480).sum() == pytest.approx((centres[:, 1] < 480).sum(), abs=2)
    assert (x > 620).any() != detection
    assert ("out of focus" in caplog.text) == detection
