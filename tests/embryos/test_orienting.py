import numpy as np
import pandas as pd

import cellgraph as cg
from cellgraph.embryos import orienting
from tests.embryos.scenes import band, mixed, picture, r, sheet_of


def run(folder, rows):
    return cg.embryo_networks(sheet_of(folder, rows), folder / "out", jobs=1, gallery=0)


def test_a_head_gene_and_a_tail_gene_stay_different(tmp_path):
    rows = [
        {"gene": gene, "pixels": picture(band(centre), angle)}
        for gene, centre, angles in (("head", -0.3, (10, 200, 95)), ("tail", 0.3, (185, 280)))
        for angle in angles
    ]
    study = run(tmp_path, rows)
    assert study.edges.empty
    assert list(study.tables["embryos"]["head"]) == ["left", "right", "up", "right", "down"]
    assert study.result["doubtful"] == 0
    assert (study.tables["genes"]["agreement"] > 0.98).all()


def test_without_shape_a_stated_head_orients_its_gene_and_no_other(tmp_path):
    rows = [
        {"gene": "a", "head": "Right", "pixels": picture(mixed, 180, ellipse=True)},
        {"gene": "a", "pixels": picture(mixed, 200, ellipse=True, mirrored=True)},
        {"gene": "a", "pixels": picture(mixed, 20, ellipse=True)},
        {"gene": "b", "pixels": picture(mixed, 170, ellipse=True)},
    ]
    study = run(tmp_path, rows)
    embryos = study.tables["embryos"]
    assert list(embryos["head"]) == ["right", "right", "left", "left"]
    assert list(embryos["dorsal"][:3]) == ["down", "up", "up"]
    assert list(embryos["doubtful"].str.contains("head")) == [False, False, False, True]
    assert study.edges.empty

    sheet = pd.read_csv(tmp_path / "out" / "embryos.csv")
    sheet.loc[3, ["head", "dorsal"]] = "right", "down"
    sheet.to_csv(tmp_path / "out" / "corrected.csv", index=False)
    corrected = cg.embryo_networks(tmp_path / "out" / "corrected.csv", tmp_path / "out", jobs=1, gallery=0)
    assert corrected.result["doubtful"] == 0
    assert corrected.edges["r"].item() > 0.98


def test_the_sheet_outranks_shape_and_the_genes_other_images(tmp_path):
    rows = [{"gene": "a", "head": head, "pixels": picture(band(-0.3))} for head in ("", "", "right", "up")]
    study = run(tmp_path, rows)
    assert study.tables["embryos"]["head"][2] == "right"
    assert any("right angles" in notice and "3.png" in notice for notice in study.result["notices"])


def test_a_stated_head_gives_one_profile_at_any_angle(tmp_path):
    heads = {20: "left", 80: "up", 100: "up", 190: "right", 265: "down"}
    rows = [
        {"gene": head + str(a), "head": head, "pixels": picture(mixed, a, ellipse=True)}
        for a, head in heads.items()
    ]
    profiles = run(tmp_path, rows).profiles.iloc[:, 2:].to_numpy()
    assert min(r(profiles[0], other) for other in profiles) > 0.98


def test_a_collections_habit_is_learned_only_where_there_is_one():
    random, level = np.random.default_rng(0), np.ones(100, bool)
    shapes = random.normal(2, 2, 100)
    assert orienting.habit(shapes, level).min() > 3
    assert orienting.habit(-shapes, level).max() < -3
    assert np.abs(orienting.habit(shapes * random.choice([-1, 1], 100), level)).max() < 0.1
