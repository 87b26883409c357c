"""What the commands share: parameter types and the exit status."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from cellgraph.settings.base import Settings

FLAT = Parameter(name="*")
OutputFolder = Annotated[Path, Parameter(name=["--output", "-o"], help="Folder for the results.")]
OutputFile = Annotated[Path, Parameter(name=["--output", "-o"], help="File to write.")]
Config = Annotated[Path | None, Parameter(help="TOML file of settings. Options given here take precedence.")]


def keywords(settings: Settings | None, config: Path | None) -> dict[str, Any]:
    """The options that the user typed, as keywords for the Python function behind a command."""
    return {"config": config, **(settings.given() if settings else {})}


def exit_status(failures: Mapping[str, str]) -> int:
    """List the samples that failed, and give the status that says whether any did."""
    for name, reason in failures.items():
        print(f"Skipped {name}: {reason}", file=sys.stderr)
    return 1 if failures else 0
