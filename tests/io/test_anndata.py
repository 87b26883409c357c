import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import cellgraph as cg
from cellgraph import InputError, io

POINTS = np.arange(8.0).reshape(4, 2)


def annotated(layout=np.array, **obsm):
    obs = pd.DataFrame({"cell_type": pd.Categorical(list("TTBB")), "response": "yes"}, index=list("abcd"))
    counts = layout(np.arange(12.0).reshape(4, 3))
    return anndata.AnnData(counts, obs=obs, var=pd.DataFrame(index=["CD3", "CD8", "KRT"]), obsm=obsm)


def test_positions_come_from_obsm_and_never_from_an_embedding():
    assert (cg.read_cells(annotated(X_umap=-POINTS, spatial=POINTS)).points == POINTS).all()
    unnamed = annotated(X_umap=-POINTS, places=POINTS)
    with pytest.raises(InputError, match="--columns obsm=KEY"):
        cg.read_cells(unnamed)
    with pytest.raises(InputError, match="is an embedding"):
        cg.read_cells(unnamed, columns="obsm=X_umap")
    assert (cg.read_cells(unnamed, columns="obsm=places").points == POINTS).all()


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_markers_are_read_from_x_on_request(tmp_path, layout):
    annotated(layout, spatial=POINTS).write_h5ad(tmp_path / "a.h5ad")
    table = cg.read_cells(tmp_path / "a.h5ad", markers=["KRT", "cd3"]).table
    assert table[["KRT", "CD3"]].to_dict("list") == {"KRT": [2, 5, 8, 11], "CD3": [0, 3, 6, 9]}


def test_x_is_not_touched_otherwise(tmp_path):
    annotated(spatial=POINTS).write_h5ad(tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad", "r+") as file:
        del file["X"], file["var"]
    samples = cg.read_samples(tmp_path / "a.h5ad")
    assert io.sheet_from_cells(samples).to_dict("list") == {"sample": ["a"], "response": ["yes"]}


def test_a_real_cohort_with_repeated_core_numbers_equals_its_parquet_file(data, tmp_path):
    folder = data / "cohorts" / "schuerch2020-crc"
    sheet = pd.read_csv(folder / "samples.csv")
    sheet["fov"] = sheet.groupby("patient").cumcount() + 1
    cells = pd.read_parquet(folder / "cells.parquet").merge(sheet)
    obs = cells[["patient", "fov", "label", "cell_type"]].astype("category").rename(index=str)
    anndata.AnnData(obs=obs, obsm={"spatial": cells[["x", "y"]].to_numpy()}).write_h5ad(tmp_path / "crc.h5ad")
    with pytest.raises(InputError, match=r"sample=patient\+fov"):
        cg.read_samples(tmp_path / "crc.h5ad")

    samples = cg.read_samples(tmp_path / "crc.h5ad", columns="sample=patient+fov")
    expected = {cells.sample: cells for cells in cg.read_samples(folder / "cells.parquet")}
    sheet.index = sheet["patient"] + "_" + sheet["fov"].astype(str)
    assert len(samples) == len(expected) == 140
    for cells in samples:
        original = expected[sheet["sample"][cells.sample]]
        assert (cells.points == original.points).all() and (cells.cell_type == original.cell_type).all()
    derived = io.sheet_from_cells(samples).set_index("sample")[["label", "patient"]]
    assert derived.to_dict("index") == sheet[["label", "patient"]].to_dict("index")
