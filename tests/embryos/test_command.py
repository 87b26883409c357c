import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from benchmarks.embryos_atlas import read_atlas, render_sheet
from benchmarks.embryos_real import likeness
from cellgraph.cli import main
from cellgraph.embryos.knowledge import read_annotations, read_known_pairs
from cellgraph.embryos.sheet import read_embryo_sheet
from cellgraph.synthetic.embryos import PlacedEmbryo, egg, render_embryos
from tests.embryos.scenes import band, belly, level, picture, sheet_of
from tests.report.browser import check_report

GENES = {"h": band(-0.3), "nan": band(-0.29), "H": belly, "E(spl)m5-HLH": belly, "<script>&": band(0.3)}


def table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embryos")
    rows = [{"gene": gene, "pixels": picture(own, 70 * n)} for n, (gene, own) in enumerate(GENES.items())]
    pair = [PlacedEmbryo(egg(band(0.3)), (160, y), 240, angle) for y, angle in ((70, 0), (220, 180))]
    rows += [
        {"gene": "h", "stage": "11-12", "pixels": render_embryos(pair, (300, 320), bright_field=True)},
        {"gene": "<script>&", "stage": "11-12", "pixels": picture(band(0.3))},
        {"gene": "=1+1", "stage": "../x9", "pixels": picture(band(0.3))},
        {"gene": "bare", "pixels": picture(level(0))},
        {"gene": "cut", "pixels": picture(belly, centre=(40, 150))},
        {"gene": "broken", "file": "broken.jpg"},
        {"gene": "lost", "file": "lost.jpg"},
    ]
    (folder / "broken.jpg").write_bytes(b"\xff\xd8 not a picture")
    (folder / "terms.csv").write_text("gene,term\nh,head\nnan,head\nH,mesoderm\nother,head\n")
    (folder / "known.csv").write_text("gene_a,gene_b\nnan,h\nh,nan\nh,H\n")
    options = [
        "--annotations",
        str(folder / "terms.csv"),
        "--known",
        str(folder / "known.csv"),
        "--jobs",
        "1",
    ]
    assert main(["embryos", str(sheet_of(folder, rows)), "-o", str(folder / "out"), *options]) == 1
    return folder / "out"


def test_names_stay_as_typed(results):
    edges = table(results / "edges.csv")
    assert list(edges.columns[:4]) == ["stage", "gene_a", "gene_b", "r"]
    assert edges.iloc[:, :3].to_numpy().tolist() == [
        ["4-6", "E(spl)m5-HLH", "H"],
        ["4-6", "h", "nan"],
        ["11-12", "<script>&", "h"],
    ]
    profiles = table(results / "profiles.csv")
    assert profiles.shape == (8, 702)
    assert set(profiles["gene"]) == {*GENES, "'=1+1"}


def test_graphml_reads_back(results):
    graph = nx.read_graphml(results / "networks" / "4-6.graphml")
    edges = pd.read_csv(results / "edges.csv")
    assert set(graph) == set(GENES)
    assert graph.edges["h", "nan"]["r"] == pytest.approx(edges["r"][1])
    assert graph.nodes["<script>&"]["name"] == "<script>&"
    assert graph.nodes["h"]["community"] == graph.nodes["nan"]["community"] != graph.nodes["H"]["community"]
    assert len(list((results / "networks").iterdir())) == 3


def test_every_image_that_is_left_out_has_its_reason(results):
    reasons = table(results / "rejected.csv").set_index("gene")["reason"]
    assert (reasons["bare"], reasons["cut"]) == ("unstained", "touches the border")
    assert "damaged" in reasons["broken"]
    assert "There is no file" in reasons["lost"]
    result = json.loads((results / "result.json").read_text())
    assert (result["images"], result["images_left_out"], result["embryos"], len(result["failures"])) == (
        12,
        4,
        9,
        2,
    )


def test_annotations_known_pairs_and_changes(results):
    enriched = pd.read_csv(results / "enrichment.csv").iloc[0]
    assert (enriched["term"], enriched["genes"], enriched["stage_genes"]) == ("head", "h nan", 5)
    assert enriched["p_value"] == pytest.approx(1 / 10)
    assert list(table(results / "known.csv").iloc[0, :3]) == ["4-6", "2", "1"]
    assert list(table(results / "changes.csv").iloc[0, :5]) == ["4-6", "11-12", "<script>&", "h", "gained"]


def test_the_report(results):
    text = check_report(results / "report.html")
    for words in (
        "Found 3 links",
        "Stage 4-6",
        "<script>&",
        "Aligned embryos",
        "touches the border",
        "Reported",
    ):
        assert words in text


def test_the_sheet_of_embryos_can_be_fed_back_in_any_order(results, tmp_path):
    sheet = table(results / "embryos.csv").replace("'=1+1", "=1+1")
    again = cg.embryo_networks(sheet[::-1], tmp_path, jobs=1, gallery=0)
    assert again.result["images"] == 12
    assert sorted(table(tmp_path / "profiles.csv").to_numpy().tolist()) == sorted(
        table(results / "profiles.csv").to_numpy().tolist()
    )
    sheet.loc[sheet["gene"] == "bare", "use"] = "yes"
    sheet.loc[sheet["embryo_in_image"] == "2", "use"] = "no"
    changed = cg.embryo_networks(sheet, tmp_path, jobs=1, gallery=0)
    assert "bare" in set(changed.profiles["gene"])
    assert "left out by the sheet" in set(changed.tables["rejected"]["reason"])
    assert changed.tables["genes"]["embryos"].max() == 1


