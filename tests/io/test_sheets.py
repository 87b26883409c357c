import pandas as pd
import pytest

from cellgraph import InputError, io


def test_a_sheet_from_a_european_windows_excel(tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans" / "é.tif").touch()
    lines = [
        "Study 4;;;;",
        "",
        "File Name; LABEL ;Patient;Pixel size;mask",
        "scans\\é.tif;NA;007;0,25;NA",
        ";;;;",
    ]
    (tmp_path / "s.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    assert io.read_sheet(tmp_path / "s.csv").dropna(axis=1).to_dict("records") == [
        {"file": str(tmp_path / "scans" / "é.tif"), "label": "NA", "patient": "007", "pixel_size": "0,25"}
    ]


def test_a_region_that_names_no_file_is_an_ordinary_column():
    sheet = io.read_sheet(pd.DataFrame({"sample": [1.0, 2.0], "region": ["colon", "rectum"]}))
    assert sheet.to_dict("list") == {"sample": ["1", "2"], "Region": ["colon", "rectum"]}


def test_a_folder_per_label_is_a_sheet(tmp_path):
    for name in ("ill/a10.png", "ill/a2.png", "ill/._a2.png", "ill/notes.txt", "well/day1/b.TIF"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    sheet = io.read_sheet(tmp_path)
    assert [io.file_stem(file) for file in sheet["file"]] == ["a2", "a10", "b"]
    assert sheet["label"].tolist() == ["ill", "ill", "well"]


def test_a_feature_table_through_r_and_in_capitals(tmp_path):
    (tmp_path / "f.csv").write_text(
        '"","SAMPLE","COMPARTMENT","UNIT","ESTIMATED","NODES","NOTE"\n'
        '"1","007","All","µm",,12,"fine"\n"2","007","T","um",,NA,"torn"\n',
        encoding="utf-8",
    )
    assert io.read_features(tmp_path / "f.csv").fillna(-1).to_dict("list") == {
        "sample": ["007", "007"],
        "compartment": ["all", "T"],
        "unit": ["um", "um"],
        "estimated": ["", ""],
        "nodes": [12, -1],
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"id": ["a"], "nodes": [1]}, "no 'sample' column"),
        ({"sample": ["a", "a"], "nodes": [1, 2]}, "two rows for the sample 'a'"),
        ({"sample": ["a", "b"], "nodes": ["1", "#DIV/0!"]}, "row 2 below the header: '#DIV/0!'"),
    ],
)
def test_a_bad_feature_table_names_the_cause(table, message):
    with pytest.raises(InputError, match=message):
        io.read_features(pd.DataFrame(table))
