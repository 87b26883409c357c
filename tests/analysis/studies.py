"""Small feature tables and sheets whose truth is known."""

import numpy as np
import pandas as pd

from cellgraph.cli import main


def study(labels, *, images=2, effect=3.0, seed=0):
    """`signal` rises with the label's place in the alphabet; the other features vary by patient alone."""
    random = np.random.default_rng(seed)
    patients = np.arange(len(labels)).repeat(images)
    sheet = pd.DataFrame({"sample": [f"s{n:03}" for n in range(len(patients))], "patient": patients})
    sheet["label"] = np.asarray(labels)[patients]
    values = random.normal(size=(len(labels), 8))[patients] + 0.2 * random.normal(size=(len(patients), 8))
    table = pd.DataFrame(values, columns=["signal", *(f"noise_{n}" for n in range(7))])
    table["signal"] += effect * np.unique(sheet["label"], return_inverse=True)[1]
    return table.assign(sample=sheet["sample"]), sheet


def command(name, table, sheet, folder, *options):
    """Run a command on these as files, with its results in `folder`/out. Returns its exit status."""
    table.to_csv(folder / "f.csv", index=False)
    sheet.to_csv(folder / "s.csv", index=False)
    call = [name, folder / "f.csv", "--samples", folder / "s.csv", "-o", folder / "out", *options]
    return main(list(map(str, call)))
