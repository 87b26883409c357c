"""Options of the commands that lead from files to a feature table."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from cellgraph.settings.base import Settings
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.features import FeatureSettings
from cellgraph.settings.graphs import GraphSettings
from cellgraph.settings.reading import ReadSettings
from cellgraph.settings.segmentation import SegmentSettings
from cellgraph.settings.stitching import StitchSettings


class RecipeSettings(FeatureSettings, GraphSettings, SegmentSettings, StitchSettings, ReadSettings):
    """Every option that can change a feature's value."""


class TypeSettings(Settings):
    types: Path | None = None
    """Table with the columns cell_type and new_type, to merge types. A new_type of `drop` leaves them out."""


class LabelSettings(Settings):
    save_labels: bool = False
    """Write label images and masks where they are not written anyway: in a study, and for whole slides."""


class PerCellSettings(Settings):
    per_cell: bool = False
    """Also write each cell's own graph values."""


class DetailSettings(PerCellSettings):
    map_window: Annotated[float, Field(gt=0)] | None = None
    """Also map the features across each sample, in square windows of this side."""

    map_feature: str = "average_degree"
    """The feature that the maps' pictures show. Their table has all."""


class SegmentCommandSettings(ExecutionSettings, LabelSettings, SegmentSettings, StitchSettings, ReadSettings):
    pass


class GraphCommandSettings(PerCellSettings, GraphSettings, ReadSettings):
    pass


class FeatureCommandSettings(
    ExecutionSettings, DetailSettings, TypeSettings, FeatureSettings, GraphSettings, ReadSettings
):
    pass
