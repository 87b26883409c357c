"""One simulated gland at every step, as tables in the gland's own unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import ALL, Cells, Image
from cellgraph.geometry.clefts import Cleft, cleft_table
from cellgraph.growth.gland import Gland, as_gland
from cellgraph.growth.measuring import STEP_COLUMNS, gland_features
from cellgraph.growth.parameters import Parameters
from cellgraph.growth.simulation import State, states
from cellgraph.settings.growth import GrowthSettings


@dataclass(frozen=True, eq=False, repr=False)
class Growth(Sequence[Gland]):
    """`growth[step]` is the gland after that step, with its `cells` and `outline`. A cell keeps its row."""

    start: Gland
    parameters: Parameters
    states: Sequence[State]

    @classmethod
    def of(cls, start: Gland, parameters: Parameters, replicate: int = 0) -> Growth:
        return cls(start, parameters, list(states(start, parameters, replicate)))

    def __repr__(self) -> str:
        return f"Growth({len(self) - 1} steps, {len(self.start.cells):,} to {len(self.states[-1].points):,} cells)"

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, step: Any) -> Any:
        if isinstance(step, slice):
            return [self[one] for one in range(len(self))[step]]
        state, number = self.states[step], range(len(self))[step]
        if not number:
            return self.start
        cells = Cells(self._placed(state.points), unit=self.start.cells.unit, sample=self._name(number))
        return Gland(cells, self._placed(state.ring))

    @cached_property
    def features(self) -> pd.DataFrame:
        """A feature table with a row per step."""
        rows = [
            {"sample": self._name(step), "compartment": ALL}
            | gland_features(self[step], self.parameters, self.clefts_at(step))
            for step in range(len(self))
        ]
        return pd.DataFrame(rows)

    @property
    def steps(self) -> pd.DataFrame:
        """The table of steps.csv."""
        return step_table(self.features).rename_axis("step").reset_index().assign(unit=self._unit)

    @property
    def cells(self) -> pd.DataFrame:
        """Every cell at every step."""
        counts = [len(state.points) for state in self.states]
        steps = np.repeat(np.arange(len(self)), counts)
        x, y = np.vstack([gland.cells.points for gland in self]).T
        sample = pd.Categorical.from_codes(steps, pd.Index(map(self._name, range(len(self)))))
        rows = np.concatenate([np.arange(count) for count in counts])
        unit = pd.Categorical.from_codes(np.zeros_like(steps), pd.Index([self._unit]))
        return pd.DataFrame({"sample": sample, "step": steps, "cell": rows, "x": x, "y": y, "unit": unit})

    @property
    def outlines(self) -> pd.DataFrame:
        """The outline's points, in order, at every step."""
        return self._by_step([pd.DataFrame(gland.outline, columns=["x", "y"]) for gland in self])

    @property
    def clefts(self) -> pd.DataFrame:
        """Every cleft at every step. It keeps its number while it lasts."""
        tables = []
        for step, state in enumerate(self.states):
            table = cleft_table(self[step].outline, self.clefts_at(step))
            table.insert(0, "cleft", np.array([track.number for track in state.tracks], int))
            tables.append(table.assign(state=pd.array([track.state for track in state.tracks], object)))
        return self._by_step(tables)

    @property
    def births(self) -> pd.DataFrame:
        """Each daughter where it was placed, beside its parent's place in the step before."""
        tables = []
        for state in self.states:
            births, count = state.births, len(state.points)
            x, y = self._placed(births.places).T
            kind = np.where(births.peripheral, "peripheral", "internal")
            rows = np.arange(count - len(x), count)
            tables.append(
                pd.DataFrame({"cell": rows, "parent": births.parents, "kind": kind, "x": x, "y": y})
            )
        return self._by_step(tables)

    def clefts_at(self, step: int) -> list[Cleft]:
        return [one.scaled(self.parameters.spacing) for one in self.states[step].clefts]

    @property
    def _unit(self) -> str:
        return self.start.cells.unit or ""

    def _name(self, step: int) -> str:
        return f"step_{step:0{len(str(len(self) - 1))}d}"

    def _placed(self, points: NDArray) -> NDArray:
        return points * self.parameters.spacing + self.start.cells.points.mean(axis=0)

    def _by_step(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        joined = pd.concat(tables, keys=range(len(self)), names=["step", None])
        return joined.reset_index("step").reset_index(drop=True).assign(unit=self._unit)


def step_table(features: pd.DataFrame) -> pd.DataFrame:
    return features[list(STEP_COLUMNS.values())].set_axis(list(STEP_COLUMNS), axis=1)


def simulate_growth(
    start: Any, *, outline: Any = None, compartment: str | None = None, **options: Any
) -> Growth:
    """Grow a gland from a `Tissue`, `Cells` or (n, 2) points, with the model's options of `cellgraph grow`.

    `outline` is (n, 2) points around the gland, and `collagen` a channel of the tissue's image or an `Image`.

    >>> growth = simulate_growth(np.mgrid[:12, :12].reshape(2, -1).T, steps=3, egf=0)
    >>> growth.steps["cells"].tolist()
    [144, 144, 144, 144]
    """
    gland = as_gland(start, outline=outline, compartment=compartment)
    return Growth.of(gland, parameters_from(gland, options))


def parameters_from(start: Gland, options: dict[str, Any]) -> Parameters:
    image = options.pop("collagen") if isinstance(options.get("collagen"), Image) else None
    return Parameters.of(start, GrowthSettings.of(**options), image)
