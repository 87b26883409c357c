import io
import json
import sys

import pytest

from cellgraph.cli import main


@pytest.fixture
def info_in_ascii(tmp_path, monkeypatch):
    (tmp_path / "cells.csv").write_text("x,y,cell_type\n0,0,TNFα\n1,1,Zoë\n", encoding="utf-8")

    def info(*options):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
        assert main(["info", str(tmp_path / "cells.csv"), *options]) == 0
        return sys.stdout.buffer.getvalue().decode()

    return info


def test_letters_that_the_output_lacks_are_escaped(info_in_ascii):
    assert r"TNF\u03b1" in info_in_ascii()


def test_json_stays_whole_in_any_encoding(info_in_ascii):
    assert "Zoë" in str(json.loads(info_in_ascii("--json")))
