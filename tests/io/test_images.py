import pickle
import struct
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image as Picture

import cellgraph as cg
from cellgraph import Image, InputError, io
from cellgraph.io.images import writing


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)


def only(path, **options):
    (image,) = cg.read_images(path, **options)
    return image


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"byteorder": ">"},
        {"compression": "lzw", "rowsperstrip": 7},
        {"compression": "zlib", "tile": (16, 32)},
    ],
)
@pytest.mark.parametrize("axes", ["ZCYX", "CZYX", "ZYXS"])
def test_any_region_of_a_tiff_is_that_slice_of_its_array(tmp_path, layout, axes):
    pixels = noise(3, 5, 50, 70, dtype=np.uint16)
    stored = pixels.transpose(["CZYX".index(axis) for axis in axes.replace("S", "C")])
    colour = "rgb" if "S" in axes else "minisblack"
    tifffile.imwrite(tmp_path / "a.ome.tif", stored, photometric=colour, metadata={"axes": axes}, **layout)
    image = pickle.loads(pickle.dumps(only(tmp_path / "a.ome.tif")))
    assert image.rgb == ("S" in axes)
    assert (image.read() == pixels).all()
    assert (image.read(np.s_[1:4, 10:45, 33:69], channels=[2, 0]) == pixels[[2, 0], 1:4, 10:45, 33:69]).all()


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"resolution": ((100_000, 3),) * 2, "resolutionunit": "CENTIMETER"}, 0.3),
        ({"resolution": (50_800, 50_800), "resolutionunit": "INCH"}, 0.5),
        ({"resolution": (72, 72), "resolutionunit": "INCH"}, None),
        ({"resolution": (300, 300), "resolutionunit": "INCH"}, None),
        ({"resolution": (4, 4), "resolutionunit": "NONE"}, None),
        ({"resolution": (4, 4), "imagej": True, "metadata": {"unit": "micron"}}, 0.25),
        ({"resolution": (96, 96), "imagej": True, "metadata": {"unit": "inch"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm"}}, 0.25),
    ],
)
def test_the_true_scale_and_never_a_screen_default(tmp_path, options, size):
    tifffile.imwrite(tmp_path / "a.tif", noise(20, 30), **options)
    assert only(tmp_path / "a.tif").pixel_size == (size and pytest.approx({"x": size, "y": size}))
    assert only(tmp_path / "a.tif", pixel_size=2).pixel_size == {"x": 2, "y": 2}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("planes", [3, 4, 7])
def test_a_stack_that_does_not_name_its_axes_asks_for_them(tmp_path, planes):
    pixels = noise(planes, 20, 30)
    tifffile.imwrite(tmp_path / "a.tif", pixels)
    with pytest.raises(InputError, match=r"a\.tif.*--axes"):
        only(tmp_path / "a.tif")
    assert (only(tmp_path / "a.tif", axes="ZYX").read() == pixels[np.newaxis]).all()
    assert (only(tmp_path / "a.tif", axes="CYX").read() == pixels).all()
    assert (io.read_labels(tmp_path / "a.tif").read()[0] == pixels).all()


def test_time_points_are_samples_and_a_plane_makes_them_flat(tmp_path):
    pixels = noise(2, 5, 20, 30)
    metadata = {"axes": "TZYX", "unit": "um", "spacing": 2}
    tifffile.imwrite(tmp_path / "a.tif", pixels, imagej=True, resolution=(5, 5), metadata=metadata)
    images = cg.read_images(tmp_path / "a.tif")
    assert [(image.name, image.spacing) for image in images] == [(f"a_t{t}", (2, 0.2, 0.2)) for t in (0, 1)]
    for plane, expected in {"middle": pixels[1, 2], "max": pixels[1].max(axis=0), "4": pixels[1, 4]}.items():
        assert (cg.read_images(tmp_path / "a.tif", plane=plane)[1].read()[0] == expected).all()
    with pytest.raises(InputError, match="planes 0 to 4"):
        cg.read_images(tmp_path / "a.tif", plane=5)


@pytest.mark.parametrize(("step", "tiles"), [(25, [2]), (500, [0, 0]), (0, [0, 0])])
def test_only_overlapping_positions_are_the_tiles_of_one_sample(tmp_path, step, tiles):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        for x in (0, step):
            place = {"PositionX": [x], "PositionY": [0]}
            tiff.write(noise(20, 30), metadata={"PhysicalSizeX": 1, "PhysicalSizeY": 1, "Plane": place})
    assert [len(image.tiles) for image in cg.read_images(tmp_path / "a.ome.tif")] == tiles


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("samples", [1, 3, 4])
def test_a_png_keeps_its_depth_and_loses_its_alpha(tmp_path, dtype, samples):
    pixels = noise(10, 200, samples, dtype=dtype)
    imagecodecs.imwrite(tmp_path / "a.png", pixels)
    assert (only(tmp_path / "a.png").read() == pixels.transpose(2, 0, 1)[:3]).all()


def test_labels_saved_with_a_palette_keep_their_numbers(tmp_path):
    picture = Picture.fromarray(noise(20, 30))
    picture.putpalette(noise(768).tolist())
    picture.save(tmp_path / "a.png")
    assert (io.read_labels(tmp_path / "a.png").read()[0] == noise(20, 30)).all()


def test_what_we_write_tifffile_reads_with_its_scale_and_pyramid(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "LARGEST_WITHOUT_PYRAMID", 2048)
    pixels = np.kron(noise(2, 10, 600, dtype=np.uint16), np.ones((4, 4), np.uint16))
    io.write_image(
        tmp_path / "a.ome.tif", Image.from_array(pixels, axes="CYX", pixel_size=0.3, channels=["<&>", "µ"])
    )
    assert (tifffile.imread(tmp_path / "a.ome.tif") == pixels).all()
    image = only(tmp_path / "a.ome.tif")
    assert (image.channels, image.pixel_size) == (("<&>", "µ"), {"x": 0.3, "y": 0.3})
    assert (image.read(level=1) == pixels[:, ::4, ::4]).all()


def test_labels_past_65535_do_not_wrap(tmp_path):
    labels = np.arange(300 * 300).reshape(300, 300)
    io.write_image(tmp_path / "a.tif", labels, labels=True)
    assert (io.read_labels(tmp_path / "a.tif").read()[0] == labels).all()


def test_a_pyramid_whose_factor_changes_keeps_all_its_levels(tmp_path):
    pixels = noise(256, 512)
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for factor in (1, 2, 16):
            file.write(pixels[::factor, ::factor], tile=(16, 16), subfiletype=int(factor > 1), metadata=None)
    assert (only(tmp_path / "a.tif").read(level=2)[0] == pixels[::16, ::16]).all()


def test_a_changed_file_is_not_served_stale(tmp_path):
    for value in (1, 2):
        io.write_image(tmp_path / "a.tif", np.full((20, 30), value, np.uint8))
        assert only(tmp_path / "a.tif").read().max() == value


@pytest.mark.parametrize("side", [60_000, 2**31 - 1])
@pytest.mark.parametrize("kind", ["png", "plain", "strips", "tiles"])
def test_a_header_that_claims_an_absurd_size_is_refused(tmp_path, kind, side):
    path = tmp_path / ("a.png" if kind == "png" else "a.tif")
    if kind == "png":
        content = imagecodecs.png_encode(noise(32, 32))
        header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
        path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    else:
        layout = {"plain": {}, "strips": {"compression": "zlib"}, "tiles": {"tile": (16, 16)}}[kind]
        tifffile.imwrite(path, noise(32, 32), metadata=None, **layout)
        with tifffile.TiffFile(path, mode="r+") as tiff:
            for tag in {"ImageWidth", "ImageLength", "RowsPerStrip"} & {
                tag.name for tag in tiff.pages[0].tags
            }:
                tiff.pages[0].tags[tag].overwrite(side, dtype=4)
    with pytest.raises(InputError, match=rf"{path.name}.*claims"):
        cg.read_images(path)


@pytest.mark.parametrize("ending", [".png", ".jpg", ".tif", ".czi", ".nd2", ".lif", ".svs", ".mrxs"])
def test_another_file_under_an_images_name_is_named(tmp_path, ending):
    (tmp_path / f"a{ending}").write_text("<html>404 Not Found</html>" * 20)
    with pytest.raises(InputError, match=rf"a\{ending} cannot be read"):
        cg.read_images(tmp_path / f"a{ending}")


def test_a_missing_extra_gives_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "liffile", None)
    (tmp_path / "a.lif").write_text("x")
    with pytest.raises(InputError, match=r'pip install ".\[lif\]"'):
        cg.read_images(tmp_path / "a.lif")
