"""Options of `acini`."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from cellgraph.settings.base import Names, Settings, pairs
from cellgraph.settings.execution import ExecutionSettings, SeedSettings
from cellgraph.settings.reading import ReadSettings
from cellgraph.settings.stitching import StitchSettings

ROLES = ("nuclei", "basal", "lateral")
Length = Annotated[float, Field(gt=0)]


class AcinusSettings(Settings):
    """Every option that can change an acinus's measurements."""

    channels: Names = ()
    """Channels by name or 0-based index, such as nuclei=2,basal=1,lateral=0. Either marker may be left out."""

    nucleus_diameter: Length | None = None
    """Typical diameter of a nucleus, in µm, or in pixels where there is no scale. By default, estimated."""

    band: Length | None = None
    """Width of the outer band. By default 3 µm, or a tenth of each acinus's radius where there is no scale."""

    radius: Length | None = None
    """Link radius of each acinus's cell graph. By default 20 µm, or 2.5 nucleus diameters with no scale."""

    min_nuclei: Annotated[int, Field(ge=1)] = 4
    """Objects with fewer nuclei are listed and left out."""

    @field_validator("channels")
    @classmethod
    def _known_roles(cls, channels: tuple[str, ...]) -> tuple[str, ...]:
        roles = [role.casefold() for role in pairs(channels, "channels")]
        if channels and (len(set(roles)) < len(channels) or set(roles) - set(ROLES) or "nuclei" not in roles):
            raise ValueError("Give nuclei=CHANNEL and any of basal=CHANNEL and lateral=CHANNEL, once each")
        return channels


class GradingSettings(SeedSettings):
    label: str | None = None
    """Sheet column of the grade; by default `label` or `grade`."""

    patient: str | None = None
    """Sheet column that says which images come from one culture or person. By default each stands alone."""

    line: str | None = None
    """Sheet column of the cell line; by default `line` or `cell_line`."""

    classifier: Literal["svm", "lda", "qda", "naive-bayes", "knn"] = "svm"
    """The classifier that grades and is saved. The report compares all five."""

    grade_on: Literal["section", "all"] = "section"
    """The 15 features of the largest section, which also suit single planes, or all, with 3D and graph ones."""

    permutations: Annotated[int, Field(ge=0, le=100_000)] | None = None
    """Number of label shuffles behind the p-value. By default 199."""


class AciniSettings(ExecutionSettings, GradingSettings, StitchSettings, ReadSettings, AcinusSettings):
    save_labels: bool = False
    """Also write a label image of each sample's acini."""
