import json

import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph import InputError, io

SQUARE = {"x": [0, 10, 0, 10], "y": [0, 0, 10, 10]}

# Rows of data, counted in the files themselves; then samples, unit and dimensions.
EXPORTS = {
    "qupath_detections.txt": (44, 1, "um", 2),
    "qupath_abba_3d.tsv": (500, 1, "um", 3),
    "qupath_cells.geojson": (121, 1, None, 2),
    "cellprofiler_cell.csv": (239, 15, None, 2),
    "halo_objects.csv": (10, 1, None, 2),
    "inform_cell_seg_data.txt": (9, 1, None, 2),
    "imaris_Position.csv": (1000, 13, "um", 3),
    "fiji_Results.csv": (388, 1, None, 2),  # Three of its 391 rows have no position.
    "xenium_subset_cells.csv.gz": (526, 1, "um", 2),
    "xenium_subset_cells.parquet": (526, 1, "um", 2),
    "cosmx_metadata_file.csv": (27, 1, None, 2),
    "merscope_cell_metadata.csv": (1058, 1, "um", 2),
    "hovernet_tile.json": (238, 1, None, 2),
    "hovernet_empty_tile.json": (0, 1, None, 2),
    "squidpy_visium.h5ad": (49, 1, None, 2),
}
FIRST_CELLS = {
    "qupath_abba_3d.tsv": [6254.1, 3880.5, 4066.8],
    "halo_objects.csv": [2121, 1092.5],
    "fiji_Results.csv": [435, 4.722],
    "cosmx_metadata_file.csv": [171619, 12121.6666666667],
    "imaris_Position.csv": [611.141, 572.108, 14.2917],
}


def sizes(table, **options):
    return {cells.sample: len(cells) for cells in cg.read_samples(pd.DataFrame(table), **options)}


def two_squares(shift=0, **columns):
    table = pd.concat([pd.DataFrame(SQUARE), pd.DataFrame(SQUARE) + shift], ignore_index=True)
    return table.assign(**{name: np.repeat(values, 4) for name, values in columns.items()})


@pytest.mark.parametrize("name", EXPORTS)
def test_each_tools_export_loads_with_no_options_and_survives_our_own_format(data, tmp_path, name):
    facts = cg.info(data / "tool-exports" / name)
    assert (facts["cells"], facts["samples"], facts["unit"], facts["dimensions"]) == EXPORTS[name]
    samples = cg.read_samples(data / "tool-exports" / name)
    if name in FIRST_CELLS:
        assert samples[0].points[0] == pytest.approx(FIRST_CELLS[name])
    if facts["cells"]:
        io.write_table(io.cells_frame(samples), tmp_path / "cells.csv")
        for again, cells in zip(cg.read_samples(tmp_path / "cells.csv"), samples, strict=True):
            assert (again.sample, again.unit, again.types) == (cells.sample, cells.unit, cells.types)
            assert (again.points == cells.points).all()


@pytest.mark.parametrize(
    ("header", "point", "unit"),
    [
        (["Centroid X µm", "Centroid Y µm"], [1, 2], "um"),
        (["Centroid X px", "Centroid Y px"], [1, 2], None),
        (["x (mm)", "y (mm)"], [1000, 2000], "um"),
        (["centroid_y", "centroid_x"], [2, 1], None),
        (["XMin", "XMax", "YMin", "YMax"], [1.5, 3.5], None),
        (
            ["CenterX_local_px", "CenterY_local_px", "CenterX_global_px", "CenterY_global_px", "fov"],
            [3, 4],
            None,
        ),
        (["x", "y", "x_global", "y_global"], [3, 4], None),
        (["label", "centroid-0", "centroid-1"], [3, 2], None),
        (["centroid-0", "centroid-1", "centroid-2"], [3, 2, 1], None),
    ],
)
def test_coordinates_and_their_unit_come_from_the_header(header, point, unit):
    cells = cg.read_cells(pd.DataFrame([range(1, len(header) + 1)], columns=header))
    assert (cells.points.tolist(), cells.unit) == ([point], unit)


def test_a_pixel_size_scales_only_a_table_in_pixels():
    assert cg.read_cells(pd.DataFrame(SQUARE), pixel_size=0.5).points.max() == 5
    assert cg.read_cells(pd.DataFrame(SQUARE).assign(unit="µm"), pixel_size=0.5).points.max() == 10


def test_a_constant_z_is_dropped_and_unsigned_coordinates_become_floats():
    cells = cg.read_cells(pd.DataFrame(SQUARE).assign(z=3).astype(np.uint8))
    assert (cells.points[0] - cells.points[3]).tolist() == [-10, -10]


@pytest.mark.parametrize("column", ["sample", "Image", "ROI_ID", "fov", "patient"])
def test_images_with_their_own_origins_are_samples(column):
    assert sizes(two_squares(**{column: ["a", "b"]})) == {"a": 4, "b": 4}


def test_a_region_may_be_an_image_or_part_of_one_so_the_user_chooses():
    with pytest.raises(InputError, match="sample=region, or sample=none"):
        sizes(two_squares(region=["a", "b"]))


