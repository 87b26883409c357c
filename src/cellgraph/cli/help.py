"""Help pages on which a long list of options is split by stage."""

import importlib
from typing import Any

from cyclopts.help import DefaultFormatter, HelpPanel

LONGEST_UNSPLIT = 30
# An option stands under the first heading whose settings hold it.
STAGES = {
    "Running": "execution.SeedSettings execution.ExecutionSettings",
    "Reading": "reading.ReadSettings stitching.StitchSettings pipeline.TypeSettings",
    "Finding nuclei": "segmentation.SegmentSettings",
    "Linking cells": "graphs.GraphSettings",
    "Features": "features.FeatureSettings pipeline.DetailSettings",
    "Samples and outcome": "analysis.CohortSettings",
    "Statistics": "analysis.ClassifySettings comparison.CompareSettings comparison.CorrelateSettings",
}


class StageFormatter(DefaultFormatter):
    def __call__(self, console: Any, options: Any, panel: HelpPanel) -> None:
        for part in _by_stage(panel) if len(panel.entries) > LONGEST_UNSPLIT else [panel]:
            super().__call__(console, options, part)


def _by_stage(panel: HelpPanel) -> list[HelpPanel]:
    parts = {title: panel.copy(title=title, entries=[]) for title in [panel.title, *STAGES]}
    for entry in panel.entries:
        option = entry.names[0].removeprefix("--").replace("-", "_")
        title = next((title for title in STAGES if option in _options(title)), panel.title)
        parts[title].entries.append(entry)
    return [part for part in parts.values() if part.entries]


def _options(title: str) -> set[str]:
    paths = [path.split(".") for path in STAGES[title].split()]
    models = [
        getattr(importlib.import_module(f"cellgraph.settings.{module}"), name) for module, name in paths
    ]
    return {option for model in models for option in model.model_fields}
