import numpy as np
import pandas as pd
import pytest


def sample_cells(name, seed, clustered, count=120):
    random = np.random.default_rng(seed)
    points = random.uniform(0, 150, (count, 2))
    if clustered:
        points = points[:12].repeat(count // 12, axis=0) + random.normal(0, 7, (count, 2))
    return pd.DataFrame({"sample": name, "x": points[:, 0], "y": points[:, 1]})


@pytest.fixture(scope="session")
def cells():
    """Ten samples whose cells are scattered or clustered. The table holds its own labels."""
    samples = [
        sample_cells(f"s{number}", number, number % 2).assign(label=["scattered", "clustered"][number % 2])
        for number in range(10)
    ]
    return pd.concat(samples, ignore_index=True)


@pytest.fixture
def sheet(cells, tmp_path):
    """The same samples as a file each, and their sheet."""
    for name, rows in cells.groupby("sample"):
        rows[["x", "y"]].to_csv(tmp_path / f"{name}.csv", index=False)
    rows = cells.drop_duplicates("sample")
    pd.DataFrame({"file": rows["sample"] + ".csv", "label": rows["label"]}).to_csv(
        tmp_path / "sheet.csv", index=False
    )
    return tmp_path / "sheet.csv"
