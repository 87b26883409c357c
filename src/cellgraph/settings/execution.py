"""Options that many commands share."""

from typing import Annotated

from pydantic import Field

from cellgraph.settings.base import Settings


class SeedSettings(Settings):
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Seed of every random draw."""


class CoreSettings(Settings):
    jobs: Annotated[int, Field(ge=1)] | None = None
    """Number of processor cores to use. By default, all."""


class ExecutionSettings(CoreSettings):
    """How the work is spread. Nothing here changes a result."""

    scheduler: str | None = None
    """Address of a Dask scheduler to run the samples on."""
