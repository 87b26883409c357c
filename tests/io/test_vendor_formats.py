import json

import numpy as np
import pytest
import tifffile

import cellgraph as cg
from cellgraph import InputError

# Each file's number of samples: its scenes and time points, with tiles counted as one.
SAMPLES = {
    "181003_multi_pos_time_course_1_MMStack.ome.tif": 10,
    "cluster.nd2": 3,
    "cmu-1-small-region.svs": 1,
    "imagej_tzcyx.tif": 2,
    "imagej_zcyx.tif": 1,
    "mitotic_plate.ome.zarr": 1,
    "mitotic_plate.tif": 1,
    "mosaic_2tiles.czi": 1,
    "rgb.czi": 1,
    "tczyx.czi": 3,
    "tilescan.lif": 2,
    "wavelength_sweep.lif": 4,
    "zeiss.lsm": 1,
}


@pytest.mark.parametrize("name", SAMPLES)
def test_axes_shape_and_scale_are_as_published(data, name):
    expected = json.loads((data / "formats" / "expected.json").read_text())[name]
    facts = cg.info(data / "formats" / name)
    assert [facts[key] for key in ("axes", "shape", "dtype")] == [
        expected[key] for key in ("axes", "shape", "dtype")
    ]
    assert facts["pixel_size"] == pytest.approx(expected["um_per_px"], rel=1e-6)
    assert facts["samples"] == SAMPLES[name]


def whole_array(path):
    """The first scene as the format's own library gives it."""
    if path.suffix == ".nd2":
        return pytest.importorskip("nd2").imread(path)
    if path.suffix == ".lif":
        return pytest.importorskip("liffile").imread(path)
    if path.suffix == ".czi":
        return pytest.importorskip("czifile").imread(path, scene=0)
    return tifffile.imread(path.with_name("mitotic_plate.tif") if path.suffix == ".zarr" else path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SAMPLES)
def test_pixels_are_those_of_the_formats_own_library(data, name):
    path = data / "formats" / name
    expected, axes = whole_array(path), cg.info(path)["axes"][-whole_array(path).ndim :]
    images = cg.read_images(path)
    image = images[-1] if "T" in axes else images[0]
    image = image.tiles[-1] if axes.strip("TCEZYXS") else image
    expected = expected[tuple(-1 if axis in "TRM" else slice(None) for axis in axes)]
    kept = [axis for axis in axes if axis not in "TRM"]
    expected = expected.transpose([kept.index(axis) for axis in "CESZYX" if axis in kept])
    assert np.array_equal(image.read().squeeze(), expected)


def test_openslide_gives_the_same_regions_and_scale(data, tmp_path):
    pytest.importorskip("openslide")
    # OpenSlide goes by content, so an ending that only it reads sends an SVS file there.
    svs = data / "formats" / "cmu-1-small-region.svs"
    (tmp_path / "a.svslide").write_bytes(svs.read_bytes())
    ours, theirs = cg.read_images(svs)[0], cg.read_images(tmp_path / "a.svslide")[0]
    region = slice(900, 1300), slice(1000, 1250)
    assert (theirs.shape, theirs.pixel_size) == (ours.shape, ours.pixel_size)
    assert np.abs(theirs.read(region).astype(int) - ours.read(region)).mean() < 1


def test_a_bgr_czi_is_red_first(data):
    czifile = pytest.importorskip("czifile")
    with czifile.CziFile(str(data / "formats" / "rgb.czi")) as file:
        stored = np.frombuffer(file.subblock_directory[0].read_segment_data(file).data(raw=True), np.uint8)
    blue_first = stored.reshape(624, 924, 3).transpose(2, 0, 1)
    assert (cg.read_images(data / "formats" / "rgb.czi")[0].read() == blue_first[::-1]).all()


@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith(".zarr")])
def test_a_truncated_file_is_named(data, tmp_path, name, share):
    content = (data / "formats" / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=f"{name} cannot be read: it is truncated"):
        cg.info(tmp_path / name)
