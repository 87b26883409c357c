"""Grade simulated acini of six cell lines, then apply the saved grader to a new stack.

python examples/grade_acini.py FOLDER
"""

import sys
from pathlib import Path

import pandas as pd

import cellgraph as cg
from cellgraph.io import write_image
from cellgraph.synthetic import simulate_acini

LINES = {"nonmalignant": "AB", "noninvasive": "CD", "invasive": "EF"}
FIELDS_PER_LINE = 2


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for grade, lines in LINES.items():
        for line, shift in zip(lines, (-0.05, 0.05), strict=True):
            for number in range(1, FIELDS_PER_LINE + 1):
                field = simulate_acini(grade, shift=shift, seed=len(rows))
                rows.append({"file": f"{line}{number}.ome.tif", "label": grade, "line": line})
                write_image(folder / rows[-1]["file"], field.image)
    pd.DataFrame(rows).to_csv(folder / "stacks.csv", index=False)

    study = cg.grade_acini(folder / "stacks.csv", folder / "results", channels="nuclei=2,basal=1,lateral=0")
    print(study.answer, f"Report: {study.report}", sep="\n")

    write_image(folder / "new.ome.tif", simulate_acini("invasive", seed=100).image)
    print(cg.predict(folder / "results", folder / "new.ome.tif")[["sample", "acinus", "prediction"]])


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "acini-example"))
