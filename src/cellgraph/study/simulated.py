"""`demo`: the salivary-gland study on simulated glands, from tiles to the paper's tables."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import io, synthetic
from cellgraph.core import InputError
from cellgraph.pipeline.inputs import Inputs
from cellgraph.runner import claim_folder, run_tasks
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.study import DemoSettings, RunSettings
from cellgraph.study.result import Study
from cellgraph.study.workflow import run_study

TILES = (2, 2)
SETTINGS = """\
channels = "nuclei=0,marker=1"
compartments = "epithelium,mesenchyme"
# Each sample is a whole gland, so its size and shape are part of the biology.
whole_organ = true
compare_compartments = true
tables = "selectors,classifiers,families"
"""


def demo(output: str | Path, **options: Any) -> Study:
    """Write a simulated study into `output`/input, and run it as `run` would."""
    settings = DemoSettings.of(**options)
    folder = claim_folder(output, command="demo", settings=settings) / "input"
    execution = settings.stage(ExecutionSettings)
    glands = {
        f"{label}_{number + 1:02}": (label, number)
        for label in ("control", "treated")
        for number in range(settings.glands)
    }
    simulated = run_tasks(
        partial(_write_gland, folder, settings.seed), glands, execution, description="Simulating"
    )
    for reason in simulated.failures.values():
        raise InputError(reason)
    sheet, config = folder / "samples.csv", folder / "settings.toml"
    io.write_table(pd.DataFrame([row for rows in simulated.results.values() for row in rows]), sheet)
    with io.atomic_path(config) as partial_config:
        partial_config.write_text(SETTINGS, encoding="utf-8")
    run_settings = RunSettings.of(config=config, seed=settings.seed, **execution.given())
    return run_study(Inputs.of(sheet), output, run_settings, "demo", [sheet])


def _write_gland(folder: Path, seed: int, gland: tuple[str, int]) -> list[dict[str, Any]]:
    label, number = gland
    name, own_seed = f"{label}_{number + 1:02}", 1000 * seed + number
    image = synthetic.simulate_gland(own_seed, treated=label == "treated").image
    rows = []
    for tile in synthetic.cut_tiles(image.read(), *TILES, seed=own_seed):
        file = f"tiles/{name}_r{tile.row}_c{tile.col}.ome.tif"
        io.write_image(folder / file, tile.pixels, like=image)
        rows.append(
            {"file": file, "sample": name, "row": tile.row, "col": tile.col, "label": label, "patient": name}
        )
    return rows
