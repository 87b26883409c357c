"""The README's and the tutorials' commands are run as they are written, and every link leads somewhere."""

import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

import cellgraph as cg
from cellgraph.cli import COMMANDS, main
from tests.report.browser import check_report

ROOT = Path(__file__).parents[2]


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def follow(page):
        blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)
        for language, block in blocks:
            if language == "python":
                exec(block, {})
                continue
            for program, *arguments in (shlex.split(line, comments=True) for line in block.splitlines()):
                if program == "cellgraph" and arguments[0] != "demo":
                    assert main(arguments) == 0, arguments
                elif program == "python" and arguments[0].startswith("examples/"):
                    monkeypatch.setattr(sys, "argv", arguments)
                    runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
        return json.loads(Path("results/result.json").read_bytes())

    return follow


def test_he_tutorial(follow):
    result = follow("docs/tutorials/he-images.md")
    assert result["study"]["cells"] == pytest.approx(12 * 300, rel=0.15)
    assert result["balanced_accuracy"] > 0.8
    assert "individual" in result["answer"].split(". ")[0]
    assert pd.read_csv("predictions.csv")["prediction"].tolist() == ["tumour"]
    estimate = json.loads(Path("preview/result.json").read_bytes())["preview"]["cells"]
    assert estimate == pytest.approx(result["study"]["cells"], rel=0.25)
    assert "tumour_6" in check_report(Path("results/report.html"))


def test_multiplexed_tutorial(follow):
    result = follow("docs/tutorials/multiplexed-table.md")
    assert (result["samples"], result["patients"], result["study"]["unit"]) == (32, 16, "um")
    assert result["p_value"] < 0.05
    assert "Which cell types mix" in check_report(Path("results/report.html"))


def test_confocal_tutorial(follow, caplog):
    result = follow("docs/tutorials/confocal-stacks.md")
    assert result["study"]["cells"] == pytest.approx(8 * 300, rel=0.15)
    assert len(list(Path("results/mosaics").iterdir())) == 8
    assert "Finding nuclei: 0 of 8 samples to do." in caplog.messages


def test_readme(follow):
    assert follow("README.md")["balanced_accuracy"] > 0.7


def test_every_link_leads_to_a_file_and_every_page_is_linked():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    targets = {
        (page.parent / link).resolve()
        for page in pages
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    }
    assert [target for target in targets if not target.exists()] == []
    assert set(ROOT.glob("docs/**/*.md")) <= targets


def test_every_option_in_the_manual_exists(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    for command in (name for group in COMMANDS.values() for name in group):
        main([command, "--help"])
    option = re.compile(r"--[a-z][\w-]+")
    known = {"--help", *option.findall(capsys.readouterr().out)}
    lines = [line for page in ROOT.glob("docs/**/*.md") for line in page.read_text("utf-8").splitlines()]
    ours = (line for line in lines if not re.search(r"benchmarks|dask (worker|scheduler)", line))
    assert set(option.findall("\n".join(ours))) - known == set()


def test_every_public_name_is_in_the_api_page():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in cg.__all__ if not re.search(rf"`{name}\b", page)] == []
    assert all(getattr(cg, name).__doc__ for name in cg.__all__)
