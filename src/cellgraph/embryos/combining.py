"""From measured objects to oriented embryos, and from those to one profile per gene and stage."""

from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import listed
from cellgraph.embryos import orienting
from cellgraph.embryos.aligning import ALONG, PATTERN, PROFILE_COLUMNS, turned
from cellgraph.embryos.batch import Batch
from cellgraph.embryos.sheet import IMAGE, Warn
from cellgraph.embryos.similarity import unit_rows
from cellgraph.embryos.staining import ACCEPTED

LEVEL = 30
"""Embryos within this many degrees of level can follow a collection's habit."""
_SAID = ["head", "dorsal", "use"]


@dataclass(frozen=True, eq=False)
class Genes:
    """`table` has `stage`, `gene`, `embryos`, `doubtful` and `agreement`, in the order of the two arrays."""

    table: pd.DataFrame
    profiles: NDArray[np.float32]
    patterns: NDArray[np.float32]


def combine(batch: Batch, sheet: pd.DataFrame, warn: Warn) -> tuple[pd.DataFrame, Genes]:
    """The whole embryos with their `head`, `dorsal`, `use` and `doubtful`, and the genes' means."""
    embryos = _with_sheet(batch.objects[batch.objects["embryo"] > 0], sheet, warn)
    use = ((embryos["use"] == "yes") | ((embryos["use"] == "") & (embryos["status"] == ACCEPTED))).to_numpy()
    axis = np.exp(1j * np.radians(embryos["angle"].to_numpy()))
    ends = _Evidence(embryos, "head", -axis, orienting.PER_TAPER * embryos["taper"].to_numpy(), warn)
    sides = _Evidence(embryos, "dorsal", -1j * axis, orienting.PER_BEND * embryos["bend"].to_numpy(), warn)
    end_evidence = ends.stated + ends.shape + ends.habit + orienting.TIE_BREAK
    end = np.where(end_evidence < 0, -1.0, 1.0)

    def side_evidence(rows: NDArray | slice) -> NDArray:
        # An embryo against the habit may be turned or mirrored. With nothing else to go by, it is turned.
        usual = ends.habit[rows] * end[rows] >= 0
        return (
            sides.stated[rows]
            + sides.shape[rows]
            + usual * sides.habit[rows]
            + orienting.TIE_BREAK * end[rows]
        )

    side = np.where(side_evidence(slice(None)) < 0, -1.0, 1.0)
    doubts = np.zeros((2, len(embryos)), bool)
    used = np.flatnonzero(use)
    starts = np.flatnonzero(~embryos.iloc[used].duplicated(["stage", "gene"]))
    records = batch.records(embryos[["lot", "slot"]].to_numpy()[used])
    profiles = np.zeros((len(starts), len(PROFILE_COLUMNS)), np.float32)
    patterns = np.zeros((len(starts), *PATTERN), np.float32)
    summary = np.zeros((len(starts), 3))
    for gene, (start, stop) in enumerate(pairwise([*starts, len(used)])):
        rows, own = used[start:stop], list(islice(records, stop - start))
        lying = np.array([profile for profile, _ in own], float)
        end[rows], doubts[0, rows] = orienting.orient(lying[:, :ALONG], end_evidence[rows])
        side[rows], doubts[1, rows] = orienting.orient(lying[:, ALONG:], side_evidence(rows))
        for place, (row, record) in enumerate(zip(rows, own, strict=True)):
            lying[place], pattern = turned(*record, end=end[row] < 0, side=side[row] < 0)
            patterns[gene] += pattern / len(rows)
        profiles[gene] = lying.mean(axis=0)
        summary[gene] = len(rows), doubts[:, rows].any(axis=0).sum(), _agreement(lying)
    table = embryos.iloc[used[starts]][["stage", "gene"]].reset_index(drop=True)
    table[["embryos", "doubtful"]], table["agreement"] = summary[:, :2].astype(int), summary[:, 2]
    embryos = embryos.assign(
        head=orienting.direction_names(-axis * end),
        dorsal=orienting.direction_names(-1j * axis * side),
        use=np.where(use, "yes", "no"),
        doubtful=np.array(["", "head", "dorsal", "head and dorsal"], object)[doubts[0] + 2 * doubts[1]],
        end_turned=end < 0,
        side_turned=side < 0,
    )
    return embryos, Genes(table, profiles, patterns)


class _Evidence:
    """All that is known of one axis of each embryo before any pattern is looked at."""

    def __init__(
        self, embryos: pd.DataFrame, column: str, pointing: NDArray, cue: NDArray, warn: Warn
    ) -> None:
        self.stated = orienting.stated(embryos[column], pointing)
        self.shape = np.clip(cue, -orienting.MOST_FROM_SHAPE, orienting.MOST_FROM_SHAPE)
        self.habit = orienting.habit(self.shape, embryos["angle"].abs().to_numpy() < LEVEL)
        if len(unusable := embryos[(embryos[column] != "") & (self.stated == 0)]):
            warn(
                f"The sheet's `{column}` is at right angles to what the embryo allows, and was not used, in "
                f"{listed(unusable['file'], 3)}."
            )


def _with_sheet(embryos: pd.DataFrame, sheet: pd.DataFrame, warn: Warn) -> pd.DataFrame:
    """What the sheet says of an embryo by its number, or else of its whole image."""
    numbered = sheet[sheet["embryo"] != ""].astype({"embryo": int})
    of_image = embryos[IMAGE].merge(sheet[sheet["embryo"] == ""], how="left", on=IMAGE)[_SAID]
    of_embryo = embryos[[*IMAGE, "embryo"]].merge(numbered, how="left", on=[*IMAGE, "embryo"])[_SAID]
    found = numbered.merge(embryos[[*IMAGE, "embryo"]], how="left", indicator=True)
    if len(absent := found[found["_merge"] == "left_only"]):
        warn(f"The sheet numbers an embryo that was not found in {listed(absent['file'], 3)}.")
    said = np.full(of_image.shape, "", object)
    for values in (of_image.to_numpy(object), of_embryo.to_numpy(object)):
        said = np.where(pd.notna(values) & (values != ""), values, said)
    return embryos.reset_index(drop=True).assign(**dict(zip(_SAID, said.T, strict=True)))


def _agreement(profiles: NDArray) -> float:
    """The mean correlation between the profiles, without forming every pair."""
    count = len(profiles)
    if count < 2:
        return np.nan
    units = unit_rows(profiles)
    return float((np.square(units.sum(axis=0)).sum() - np.square(units).sum()) / (count * (count - 1)))
