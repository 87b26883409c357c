"""How a feature and a family of features are declared, and what a family is given to measure."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import ALL, CellGraph, Cells, Tissue
from cellgraph.settings.features import FeatureSettings

Need = Literal["coordinates", "types", "weights", "image", "labels"]


class Size(Enum):
    """How a feature depends on the tissue's extent, and so whether models use it by default."""

    FREE = "no"
    """A larger piece of the same tissue has the same value."""
    COUNT = "in proportion"
    """It is proportional to the number of cells, so models use it per cell."""
    BORDER = "through the border"
    """It drifts as the share of border cells falls, so models prefer its form `replaced_by`."""
    GROWS = "yes"
    """It changes with the extent in another way, so models leave it out."""
    POSE = "no, but follows how the specimen lies"
    """It says how the specimen lay on the slide, so models leave it out."""


@dataclass(frozen=True)
class Feature:
    """One named number.

    `name` may hold placeholders such as `share_{type}`, which `meaning` may repeat.
    `unit` is "", "cells", "hops", "%", "length", "area" and so on; a length is in the working unit.
    `number` is its number in the salivary-gland paper. `per_cell` names the column of `cell_values`
    that it summarises. The registry fills in `family`.
    """

    name: str
    meaning: str
    unit: str = ""
    size: Size = Size.FREE
    number: int | None = None
    replaced_by: str | None = None
    per_cell: str | None = None
    family: str = ""

    @property
    def grows(self) -> bool:
        return self.size in (Size.COUNT, Size.GROWS)


@dataclass(frozen=True)
class Family:
    """Features that are computed together.

    `compute` returns values by name; a declared name that it leaves out is NaN. It is not called for
    an empty compartment or one that lacks any of `needs`. With `whole_only`, it is called for `all` alone.
    `role` says how analyses treat the family: "graph" features are the architecture, "baseline" is what
    architecture must beat, "cells" describes the cells themselves, and "stain" follows the stain and scanner.
    `head_start` is called before any family is computed, to begin a slow step on a spare core.
    """

    name: str
    meaning: str
    features: tuple[Feature, ...]
    compute: Callable[[Subject], Mapping[str, float]]
    needs: tuple[Need, ...] = ()
    whole_only: bool = False
    role: Literal["graph", "baseline", "cells", "stain"] = "graph"
    head_start: Callable[[Subject], None] | None = None


@dataclass(eq=False)
class Subject:
    """One compartment of one sample, as a family sees it.

    `rows` are the compartment's rows of `whole`, in coordinate order. `study` holds label-free values
    that all samples share, as plain data. A family adds the names of its estimates to `estimated`.
    """

    whole: CellGraph
    rows: NDArray[np.intp]
    settings: FeatureSettings
    compartment: str = ALL
    tissue: Tissue | None = None
    study: Mapping[str, Any] = field(default_factory=dict)
    parent: Subject | None = None
    estimated: set[str] = field(default_factory=set)
    _results: dict[Callable, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def once[Result](self, step: Callable[[Subject], Result]) -> Result:
        """`step(self)`, computed once. Use `subject.sample.once` to share it among compartments."""
        if step not in self._results:
            self._results[step] = step(self)
        result = self._results[step]
        return result.result() if isinstance(result, Future) else result

    def begin(self, step: Callable[[Subject], object]) -> None:
        """Start `step(self)` on a spare core, if there is one. `once` then waits for it."""
        from cellgraph.features.parallel import on_spare_core  # Analyses read these types without numba.

        if step not in self._results and (future := on_spare_core(partial(step, self))):
            self._results[step] = future

    @property
    def sample(self) -> Subject:
        """The compartment `all` of the same sample."""
        return self if self.parent is None else self.parent

    @property
    def cells(self) -> Cells:
        """All the sample's cells; `rows` picks the compartment's."""
        assert self.whole.cells is not None, "declare the need for coordinates"
        return self.whole.cells

    @cached_property
    def points(self) -> NDArray[np.float64]:
        """The coordinates of `rows`."""
        return self.cells.points[self.rows]

    @cached_property
    def graph(self) -> CellGraph:
        """The compartment's own graph, with node i for `rows[i]`. Making it costs about a millisecond."""
        return self.whole.take(self.rows)

    @cached_property
    def radius(self) -> float:
        """The link radius or, for a rule without one, the 95th percentile of the sample's edge lengths."""
        if self.parent is not None:
            return self.parent.radius
        if self.whole.rule.radius is not None:
            return float(self.whole.rule.radius)
        return float(np.percentile(self.whole.lengths, 95)) if self.whole.edge_count else np.nan

    def has(self, need: Need) -> bool:
        graph, tissue = self.whole, self.tissue
        return {
            "coordinates": graph.cells is not None,
            "types": graph.node_types is not None
            or (graph.cells is not None and "cell_type" in graph.cells.table),
            "weights": graph.weighted,
            "image": tissue is not None and tissue.image is not None,
            "labels": tissue is not None and tissue.labels is not None,
        }[need]