def test_a_changed_image_is_measured_again_and_no_pattern_is_no_crash(tmp_path):
    for pixels, embryos in (
        (picture(belly), 1),
        (picture(level(0.5)), 0),
        (np.zeros((50, 50, 3), np.uint8), 0),
    ):
        study = cg.embryo_networks(
            sheet_of(tmp_path, [{"gene": "a", "pixels": pixels}]), tmp_path / "out", jobs=1
        )
        assert study.result["embryos"] == embryos
    assert study.answer == "No embryo with a pattern was found in 1 image."


def test_a_sheet_as_a_spreadsheet_saves_it(tmp_path):
    rows = "File;Gene Symbol;STAGE;Head\na.png;dl;06-Apr;L\n\nb.png;Dl;4–6;NA\n"
    rows += 2 * "c.png;NA;4-6;Top\n" + "d.png;;4-6;"
    (tmp_path / "sheet.csv").write_text(f"My screen\n{rows}\n", encoding="utf-8-sig")
    warnings = []
    sheet, failures = read_embryo_sheet(tmp_path / "sheet.csv", warnings.append)
    assert sheet[["gene", "stage", "head"]].to_numpy().tolist() == [
        ["dl", "4-6", "left"],
        ["Dl", "4-6", ""],
        ["NA", "4-6", "up"],
    ]
    assert list(failures.values()) == ["Its `gene` is blank in the sheet."]
    assert "06-Apr as 4-6" in warnings[0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("file,stage\na.png,1", [], "needs a column 'gene'"),
        ("file,gene,head\na.png,a,north", [], "left, right, up or down, or blank, not 'north'"),
        ("file,gene,head\na.png,a,left\na.png,a,right", [], "rows that disagree"),
        ("file,gene\na.png,a", [], "No image could be used"),
        ("file,gene\na.png,a", ["--channels", "probe=1"], "probe=CHANNEL,nuclei=CHANNEL"),
        ("file,gene\na.png,a", ["--known", "nowhere.csv"], "There is no file"),
    ],
)
def test_bad_calls(tmp_path, capsys, text, options, message):
    (tmp_path / "sheet.csv").write_text(text)
    assert main(["embryos", str(tmp_path / "sheet.csv"), "-o", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err


def test_tables_of_knowledge(tmp_path):
    path, genes, warnings = tmp_path / "table.csv", {"h", "twi", "sna"}, []
    path.write_text("twi,sna\nsna,twi\nH,twi\ntwi,twi\n")
    assert read_known_pairs(path, genes, warnings.append).to_numpy().tolist() == [
        ["H", "twi"],
        ["sna", "twi"],
    ]
    assert "H is not h" in warnings[0]
    path.write_text('Gene\tAnnotation\tStage\ntwi\t"gut; heart"\t4 - 6\nsna\tgut\t\n')
    terms = read_annotations(path, genes, ["4-6"], warnings.append)
    assert terms.to_numpy().tolist() == [["twi", "gut", "4-6"], ["twi", "heart", "4-6"], ["sna", "gut", ""]]
    for text, message in (
        ("gene,stage\ntwi,5", "needs the columns"),
        ("gene,term,stage\ntwi,,5", "It has none"),
    ):
        path.write_text(text)
        with pytest.raises(cg.InputError, match=message):
            read_annotations(path, genes, ["5"], warnings.append)
    path.write_text("gene,term\nFBgn1,gut\n")
    with pytest.raises(cg.InputError, match="names no gene of the sheet"):
        read_annotations(path, genes, [], warnings.append)


def test_the_atlas_gives_the_known_biology(data, tmp_path):
    expression, patterns = read_atlas(data)
    genes = [
        "twi",
        "sna",
        "kni",
        "knrl",
        "eve",
        "ftz",
        "Kr",
        "hb",
        "Doc3",
        "bowl",
        "peb",
        "CG11208",
        "CG17724",
    ]
    render_sheet({gene: patterns[gene] for gene in genes}, tmp_path, seed=0)
    edges = cg.embryo_networks(tmp_path / "sheet.csv", tmp_path / "out", jobs=1, gallery=0).edges
    pairs = set(zip(edges["gene_a"], edges["gene_b"], strict=True))
    assert {("sna", "twi"), ("kni", "knrl")} <= pairs
    assert not {("eve", "ftz"), ("Kr", "hb")} & pairs
    assert min(expression[a].corr(expression[b]) for a, b in pairs) > 0.2


def test_real_images(data, tmp_path):
    study = cg.embryo_networks(data / "embryos" / "bdgp-images" / "images.csv", tmp_path, jobs=1, gallery=0)
    embryos = study.tables["embryos"]
    assert len(embryos) == 193
    assert embryos["status"].isin(["accepted", "unstained"]).mean() >= 0.9
    assert (embryos["head"] == "left").mean() > 0.97
    assert likeness(study)["profile"] > 0.75
