"""Options of the edge rules."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from cellgraph.core.errors import InputError
from cellgraph.settings.base import Names, Only, flag, split_commas
from cellgraph.settings.execution import SeedSettings

PointRule = Literal["radius", "waxman", "power-law", "knn", "delaunay", "mst", "gabriel"]
SimpleRule = Literal[PointRule, "contact", "similar"]
Length = Annotated[float, Field(gt=0)]

COMPOUND_RULES = ("hierarchical", "ecm", "stain", "markers")

_SIMPLE_OPTIONS = {
    "radius": ("radius", "waxman", "power-law", "similar"),
    "max_length": ("delaunay", "gabriel", "mst", "waxman", "power-law"),
    "link_scale": ("waxman", "power-law"),
    "contact_gap": ("contact",),
    "alike": ("similar",),
    "alike_within": ("similar",),
}
# These hold no length, so they serve the graph between glands too.
_TWO_LEVEL_OPTIONS = {
    "metric": ("radius",),
    "k": ("knn",),
    "mutual": ("knn",),
    "link_alpha": ("waxman", "power-law"),
    "link_beta": ("waxman",),
}


class GraphSettings(SeedSettings):
    """Which cells are linked."""

    rule: Literal[SimpleRule, "hierarchical", "ecm", "stain", "markers"] = "radius"
    """The edge rule."""

    radius: Annotated[tuple[Length | Literal["nuclei"], ...], BeforeValidator(split_commas)] = ()
    """Link radius, or 'nuclei' for five nuclear radii; several give a graph each. 20 µm or else derived."""

    metric: Annotated[float, Field(ge=1)] | Literal["euclidean", "manhattan", "chebyshev"] = "euclidean"
    """Distance of the radius rule: euclidean, manhattan, chebyshev, or the order p of an Lp metric."""

    k: Annotated[int, Field(ge=1)] = 6
    """Number of nearest neighbours, for knn."""

    mutual: bool = False
    """For knn, link two cells only if each is among the other's nearest, not if either is."""

    max_length: Length | Literal["none"] | None = None
    """Longest edge of delaunay (derived by default; 'none' lifts it), gabriel, mst, waxman and power-law."""

    link_alpha: Length | None = None
    """For waxman, the chance of a link at distance 0 (default 1). For power-law, the exponent (default 4)."""

    link_beta: Length | None = None
    """For waxman, the decay length as a share of the sample's largest distance, in place of --link-scale."""

    link_scale: Length | None = None
    """Decay length of waxman, or the distance at which power-law starts to fall. Derived by default."""

    contact_gap: Annotated[float, Field(ge=0)] = 0
    """For contact, the widest gap between two outlines that still counts as touching."""

    alike: Names = ()
    """For similar, the columns to compare. By default, size and eccentricity."""

    alike_within: Annotated[float, Field(ge=0)] = 0.25
    """For similar, how far two values may differ, as a share of the larger."""

    cell_rule: Annotated[SimpleRule, Only("rule", COMPOUND_RULES)] = "radius"
    """The rule between cells that hierarchical, ecm, stain and markers build on."""

    gland_rule: Annotated[PointRule, Only("rule", ("hierarchical",))] = "gabriel"
    """The rule between the centres of glands."""

    gland_length: Annotated[Length | None, Only("rule", ("hierarchical",))] = None
    """The radius, link scale or longest edge of the rule between glands."""

    gland_cells: Annotated[int, Field(ge=1), Only("rule", ("hierarchical",))] = 3
    """Fewest linked cells that count as a gland."""

    matrix_classes: Annotated[int, Field(ge=1, le=20), Only("rule", ("ecm",))] = 3
    """Number of colour classes of the matrix around the cells."""

    matrix_colours: Annotated[Names, Only("rule", ("ecm",))] = ()
    """The classes' colours, each as L/a/b or as log intensities by channel. Found by default."""

    edge_stain: Annotated[str | None, Only("rule", ("stain",))] = None
    """The channel to read between two nuclei; for a colour image also hematoxylin, eosin or dab."""

    edge_threshold: Annotated[float | Literal["none"] | None, Only("rule", ("stain",))] = None
    """Least mean stain along an edge. Found by default; 'none' keeps every edge, with its weight."""

    markers: Annotated[Names, Only("rule", ("markers",))] = ()
    """Columns or channels that get a graph each, as NAME or NAME=THRESHOLD. By default, every channel."""

    @property
    def simple_rule(self) -> str:
        """The rule between cells."""
        return self.cell_rule if self.rule in COMPOUND_RULES else self.rule

    @property
    def marker_names(self) -> tuple[str, ...]:
        return tuple(item.rsplit("=", 1)[0].strip() for item in self.markers)

    @property
    def needs_labels(self) -> bool:
        return self.simple_rule == "contact"

    @property
    def needs_image(self) -> bool:
        return self.rule in ("ecm", "stain")

    def _refuse_unused(self) -> None:
        super()._refuse_unused()
        for name, rules in (_SIMPLE_OPTIONS | _TWO_LEVEL_OPTIONS).items():
            for_glands = self.rule == "hierarchical" and name in _TWO_LEVEL_OPTIONS
            used = self.simple_rule in rules or (for_glands and self.gland_rule in rules)
            if not used and name in self.model_fields_set:
                option = "cell_rule" if self.rule in COMPOUND_RULES else "rule"
                raise InputError(f"{flag(name)} applies only with {flag(option)} {' or '.join(rules)}.")
        if self.rule == "stain" and self.edge_stain is None:
            raise InputError("--rule stain needs --edge-stain, the channel to read between the nuclei.")
        if len(self.radius) > 1 and self.rule in COMPOUND_RULES:
            raise InputError(f"--rule {self.rule} takes one --radius, not {len(self.radius)}.")
