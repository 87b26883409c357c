import json

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from scipy.spatial.distance import cdist
from skimage.draw import disk

import cellgraph as cg
from cellgraph.cli import main


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(0, 100, (160, 2)), columns=["x", "y"])
    frame = frame.assign(sample=["a", "b"] * 80, cell_type=random.choice(["B", "T4", "T8", "dirt"], 160))
    frame.to_csv(tmp_path / "cells.csv", index=False)
    return tmp_path / "cells.csv"


def test_edges_are_numbered_by_input_row_and_stay_within_a_sample(table, tmp_path):
    assert main(["graph", str(table), "-o", str(tmp_path / "edges.csv"), "--radius", "15"]) == 0
    cells, edges = pd.read_csv(table), pd.read_csv(tmp_path / "edges.csv")
    distances, samples = cdist(cells[["x", "y"]], cells[["x", "y"]]), cells["sample"].to_numpy()
    expected = np.argwhere(np.triu((distances <= 15) & (samples[:, None] == samples), 1))
    assert sorted(np.sort(edges[["source", "target"]]).tolist()) == expected.tolist()
    np.testing.assert_allclose(edges["length"], distances[edges["source"], edges["target"]], rtol=1e-6)


def test_features_writes_its_settings_cells_and_maps(table, tmp_path):
    output = tmp_path / "F.csv"
    assert main(["features", str(table), "-o", str(output), "--per-cell", "--map-window", "50"]) == 0
    assert pd.read_csv(output)["compartment"].tolist() == ["all", "B", "T4", "T8", "dirt"] * 2
    assert json.loads((tmp_path / "F.settings.json").read_bytes())["shared"]["radius"]
    assert len(pd.read_csv(tmp_path / "F.cell_values.csv")) == 160
    assert (tmp_path / "F.maps" / "a.png").exists()


def test_types_are_merged_and_dropped(table, tmp_path):
    (tmp_path / "types.csv").write_text("cell_type;new_type\nt4;T\nT8;T\ndirt;Drop\n")
    found = cg.feature_table(table, types=tmp_path / "types.csv", radius=20)
    by_hand = pd.read_csv(table).query("cell_type != 'dirt'").replace({"cell_type": {"T4": "T", "T8": "T"}})
    pd.testing.assert_frame_equal(found, cg.feature_table(by_hand, radius=20))


def test_an_input_is_never_the_output(table, caplog):
    before = table.read_bytes()
    assert main(["features", str(table), "-o", str(table)]) == 2
    assert "inputs are never changed" in caplog.text
    assert table.read_bytes() == before


def test_segment_writes_x_as_the_column_and_labels_at_the_images_size(tmp_path):
    pixels = np.random.default_rng(0).integers(5, 15, (90, 260), np.uint8)
    centres = [(10, 200), (40, 30), (45, 120), (70, 220), (72, 70)]
    for centre in centres:
        pixels[disk(centre, 7)] += 180
    PIL.Image.fromarray(pixels).save(tmp_path / "field.png")
    assert main(["segment", str(tmp_path / "field.png"), "-o", str(tmp_path / "out")]) == 0
    cells = pd.read_csv(tmp_path / "out/cells.csv").sort_values("y")
    np.testing.assert_allclose(cells[["y", "x"]], centres, atol=1)
    assert tifffile.imread(tmp_path / "out/labels/field.tif").shape == pixels.shape


def test_a_column_of_names_taken_for_types_is_refused():
    cells = pd.DataFrame({"x": range(600), "y": 0, "cell_type": [f"cell {n}" for n in range(600)]})
    with pytest.raises(cg.InputError, match="600 different types"):
        cg.feature_table(cells, radius=2)


def test_a_sample_past_the_limit_on_cells_is_refused(monkeypatch):
    monkeypatch.setattr("cellgraph.graphs.limits.MAX_CELLS", 5)
    with pytest.raises(cg.InputError, match="may have 5 cells"):
        cg.feature_table(pd.DataFrame({"x": range(6), "y": 0}), radius=2)
