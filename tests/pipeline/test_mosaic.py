import numpy as np
import pandas as pd
import pytest
import tifffile

import cellgraph as cg
from cellgraph.cli import main
from cellgraph.io import read_sheet, write_image
from cellgraph.pipeline.mosaic import is_tiled, mosaic_of_image, mosaic_of_rows
from cellgraph.settings.stitching import StitchSettings
from cellgraph.synthetic import cut_tiles, simulate_gland


@pytest.fixture(scope="module")
def gland():
    return simulate_gland(3, cells=400).image


@pytest.fixture
def tiles(gland):
    return cut_tiles(gland.read(), 2, 3, overlap=0.25, noise=0, vignetting=0)


@pytest.fixture
def layout(tmp_path, gland, tiles):
    rows = []
    for tile in tiles:
        rows.append((f"tiles/r{tile.row}c{tile.col}.ome.tif", tile.row, tile.col))
        write_image(tmp_path / rows[-1][0], tile.pixels, like=gland)
    pd.DataFrame(rows, columns=["file", "row", "col"]).to_csv(tmp_path / "layout.csv", index=False)
    return tmp_path / "layout.csv"


def true_positions(tiles):
    corners = np.array([(tile.x, tile.y) for tile in tiles])
    return (corners - corners.min(axis=0)).tolist()


def xy(positions):
    return positions[["x", "y"]].to_numpy().tolist()


def test_the_command_writes_the_mosaic_and_its_positions(layout, tiles, tmp_path):
    assert main(["stitch", str(layout), "-o", str(tmp_path / "out" / "M.ome.tif")]) == 0
    positions = pd.read_csv(tmp_path / "out" / "M.positions.csv")
    assert positions["file"].tolist() == pd.read_csv(layout)["file"].tolist()
    assert xy(positions) == true_positions(tiles)
    pixels = tifffile.imread(tmp_path / "out" / "M.ome.tif")
    for tile, (x, y) in zip(tiles, xy(positions), strict=True):
        assert np.array_equal(
            pixels[:, y : y + tile.pixels.shape[1], x : x + tile.pixels.shape[2]], tile.pixels
        )
    (image,) = cg.read_images(tmp_path / "out" / "M.ome.tif")
    assert (image.channels, image.pixel_size["x"]) == (("nuclei", "marker"), pytest.approx(0.7))


def test_a_positions_file_serves_as_a_layout(layout, tiles, tmp_path):
    cg.stitch(layout, tmp_path / "M.ome.tif")
    assert xy(cg.stitch(tmp_path / "M.positions.csv").positions) == true_positions(tiles)
    with pytest.raises(cg.InputError, match="would replace the input"):
        cg.stitch(tmp_path / "M.positions.csv", tmp_path / "M.ome.tif")


def test_a_layout_saved_by_a_european_excel(layout, tiles):
    files = pd.read_csv(layout)["file"]
    lines = [f"{file};{0.7 * (t.x + 3):.2f};{-0.7 * t.y:.2f}" for file, t in zip(files, tiles, strict=True)]
    lines = [
        line[: len(file)] + line[len(file) :].replace(".", ",")
        for line, file in zip(lines, files, strict=True)
    ]
    layout.write_text("\n".join(["File;Stage X;Stage Y", *lines]), encoding="utf-8-sig")
    assert xy(cg.stitch(layout).positions) == true_positions(tiles)


@pytest.mark.parametrize(
    "path", [[0, 1, 2, 3, 4, 5], [0, 1, 2, 5, 4, 3], [0, 3, 1, 4, 2, 5], [0, 3, 4, 1, 2, 5]]
)
def test_the_stages_path_over_a_folder_is_found(tmp_path, gland, tiles, path):
    for number, index in enumerate(path, start=7):
        write_image(tmp_path / f"tile{number}.tif", tiles[index].pixels, like=gland)
    assert xy(cg.stitch(tmp_path, grid="2x3").positions) == true_positions([tiles[index] for index in path])


def test_one_file_of_tiles_with_stage_positions(tmp_path, tiles):
    with tifffile.TiffWriter(tmp_path / "scan.ome.tif") as tiff:
        for tile in tiles:
            plane = {"PositionX": [0.7 * (tile.x // 5 * 5)] * 2, "PositionY": [0.7 * (tile.y // 5 * 5)] * 2}
            plane |= {"PositionXUnit": ["µm"] * 2, "PositionYUnit": ["µm"] * 2}
            tiff.write(
                tile.pixels,
                metadata={"axes": "CYX", "PhysicalSizeX": 0.7, "PhysicalSizeY": 0.7, "Plane": plane},
            )
    assert xy(cg.stitch(tmp_path / "scan.ome.tif").positions) == true_positions(tiles)
    (image,) = cg.read_images(tmp_path / "scan.ome.tif")
    assert xy(mosaic_of_image(image, StitchSettings()).positions) == true_positions(tiles)


@pytest.mark.parametrize(
    "harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:9000])]
)
def test_a_missing_or_damaged_tile_is_named_and_the_rest_stitched(layout, tiles, tmp_path, capsys, harm):
    harm(tmp_path / "tiles" / "r0c2.ome.tif")
    assert main(["stitch", str(layout), "-o", str(tmp_path / "M.tif")]) == 1
    assert "r0c2.ome.tif" in capsys.readouterr().err
    assert xy(pd.read_csv(tmp_path / "M.positions.csv")) == true_positions(tiles[:2] + tiles[3:])


def test_a_sheets_rows_become_one_image(layout, tiles):
    rows = read_sheet(layout).assign(pixel_size="0,5")
    assert is_tiled(rows)
    assert not is_tiled(rows.assign(col=None))
    mosaic = mosaic_of_rows(rows, StitchSettings(), name="gland")
    assert (mosaic.image.name, mosaic.image.spacing) == ("gland", (0.5, 0.5))
    assert xy(mosaic.positions) == true_positions(tiles)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tiles"], "--grid"),
        (["tiles", "--grid", "3x3"], "needs 9 tiles"),
        (["tiles", "--grid", "six"], "such as 3x4"),
        (["layout.csv", "--grid", "2x3"], "leave out --grid"),
        (["layout.csv", "--stitch-channel", "nucli"], "Did you mean 'nuclei'"),
        (["layout.csv", "--overlap", "95"], "--overlap"),
        (["tiles/r0c0.ome.tif"], "one image"),
    ],
)
def test_bad_calls_name_the_fix(layout, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(layout.parent)
    assert main(["stitch", *arguments, "-o", "M.tif"]) == 2
    assert message in capsys.readouterr().err
    assert not (layout.parent / "M.tif").exists()
