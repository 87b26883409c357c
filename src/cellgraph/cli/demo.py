"""`cellgraph demo`."""

from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, exit_status, keywords
from cellgraph.settings.study import DemoSettings


def demo(
    *, output: OutputFolder, settings: Annotated[DemoSettings | None, FLAT] = None, config: Config = None
) -> int:
    """Simulate a study of control and treated glands, as microscope tiles, and run it.

    Example: cellgraph demo -o demo-results
    """
    study = cellgraph.demo(output, **keywords(settings, config))
    print(study.answer)
    print(f"Report: {study.report}")
    return exit_status(study.failures)
