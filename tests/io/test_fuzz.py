"""Whatever a file holds, our own parsing gives a result or an InputError."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

import cellgraph as cg
from cellgraph import InputError, io
from cellgraph.io.tables.names import as_text

quick = settings(max_examples=50, deadline=None, derandomize=True, database=None)

HEADINGS = st.sampled_from(
    [
        "x",
        "y",
        "z",
        "X (mm)",
        "sample",
        "cell_type",
        "unit",
        "t",
        "fov",
        "patient",
        "file",
        "label",
        "Image",
        "XMin",
        "XMax",
        "Slice",
        "Mean",
        "XM",
        "compartment",
        "",
    ]
)
VALUES = st.sampled_from(
    [
        "1",
        "2",
        "2.5",
        "1,5",
        "1.234",
        "-",
        "NA",
        "inf",
        "1e999",
        "007",
        "um",
        "mm",
        "[µm]",
        "Total",
        "#",
        '"',
        "a.tif",
        "=1",
        "99999999999999999999",
        "",
    ]
)
KEYS = st.sampled_from(
    [
        "features",
        "geometry",
        "coordinates",
        "type",
        "properties",
        "classification",
        "name",
        "measurements",
        "nuc",
        "centroid",
        "plane",
        "x",
        "y",
    ]
)
JSON = st.recursive(
    st.none() | st.floats() | st.sampled_from([1, "Point", "Polygon", "cell"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def read_with(readers, path):
    for reader in readers:
        with suppress(InputError):
            reader(path)


@quick
@given(st.lists(HEADINGS, max_size=4), st.data(), st.sampled_from(",;\t "))
def test_tables_of_likely_pieces(folder, headings, data, separator):
    header = ["x", "y", *headings]
    row = st.lists(st.integers(0, 3).map(str) | VALUES, min_size=len(header), max_size=len(header))
    rows = [header, *data.draw(st.lists(row, max_size=4))]
    (folder / "t.csv").write_text("\n".join(separator.join(row) for row in rows), encoding="utf-8")
    read_with([cg.read_samples, io.read_sheet, io.read_features], folder / "t.csv")


@quick
@given(st.binary(max_size=60))
def test_any_bytes_below_a_header(folder, content):
    (folder / "t.csv").write_bytes(b"file,x,y\n" + content)
    read_with([cg.read_samples, io.read_sheet], folder / "t.csv")


@quick
@given(JSON, JSON)
def test_any_json(folder, content, properties):
    feature = {"geometry": {"type": "Point", "coordinates": [1, 2]}, "properties": properties}
    for document in (content, [feature]):
        (folder / "t.json").write_text(json.dumps(document))
        read_with([cg.read_samples, io.read_regions], folder / "t.json")


@quick
@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=3), st.booleans())
def test_a_tiff_with_a_damaged_header(folder, changes, tiled):
    with io.atomic_path(folder / "a.tif") as path:
        layout = {"tile": (16, 16), "compression": "zlib"} if tiled else {"imagej": True}
        tifffile.imwrite(path, np.ones((2, 20, 30), np.uint8), metadata={"axes": "ZYX"}, **layout)
        content = bytearray(path.read_bytes())
        for place, value in changes:
            content[place] = value
        path.write_bytes(content)
    read_with([cg.info], folder / "a.tif")


NAMES = (st.text(max_size=6) | st.text("'=+-@\",;\t\n\r #1.a", max_size=6)).filter(
    lambda name: name == as_text(name) != ""
)


@quick
@given(
    st.lists(st.tuples(NAMES, st.floats(allow_nan=False)), min_size=1, max_size=4),
    st.sampled_from([".csv", ".tsv"]),
)
def test_what_we_write_we_read_back(folder, rows, ending):
    table = pd.DataFrame(rows, columns=["sample", "x"]).assign(compartment="all")
    io.write_table(table, folder / f"t{ending}")
    read = io.read_table(folder / f"t{ending}", expected=["x"], text=["sample", "compartment"])
    assert read.astype({"x": float}).to_dict("list") == table.to_dict("list")
