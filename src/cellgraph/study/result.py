"""A finished study, as its results folder holds it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellgraph import io

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Study:
    """What `run` returns. `Study(folder)` opens earlier results."""

    folder: str | Path

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r}: {self.answer})"

    @cached_property
    def result(self) -> dict[str, Any]:
        """The content of result.json."""
        return json.loads(Path(self.folder, "result.json").read_bytes())

    @property
    def answer(self) -> str:
        return self.result["answer"]

    @property
    def failures(self) -> dict[str, str]:
        """By sample, why it was skipped."""
        return self.result["failures"]

    @property
    def report(self) -> Path:
        return Path(self.folder, "report.html")

    @cached_property
    def features(self) -> pd.DataFrame:
        return io.read_features(Path(self.folder, "features.csv"))
