"""Users' own label images, masks and annotations, and bare glass."""

import json

import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image

import cellgraph as cg
from cellgraph import InputError, imaging
from cellgraph.settings.segmentation import SegmentSettings
from tests.imaging.phantoms import balls, matched_share, places, scattered, stained

# Five nuclei in a row, at x = 10, 30, 50, 70 and 90.
LABELS = balls((40, 100), [(20, x) for x in range(10, 100, 20)], 4)
COLUMNS = np.indices(LABELS.shape)[1]


def found(**options):
    tissue = cg.find_cells(LABELS * 10.0, **{"nuclei": LABELS} | options)
    types = tissue.cells.cell_type
    return dict(zip(tissue.cells.points[:, 0], [None] * 5 if types is None else types, strict=False))


def annotations(folder, **spans):
    features = [
        {
            "type": "Feature",
            "geometry": shapely.geometry.mapping(shapely.box(left, 0, right, 40)),
            "properties": {"objectType": "annotation", "classification": {"name": name}},
        }
        for name, (left, right) in spans.items()
    ]
    (folder / "drawn.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return folder / "drawn.geojson"


@pytest.mark.parametrize("ids", [(1, 2, 3, 4, 5), (9, 2, 70, 4, 300), (7, 2**31 + 5, 70_000, 1, 3)])
def test_given_labels_keep_their_numbers_and_are_measured_on_the_image(ids):
    labels = np.array([0, *ids], np.uint32)[LABELS]
    table = cg.find_cells(LABELS * 10.0, nuclei=labels, pixel_size=0.5).cells.to_frame()
    assert table["object_id"].tolist() == list(ids)
    assert table["x"].tolist() == [5, 15, 25, 35, 45]
    assert table["mean_0"].tolist() == [10, 20, 30, 40, 50]
    assert table["area"].tolist() == [(LABELS == 1).sum() / 4] * 5


def test_each_piece_of_a_black_and_white_picture_is_a_nucleus(tmp_path):
    Image.fromarray(LABELS > 0).save(tmp_path / "nuclei.png")
    assert list(found(nuclei=tmp_path / "nuclei.png")) == [10, 30, 50, 70, 90]


def test_a_plane_of_a_stack_takes_that_plane_of_its_labels(tmp_path):
    for name in ("stack", "nuclei"):
        planes = np.array([LABELS, LABELS * (LABELS < 3), LABELS], np.uint16)
        tifffile.imwrite(tmp_path / f"{name}.tif", planes, imagej=True, metadata={"axes": "ZYX"})
    (tmp_path / "sheet.csv").write_text("file,nuclei\nstack.tif,nuclei.tif\n")
    assert cg.segment(tmp_path / "sheet.csv", tmp_path / "out", plane="middle", jobs=1).counts == {"stack": 2}


def test_no_label_wraps_round_in_tiles_or_in_the_file(tmp_path):
    labels = np.arange(1, 300 * 250 + 1).reshape(300, 250).repeat(2, axis=0).repeat(4, axis=1)
    image = cg.Image.from_array(np.zeros(labels.shape, np.uint8))
    tissue = imaging.segment_image(image, SegmentSettings(), nuclei=labels, tile_pixels=500**2)
    imaging.write_labels(tmp_path / "labels.tif", tissue)
    assert len(tissue.cells) == 75_000
    assert (tifffile.imread(tmp_path / "labels.tif") == labels).all()


def test_a_region_keeps_its_cells_or_leaves_them_out():
    assert list(found(region=COLUMNS < 40)) == [10, 30]
    assert list(found(region=(COLUMNS < 40)[::4, ::4])) == [10, 30]
    assert list(found(region=COLUMNS < 40, leave_out="region")) == [50, 70, 90]


def test_cells_that_are_left_out_leave_the_labels_and_the_area():
    tissue = cg.find_cells(LABELS, nuclei=LABELS, region=COLUMNS >= 60)
    assert (tissue.labels == np.maximum(LABELS - 3, 0)).all()
    assert (tissue.masks["all"] == (COLUMNS >= 60)).all()


def test_a_masks_values_are_compartments():
    inner, outer = "duct", "stroma"
    assert list(found(mask=255 * (COLUMNS < 40), compartments="duct,stroma").values()) == [
        *[inner] * 2,
        *[outer] * 3,
    ]
    values = np.select([COLUMNS < 20, COLUMNS > 60], [3, 1])
    assert list(found(mask=values, compartments="a,b,c").values()) == ["c", "unknown", "unknown", "a", "a"]


def test_a_mask_saved_as_jpeg_is_still_one_area(tmp_path):
    Image.fromarray(np.uint8(255 * (COLUMNS < 43))).save(tmp_path / "mask.jpg")
    assert list(found(mask=tmp_path / "mask.jpg").values()) == ["inside"] * 2 + ["outside"] * 3


def test_classes_of_annotations_are_compartments_and_the_inner_one_wins(tmp_path):
    drawn = annotations(tmp_path, Stroma=(0, 80), Tumour=(20, 40), Ignore=(60, 80))
    assert found(mask=drawn) == {10: "Stroma", 30: "Tumour", 50: "Stroma", 90: "unknown"}
    assert found(region=drawn, compartments="tumour,stroma") == {10: "stroma", 30: "tumour", 50: "stroma"}
    assert found(region=drawn, leave_out="tumour") == {10: None, 50: None}
    masks = cg.find_cells(LABELS, nuclei=LABELS, mask=drawn).masks
    assert [masks[name].sum() for name in ("Tumour", "Stroma")] == [20 * 40, 40 * 40]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nuclei": LABELS[1:]}, "39 × 100.*same size"),
        ({"nuclei": LABELS / 2}, "whole numbers"),
        ({"mask": LABELS.T}, "needs one channel and the shape"),
        ({"mask": COLUMNS}, "no mask"),
        ({"mask": "absent.png"}, "absent.png does not exist"),
        ({"region": 0 * LABELS}, "is empty"),
        ({"compartments": "a,b"}, "needs --channels marker"),
        ({"compartments": "a,b", "region": COLUMNS < 40}, "needs --channels marker"),
    ],
)
def test_a_source_that_does_not_fit_is_named(options, message):
    with pytest.raises(InputError, match=message):
        found(**options)


def test_annotations_that_do_not_fit_are_named(tmp_path):
    drawn = annotations(tmp_path, Tumour=(0, 50), Necrosis=(20, 40))
    with pytest.raises(InputError, match="Its classes: Necrosis, Tumour"):
        found(region=drawn, compartments="stroma")
    with pytest.raises(InputError, match=r"'Tumor'.*'Tumour'"):
        found(region=drawn, leave_out="Tumor")
    with pytest.raises(InputError, match=r"drawn\.geojson has no area within"):
        found(region=annotations(tmp_path, Tumour=(500, 600)))


def test_a_class_that_one_sample_lacks_is_no_error(tmp_path):
    assert list(found(region=annotations(tmp_path, Tumour=(0, 40)), leave_out="Necrosis")) == [10, 30]


def test_bare_glass_is_not_tissue():
    shape = (260, 400)
    section = balls(shape, [(130, 140)], 110) > 0
    centres = scattered(shape, 24)
    centres = centres[np.linalg.norm(centres - (130, 140), axis=1) < 100]
    tissue = cg.find_cells(stained(balls(shape, centres, 6), section), method="watershed")
    assert matched_share(places(tissue), centres, 1.5) == 1
    assert (tissue.masks["all"] != section).sum() < 0.08 * section.sum()
