import json

import numpy as np

from cellgraph import io
from cellgraph.cli import main


def test_an_image(tmp_path, capsys):
    io.write_image(tmp_path / "a.ome.tif", np.zeros((2, 20, 30), np.uint8), axes="CYX", pixel_size=0.5)
    assert main(["info", str(tmp_path / "a.ome.tif"), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["axes"], facts["shape"], facts["pixel_size"]) == ("CYX", [2, 20, 30], {"x": 0.5, "y": 0.5})
    main(["info", str(tmp_path / "a.ome.tif")])
    assert "2 × 20 × 30" in capsys.readouterr().out


def test_a_cell_table_with_a_bad_sample(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("sample,x,y\na,1,2\na,3,4\nb,,6\n")
    assert main(["info", str(tmp_path / "t.csv"), "--json"]) == 1
    facts = json.loads(capsys.readouterr().out)
    assert (facts["cells"], facts["samples"], facts["unit"], list(facts["failures"])) == (2, 1, None, ["b"])


def test_a_sheet_lists_its_labels_and_missing_files(tmp_path, capsys):
    (tmp_path / "s.csv").write_text("file,label\ns.csv,ill\ngone.tif,ill\n")
    main(["info", str(tmp_path / "s.csv"), "--json"])
    facts = json.loads(capsys.readouterr().out)
    assert (facts["labels"], facts["missing_files"]) == ({"ill": 2}, [str(tmp_path / "gone.tif")])


def test_a_table_that_is_neither_names_the_option(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("across,down\n1,2\n")
    assert main(["info", str(tmp_path / "t.csv")]) == 2
    assert "--columns x=...,y=..." in capsys.readouterr().err
    assert main(["info", str(tmp_path / "t.csv"), "--columns", "x=across,y=down"]) == 0
