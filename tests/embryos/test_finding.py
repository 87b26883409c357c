import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import cellgraph as cg
from cellgraph.embryos import masks
from cellgraph.synthetic.embryos import PlacedEmbryo, egg, render_embryos
from tests.embryos.scenes import band, belly, level, mixed, picture, r, stripes

KINDS = pytest.mark.parametrize("bright_field", [False, True])


def only(pixels, **options):
    (embryo,) = cg.find_embryos(pixels, **options)
    return embryo


def ellipse(length=240, width=100, shape=(200, 300)):
    y, x = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    return (2 * x / length) ** 2 + (2 * y / width) ** 2 < 1, x / length


@KINDS
@pytest.mark.parametrize("expression", [stripes, mixed])
def test_the_profile_is_the_same_at_any_rotation_size_and_position(expression, bright_field):
    reference = only(picture(expression, bright_field=bright_field)).profile
    assert reference.shape == (700,)
    for angle, length, centre, mirrored in [
        (37, 280, (160, 150), False),
        (90, 150, (60, 200), True),
        (181, 200, (200, 60), False),
        (305, 170, (220, 190), True),
    ]:
        moved = picture(
            expression, angle, length=length, centre=centre, mirrored=mirrored, bright_field=bright_field
        )
        embryo = only(moved)
        assert r(embryo.profile, reference) > 0.98
        assert (embryo.x, embryo.y, embryo.length) == pytest.approx((*centre, length), abs=5)


@KINDS
def test_the_profile_has_a_domain_where_it_was_planted(bright_field):
    assert only(picture(band(-0.3, 0.03), 140, bright_field=bright_field)).profile[
        :500
    ].argmax() == pytest.approx(100, abs=8)
    across = only(picture(belly, 140, bright_field=bright_field)).profile[500:]
    assert across[:80].max() < 0.1 < 0.7 < across[170:190].min()


def test_each_kind_of_profile_equals_its_formula():
    inside, along = ellipse()
    green = inside * np.where(along > 0.1, 200, 10)
    pixels = np.dstack([inside * np.where(along > 0.3, 200, 100), green, 0 * green]).astype(np.uint8)
    x = np.linspace(-0.5, 0.5, 500)
    height, away = (
        np.sqrt(1 - 4 * x**2),
        (np.abs(x - 0.1) > 0.03) & (np.abs(x - 0.3) > 0.03) & (np.abs(x) < 0.45),
    )
    # The weak side lies below 10% of the brightest, and counts as nothing.
    expected = {
        "mean": 1.0 * (x > 0.1),
        "subtracted": (x > 0.1) * height / height[x > 0.11].max() - height,
        "per-nucleus": (x > 0.1) * np.where(x > 0.3, 0.5, 1) * (pixels[..., 0][inside].mean() / 100),
    }
    for kind, values in expected.items():
        found = only(pixels, profile=kind).profile[:500]
        tolerance = 0.12 if kind == "subtracted" else 0.04
        assert min(np.abs(way - values)[away].max() for way in (found, found[::-1])) < tolerance


def test_the_papers_profile_links_unrelated_sparse_patterns_and_the_default_does_not():
    pictures = [picture(band(centre, 0.012)) for centre in (-0.42, 0.42)]
    assert r(*(only(pixels, profile="subtracted").profile for pixels in pictures)) > 0.5
    assert abs(r(*(only(pixels).profile for pixels in pictures))) < 0.1


@KINDS
def test_every_whole_embryo_counts_and_the_rest_have_reasons(bright_field):
    shape = egg(band(-0.25))
    placed = [(20, 60, 200, 0), (190, 150, 200, 30), (330, 400, 70, 0), (420, 110, 190, 160)]
    placed += [(520, 330, 200, 0), (530, 401, 200, 0)]
    embryos = [PlacedEmbryo(shape, (x, y), length, angle) for x, y, length, angle in placed]
    found = cg.find_embryos(render_embryos(embryos, (480, 660), bright_field=bright_field))
    assert [embryo.reason for embryo in found] == ["touches the border", "", "too small", "", "", ""]
    assert min(r(found[1].profile, found[place].profile) for place in (3, 4, 5)) > 0.97


def test_objects_of_the_wrong_size_or_shape_are_rejected():
    disc, _ = ellipse(120, 120)
    assert (
        only(np.dstack([disc * 200, disc * 90, disc * 0]).astype(np.uint8)).reason
        == "not shaped like one embryo"
    )
    assert only(picture(mixed), max_area=0.1).reason == "too large"
    assert only(picture(mixed), min_area=0.5).reason == "too small"
    assert only(picture(mixed, centre=(133, 150))).status == "accepted"
    assert only(picture(mixed, length=420)).reason == "touches the border"


