import gzip
import io as streams
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from cellgraph import InputError, io
from cellgraph.io.tables import delimited, reading

CLEAN = "sample,x,y\n007,1.5,1200\nNA,-2.25,3\ncœur µ,4,5\n"
EXPECTED = {"sample": ["007", "NA", "cœur µ"], "x": [1.5, -2.25, 4], "y": [1200, 3, 5]}
HEADER, BODY = CLEAN.split("\n", 1)
HOSTILE = ["<script>", "=1+1", "../x", "@SUM(A1)", "-2+3", "'=1", 'a"b', "a,b;c", "two\nlines", "007", "NA"]

SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "excel's hint": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "title": f"Export of 3 May, by the core facility\nSample: all\n\n{CLEAN}".encode(),
    "case and spaces": (" Sample , X , Y \n" + BODY.replace(",", " , ")).encode(),
    "empty rows": f"{HEADER}\n\n,,\n{BODY},,\n\n".encode(),
    "trailing commas": CLEAN.replace("\n", ",\n").encode(),
    "repeated header": CLEAN.replace("NA,", f"{HEADER}\nNA,").encode(),
    "units": f"{HEADER}\n,[µm],[µm]\n{BODY}".encode(),
    "totals": f"{CLEAN}Total,3.25,1208\n".encode(),
    "thousands": CLEAN.replace("1200", '"1,200"').encode(),
    "typographic minus": CLEAN.replace("-", "−").encode(),
}


def read(path):
    return io.read_table(path, expected=("x", "y"), text=("sample",))


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    assert read(tmp_path / "t.csv").to_dict("list") == EXPECTED


@pytest.mark.parametrize("name", SAVED)
def test_large_files_read_as_small_ones_do(tmp_path, monkeypatch, name):
    (tmp_path / "t.csv").write_bytes(SAVED[name])
    monkeypatch.setattr(delimited, "HEAD_BYTES", len(SAVED[name]))
    assert read(tmp_path / "t.csv").to_dict("list") == EXPECTED


def test_line_breaks_in_quotes_far_down_a_large_file(tmp_path):
    names = ["a"] * 30_000 + ["b\n1,2\nc"] * 150_000
    pd.DataFrame({"sample": names, "x": range(len(names)), "y": 0.5}).to_csv(tmp_path / "t.csv", index=False)
    assert read(tmp_path / "t.csv")["sample"].tolist() == names


def test_compressed_text(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read(tmp_path / "t.csv.gz").to_dict("list") == EXPECTED


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        workbook.add_worksheet("Notes").write_row(0, 0, ["Read", "me", "first", "please"])
        sheet = workbook.add_worksheet()
        for row, values in enumerate([["Cells"], [], list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]):
            sheet.write_row(row, 1, values)
    assert read(tmp_path / "t.xlsx").to_dict("list") == EXPECTED


def test_a_cell_merged_over_rows_counts_for_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.merge_range("B2:C2", "My study")
        sheet.write_row("B3", ["sample", "patient"])
        sheet.write_column("B4", ["a", "b", "c"])
        sheet.merge_range("C4:C5", "P1")
        sheet.write("C6", "P2")
    assert io.read_sheet(tmp_path / "t.xlsx")["patient"].tolist() == ["P1", "P1", "P2"]


def test_three_decimals_throughout_are_not_thousands(tmp_path):
    (tmp_path / "t.csv").write_text("Mean;X;Y\n730.389;435.000;4.722\n718.333;388.087;8.683\n")
    assert read(tmp_path / "t.csv")["x"].tolist() == [435, 388.087]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;y\n1.234;5\n7;2.500\n", "decimal or a thousands point"),
        ('x,y\n"1,234",5\n', "decimal or a thousands comma"),
        ("x,y\n1,2\n1,5,2,5\n", "row 2 below the header, has more values"),
        ('x,y\n1,"2\n3,4\n', "quotation mark"),
        ("x,y,x\n1,2,3\n", "two columns named 'x'"),
        ("x,y\n1,2\nabout 3,4\n", "row 2 below the header: 'about 3' in the column 'x'"),
        ("", "is empty"),
    ],
)
def test_an_ambiguous_or_broken_table_names_the_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        io.read_cells(tmp_path / "t.csv")


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".parquet", ".xlsx"])
def test_hostile_names_and_awkward_numbers_come_back_unchanged(tmp_path, ending):
    numbers = [np.nan, 1e-30, -0.125, 1e15, *range(len(HOSTILE) - 4)]
    table = pd.DataFrame({"sample": pd.Series(HOSTILE, dtype=object), "x": numbers, "=cmd": 1})
    io.write_table(table, tmp_path / f"t{ending}")
    pd.testing.assert_frame_equal(read(tmp_path / f"t{ending}"), table)


def test_no_spreadsheet_finds_a_formula(tmp_path):
    table = pd.DataFrame({"=name": HOSTILE, "x": -1.5})
    io.write_table(table, tmp_path / "t.csv")
    io.write_table(table, tmp_path / "t.xlsx")
    written = pd.read_csv(tmp_path / "t.csv", header=None, dtype=str, keep_default_na=False)
    assert not written[0].str.match("[=+@-]").any()
    assert set(written[1][1:]) == {"-1.5"}
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("name", [*HOSTILE, "", "..", "CON", "a/../../b", "C:\\x", "é" * 300])
def test_no_name_leaves_its_folder(tmp_path, name):
    path = tmp_path / io.safe_name(name)
    path.touch()
    assert list(tmp_path.iterdir()) == [path.resolve()]


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    (tmp_path / "t.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), io.atomic_path(tmp_path / "t.csv") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("ending", [".parquet", ".xlsx", ".csv.gz"])
def test_a_truncated_table_is_named(tmp_path, ending):
    path = tmp_path / f"t{ending}"
    table = pd.DataFrame({"x": np.arange(500) / 7, "y": 1})
    table.to_csv(path) if ending == ".csv.gz" else io.write_table(table, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"t{ending} cannot be read: it is truncated"):
        read(path)


def test_a_stray_value_in_a_workbooks_last_cell_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="reaches to the cell XFD1048576"):
        read(tmp_path / "t.xlsx")


def test_limits_count_what_a_file_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LARGEST_TABLE", 10**6)
    monkeypatch.setattr(reading, "MOST_VALUES", 8)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"x,y\n" + b"1,2\n" * 10**6))
    pd.read_csv(streams.StringIO(CLEAN)).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        read(tmp_path / "t.csv.gz")
    with pytest.raises(InputError, match="3 rows of 3 columns; the limit is 8"):
        read(tmp_path / "t.parquet")
