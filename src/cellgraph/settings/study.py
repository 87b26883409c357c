"""Options of `run`, `demo` and `predict`."""

from typing import Annotated

from pydantic import Field

from cellgraph.settings.analysis import ClassifySettings
from cellgraph.settings.base import Names
from cellgraph.settings.comparison import CompareSettings, CorrelateSettings
from cellgraph.settings.execution import ExecutionSettings, SeedSettings
from cellgraph.settings.pipeline import DetailSettings, LabelSettings, RecipeSettings, TypeSettings
from cellgraph.settings.reading import ReadSettings


class RunSettings(
    ExecutionSettings,
    DetailSettings,
    LabelSettings,
    CorrelateSettings,
    CompareSettings,
    ClassifySettings,
    TypeSettings,
    RecipeSettings,
):
    compare_compartments: bool = False
    """Also test how well the compartments are told from each other, within each label."""

    preview: bool = False
    """Only segment a few fields of each image, to check the nuclei and estimate the time and disk needed."""


class PredictSettings(ExecutionSettings, ReadSettings):
    channels: Names = ()
    """For a grader of acini, the new images' channels where they differ, such as nuclei=0,basal=1,lateral=2."""


class DemoSettings(ExecutionSettings, SeedSettings):
    glands: Annotated[int, Field(ge=1, le=500)] = 12
    """Number of glands in each group."""