@pytest.mark.parametrize("ground", [255, 0])
def test_an_embryo_cut_out_to_the_frame_is_whole(ground):
    pixels = picture(mixed, bright_field=True)
    inside = picture(mixed)[..., 0] > 50
    inside = ndimage.binary_fill_holes(ndimage.binary_closing(inside, iterations=2))
    cut = np.where(inside[..., None], pixels, ground).astype(np.uint8)[ndimage.find_objects(inside * 1)[0]]
    embryo = only(cut)
    assert (embryo.status, embryo.modality) == ("accepted", "bright-field")
    assert r(embryo.profile, only(pixels).profile) > 0.97


@KINDS
def test_absent_and_uniform_stain_are_told_from_a_small_or_a_weak_domain(bright_field):
    def spot(along, across):
        return 1.0 * (np.hypot(along - 0.44, across) < 0.04)

    def on_background(along, across):
        return 0.3 + 0.4 * band(0.2)(along, across)

    expressions = [level(0), level(0.6), spot, on_background]
    statuses = [only(picture(expression, 20, bright_field=bright_field)).status for expression in expressions]
    assert statuses == ["unstained", "uniform", "accepted", "accepted"]


def test_a_ring_of_stain_that_follows_the_nuclei_is_uniform():
    ring = ellipse()[0] & ~ellipse(200, 60)[0]
    assert only(np.dstack([ring * 200, ring * 120, ring * 0]).astype(np.uint8)).status == "uniform"


@pytest.mark.parametrize("shape", [(120, 160, 3), (1, 900, 3), (3, 3, 3), (1, 1, 3)])
@pytest.mark.parametrize("ground", [0, 12, 220, 255])
def test_an_empty_field_has_no_embryo(shape, ground):
    noise = np.random.default_rng(0).normal(0, 3 * (0 < ground < 255), shape)
    found = cg.find_embryos(np.clip(ground + noise, 0, 255).astype(np.uint8))
    assert all(embryo.status == "rejected" for embryo in found)


def test_depth_offset_channels_and_format_do_not_matter(tmp_path):
    pixels = picture(mixed, 25)
    reference = only(pixels).profile
    red, green, _ = np.moveaxis(pixels.astype(np.uint16) * 12 + 900, -1, 0)
    named = {"axes": "CYX", "Channel": {"Name": ["DAPI", "eve"]}}
    tifffile.imwrite(tmp_path / "named.ome.tif", np.stack([red, green]), metadata=named)
    stack = np.stack([np.stack([green, green * 0, red]) // fade for fade in (3, 1)])
    tifffile.imwrite(tmp_path / "stack.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    large = PIL.Image.fromarray(pixels).resize((1920, 1800), PIL.Image.BICUBIC)
    large.save(tmp_path / "large.jpg")
    large.save(tmp_path / "large.tif")
    found = [
        only(tmp_path / "named.ome.tif"),
        only(tmp_path / "stack.tif", channels="probe=0,nuclei=2"),
        only(tmp_path / "large.jpg"),
        only(tmp_path / "large.tif"),
        only(pixels / np.float32(255)),
        only(pixels[..., ::-1]),
    ]
    assert min(r(embryo.profile, reference) for embryo in found) > 0.99
    assert found[2].length == pytest.approx(6 * 260, rel=0.02)
    with pytest.raises(cg.InputError, match="--channels probe=1,nuclei=0"):
        cg.find_embryos(tmp_path / "stack.tif")


def test_grey_images():
    pale = picture(mixed, bright_field=True)
    assert r(only(pale[..., 1]).profile, only(pale).profile) > 0.97
    with pytest.raises(cg.InputError, match="no nuclei to outline"):
        cg.find_embryos(picture(mixed)[..., 1])


def test_small_embryos_in_a_large_image_keep_their_stripes():
    small = picture(stripes, 30, length=200)
    small[small < 16] = 0
    large = np.pad(small, ((700, 600), (300, 1400), (0, 0)))
    assert r(only(large).profile, only(small).profile) > 0.98


@settings(deadline=None, max_examples=60, derandomize=True)
@given(st.integers(1, 30), st.integers(1, 30), st.floats(0.1, 0.9), st.integers(0, 999))
def test_labels_and_dilation_equal_scipys(height, width, share, seed):
    mask = np.random.default_rng(seed).random((height, width)) < share
    labels, count = masks.numbered(mask, False)
    assert count == ndimage.label(mask)[1]
    np.testing.assert_array_equal(labels, ndimage.label(mask)[0])
    np.testing.assert_array_equal(masks.numbered(mask, True)[0] == 0, ndimage.binary_fill_holes(~mask))
    np.testing.assert_array_equal(masks.grown(mask, 2), ndimage.binary_dilation(mask, np.ones((5, 5))))