@pytest.mark.parametrize("times", [{"t": [1, 2]}, {"Frame": [1, 2], "Time (s)": [0, 30]}, {"day": [1, 2]}])
def test_time_points_are_not_merged(times):
    assert sizes(two_squares(sample=["a", "a"], **times)) == {"a_t1": 4, "a_t2": 4}


def test_a_survival_time_is_no_time_point():
    assert sizes(two_squares(sample=["a", "b"], time=[12, 30])) == {"a": 4, "b": 4}


def test_fields_of_a_sample_are_joined_only_if_they_lie_side_by_side():
    assert sizes(two_squares(shift=10, sample=["a", "a"], fov=[1, 2])) == {"a": 8}
    stacked = two_squares(sample=["a", "a"], fov=[1, 2])
    with pytest.raises(InputError, match=r"on top of the others.*sample=sample\+fov"):
        sizes(stacked)
    assert sizes(stacked, columns="sample=sample+fov") == {"a_1": 4, "a_2": 4}
    assert sizes(stacked, columns="sample=sample") == {"a": 8}


def test_field_numbers_that_repeat_across_patients_need_a_choice():
    table = two_squares(patient=["P1", "P2"], fov=[1, 1])
    with pytest.raises(InputError, match=r"sample=patient\+fov"):
        sizes(table)
    assert sizes(table, columns="sample=patient+fov") == {"P1_1": 4, "P2_1": 4}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (SQUARE | {"phenotype": list("abab"), "class": list("ccdd")}, {}, "'phenotype' or 'class'"),
        (SQUARE | {"kind": list("abab")}, {"columns": "cell_type=knid"}, "Did you mean 'kind'"),
        (SQUARE, {"columns": "smaple=x"}, "Did you mean 'sample'"),
        ({"umap_1": [1], "umap_2": [2]}, {}, "--columns x=...,y=..."),
        (SQUARE | {"sample": ["a", "a", None, "a"]}, {}, "row 3 below the header, has no 'sample'"),
    ],
)
def test_doubt_gives_a_message_and_never_a_guess(table, options, message):
    with pytest.raises(InputError, match=message):
        sizes(table, **options)


def test_a_missing_coordinate_fails_its_own_sample_only(tmp_path):
    (tmp_path / "t.csv").write_text("sample,x,y\na,1,2\nb,3,4\nb,NaN,6\n")
    table = io.read_cell_table(tmp_path / "t.csv")
    assert [cells.sample for cells in table.samples] == ["a"]
    assert "t.csv, row 3 below the header: x is missing" in table.failures["b"]


def test_types_that_differ_in_case_are_one_unless_they_are_short():
    cells = cg.read_cells(
        pd.DataFrame({"x": range(6), "y": 0, "cell_type": ["Tumour"] * 2 + ["tumour ", "h", "H", None]})
    )
    assert list(cells.cell_type) == ["Tumour"] * 3 + ["h", "H", "unknown"]


def test_qupaths_annotations_are_not_cells():
    table = {"Object type": ["Annotation", "Cell"], "Centroid X µm": [50, 1], "Centroid Y µm": [50, 2]}
    assert cg.read_cells(pd.DataFrame(table)).points.tolist() == [[1, 2]]


def test_the_users_dataframe_is_left_alone():
    table = two_squares(Sample=[1, 2]).assign(cell_type=" T ")
    before = table.copy(deep=True)
    cg.read_samples(table, pixel_size=2)
    pd.testing.assert_frame_equal(table, before)


def box(left, top, side):
    corners = [[left, top], [left + side, top], [left + side, top + side], [left, top + side], [left, top]]
    return {"type": "Polygon", "coordinates": [corners]}


def test_geojson_gives_cells_at_their_nuclei_and_annotations_as_regions(tmp_path):
    cell = {"objectType": "cell", "classification": {"name": "T"}, "measurements": {"Cell: CD3 mean": 7}}
    features = [
        {
            "geometry": box(0, 0, 100),
            "properties": {"objectType": "annotation", "classification": {"name": "Tumor"}},
        },
        {"geometry": box(10, 20, 10), "nucleusGeometry": box(10, 20, 4), "properties": cell},
    ]
    (tmp_path / "q.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    cells = cg.read_cells(tmp_path / "q.geojson")
    assert cells.to_frame().to_dict("list") == {"x": [11.5], "y": [21.5], "cell_type": ["T"], "CD3": [7]}
    assert {name: area.bounds for name, area in io.read_regions(tmp_path / "q.geojson").items()} == {
        "Tumor": (-0.5, -0.5, 99.5, 99.5)
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [("[" * 100_000, "nested too deeply"), ('{"features": [', "not valid JSON"), ("3", "neither")],
)
def test_broken_json_is_named(tmp_path, content, message):
    (tmp_path / "q.json").write_text(content)
    with pytest.raises(InputError, match=f"q.json.*{message}"):
        cg.read_cells(tmp_path / "q.json")
