"""Options of `embryos`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from cellgraph.settings.base import Names, Only, Settings, pairs
from cellgraph.settings.execution import ExecutionSettings, SeedSettings

Share = Annotated[float, Field(gt=0, le=1)]


class EmbryoSettings(Settings):
    """Every option that can change what is measured in an image."""

    modality: Literal["auto", "fluorescence", "bright-field"] = "auto"
    """The kind of image. By default it is recognised in each."""

    channels: Annotated[Names, Only("modality", ("auto", "fluorescence"))] = ()
    """Fluorescence channels by name or 0-based index, such as probe=1,nuclei=0. By default green and red."""

    axes: str | None = None
    """Order of an image's axes where the file does not say, such as CYX."""

    plane: str = "max"
    """What is measured of a stack: max (the maximum projection), middle or a plane's number, from 0."""

    floor: Annotated[float, Field(ge=0.01, le=0.9)] = 0.1
    """Pixels below this share of the brightest are taken as background."""

    min_area: Share = 0.002
    """Smallest embryo, as a share of the image's area."""

    max_area: Share = 0.95
    """Largest embryo, as a share of the image's area."""

    min_elongation: Annotated[float, Field(ge=1, le=4)] = 1.4
    """Least length over width of an embryo."""

    profile: Literal["mean", "subtracted", "per-nucleus"] = "mean"
    """Mean intensity across the embryo, the paper's sum less the embryo's shape, or the probe over the nuclei."""

    @field_validator("channels")
    @classmethod
    def _known_roles(cls, channels: tuple[str, ...]) -> tuple[str, ...]:
        roles = sorted(role.casefold() for role in pairs(channels, "channels"))
        if channels and roles != ["nuclei", "probe"]:
            raise ValueError("Give probe=CHANNEL,nuclei=CHANNEL")
        return channels

    @model_validator(mode="after")
    def _some_area(self) -> Self:
        if self.min_area >= self.max_area:
            raise ValueError("--min-area must be less than --max-area")
        return self


class NetworkSettings(SeedSettings):
    similarity: Literal["pearson", "mutual-information", "pattern"] = "pearson"
    """Correlation of the profiles, their normalised mutual information, or correlation of the 2D patterns."""

    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Genes more similar than this are linked. By default 0.75, or 0.5 for mutual information."""

    split_above: Annotated[int, Field(ge=2)] = 10
    """Components with more genes than this are split into communities."""

    @property
    def cut_off(self) -> float:
        return self.threshold or (0.5 if self.similarity == "mutual-information" else 0.75)


class EmbryoStudySettings(ExecutionSettings, NetworkSettings, EmbryoSettings):
    annotations: Path | None = None
    """Table of `gene`, `term` and optionally `stage`. Each community is tested for each term."""

    known: Path | None = None
    """Table of reported interactions, as `gene_a` and `gene_b`, to test the edges against."""

    gallery: Annotated[int, Field(ge=0, le=5000)] = 200
    """Most embryos shown in each of the report's galleries."""
