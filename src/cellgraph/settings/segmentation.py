"""Options of finding nuclei, compartments and regions in images."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from cellgraph.settings.base import Names, Only, Settings, pairs, split_commas

Length = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
GRID = Only("method", ("grid",))


class SegmentSettings(Settings):
    method: Literal["auto", "model", "watershed", "hessian", "grid"] = "auto"
    """How nuclei are found. `auto` is the learned model for planes and the watershed for stacks."""

    nucleus_diameter: Length | None = None
    """Typical diameter of a nucleus, in µm, or in pixels where there is no scale. By default, estimated."""

    stain: Literal["auto", "fluorescence", "brightfield"] = "auto"
    """Whether nuclei are bright on dark, or dark on bright as in H&E. By default, recognised."""

    channels: Names = ()
    """Channels by name or 0-based index, such as nuclei=1,marker=0. A marker splits the tissue in two."""

    compartments: Names = ()
    """Names for the marker's (or mask's) side and the other side, or the GeoJSON classes to use as types."""

    leave_out: Names = ()
    """GeoJSON classes whose cells are left out, or `region` to leave out each sample's whole region."""

    keep_glass: bool = False
    """Do not leave out bare glass or, on whole slides, areas that are out of focus."""

    nucleus_types: Annotated[bool, Only("method", ("auto", "model"))] = False
    """Type the nuclei of H&E as tumour, lymphocyte or stromal. Learned from breast cancer only."""

    slab_depth: Annotated[int, Field(ge=2)] | None = None
    """Find the nuclei of a stack in projections of overlapping slabs this many slices deep."""

    slab_overlap: Share = 0.25
    """Share of a slab that it has in common with the next."""

    blob_roundness: Annotated[Share, Only("method", ("hessian",))] = 0.15
    """Least ratio of a blob's weakest to its strongest curvature. Ridges have 0 and discs 1."""

    grid_size: Annotated[Length | None, GRID] = None
    """Side of a grid square. By default, the nucleus diameter."""

    grid_threshold: Annotated[Share, GRID] = 0.25
    """A square is a node when more than this share of it has a cell colour."""

    colours: Annotated[int, Field(ge=2, le=16), GRID] = 4
    """Number of colour clusters."""

    cell_colours: Annotated[tuple[Annotated[int, Field(ge=0)], ...], BeforeValidator(split_commas), GRID] = ()
    """The clusters that are cells, counted from 0, the darkest. By default, the most strongly stained."""

    colour_centres: Annotated[tuple[float, ...], BeforeValidator(split_commas), GRID] = ()
    """L, a and b of each colour cluster in turn. By default, found from all the images."""

    shared_diameters: Names = ()
    """Nucleus diameters for several magnifications, as PIXEL_SIZE=DIAMETER pairs. By default, estimated."""

    @field_validator("channels")
    @classmethod
    def _known_roles(cls, channels: tuple[str, ...]) -> tuple[str, ...]:
        roles = pairs(channels, "channels")
        if len(roles) < len(channels) or set(roles) - {"nuclei", "marker"}:
            raise ValueError("Give nuclei=CHANNEL, marker=CHANNEL or both, once each")
        return channels

    @field_validator("compartments")
    @classmethod
    def _distinct_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(names)) < len(names) or {"", "all"} & set(names):
            raise ValueError("The names must differ, and none may be blank or 'all'")
        return names

    @field_validator("shared_diameters")
    @classmethod
    def _positive_pairs(cls, items: tuple[str, ...]) -> tuple[str, ...]:
        numbers = [float(part) for pair in pairs(items, "shared_diameters").items() for part in pair]
        if not all(0 < number < float("inf") for number in numbers):
            raise ValueError("Pixel sizes and diameters must be positive")
        return items

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.colour_centres) not in (0, 3 * self.colours):
            raise ValueError(f"--colour-centres needs three numbers for each of the {self.colours} --colours")
        if max(self.cell_colours, default=0) >= self.colours:
            raise ValueError(f"--cell-colours must lie between 0 and {self.colours - 1}")
        if "slab_overlap" in self.model_fields_set and self.slab_depth is None and self.slab_overlap != 0.25:
            raise ValueError("--slab-overlap applies only with --slab-depth")
        if self.channel("marker") is not None and len(self.compartments) not in (0, 2):
            raise ValueError("With a marker, --compartments takes two names, such as epithelium,mesenchyme")
        return self

    def channel(self, role: str) -> str | None:
        """The channel given for `nuclei` or `marker`."""
        return pairs(self.channels, "channels").get(role)

    def diameter_at(self, pixel_size: float | None) -> float | None:
        """The diameter that is fixed for this magnification or the nearest one, if any is."""
        if self.nucleus_diameter or not (self.shared_diameters and pixel_size):
            return self.nucleus_diameter
        known = {float(size): float(value) for size, value in pairs(self.shared_diameters, "").items()}
        return known[min(known, key=lambda size: max(size / pixel_size, pixel_size / size))]
