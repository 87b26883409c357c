"""Clefts start, deepen and stop. Lengths are in cell diameters, and places are complex numbers."""

import math
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cellgraph.geometry.clefts import Cleft
from cellgraph.geometry.rings import as_complex, as_points, ring_area
from cellgraph.growth.level_set import HALF_GAP, RING_STEP, LevelSet, outward_normals

MIN_DEPTH = 1.0
FIRST_DEPTH = 1.8
FASTEST = 2.0
"""No cleft gains more in a step."""
THINNEST_NECK = 4.5
DEEPEST = 0.9
"""As a share of the radius of a disc with the gland's area, so that no cleft runs on past the middle."""

_SAME_CLEFT = 3.0
_HEADING_FROM = round(3 / RING_STEP)
_FREE_SPACE = 2.5


@dataclass(frozen=True)
class Track:
    """One cleft over time. `aim` is the depth that it should have."""

    number: int
    tip: complex
    aim: float
    steps_left: int
    state: Literal["started", "deepening", "blocked", "stopped"] = "started"


class Clefting:
    """Follows the clefts of one gland from step to step. The three values already allow for EGF."""

    def __init__(self, random: np.random.Generator, rate: float, lifetime: float, bud_size: float) -> None:
        self._random, self._rate, self._lifetime, self._bud_size = random, rate, lifetime, bud_size
        self._numbers = count(1)
        self._expected: list[Track] = []

    def recognise(self, ring: NDArray, clefts: list[Cleft]) -> list[Track]:
        """The track of each cleft that was found. One that nothing led up to starts a new track."""
        tracks = []
        for cleft in clefts:
            tip = complex(*ring[cleft.centre])
            track = min(self._expected, key=lambda track: abs(track.tip - tip), default=None)
            if track and abs(track.tip - tip) < _SAME_CLEFT:
                self._expected.remove(track)
            else:
                track = self._new_track(tip, cleft.depth)
            tracks.append(replace(track, tip=tip, number=track.number or next(self._numbers)))
        return tracks

    def advance(
        self, ring: NDArray, boundary: LevelSet, clefts: list[Cleft], tracks: list[Track]
    ) -> tuple[NDArray, NDArray]:
        """The points that each cleft's end is cut from and to. `ring` has the rows that `clefts` name."""
        places = as_complex(ring)
        deepest = DEEPEST * math.sqrt(ring_area(ring) / math.pi)
        moves = [self._deepen(places, boundary, deepest, *both) for both in zip(clefts, tracks, strict=True)]
        moves += self._start(ring, boundary, [cleft.centre for cleft in clefts])
        self._expected = [track for track, _ in moves]
        tips, headings = (
            np.array([(track.tip, heading) for track, heading in moves], complex).reshape(-1, 2).T
        )
        return as_points(tips - (HALF_GAP + FASTEST + 1.5) * headings), as_points(tips - HALF_GAP * headings)

    def _new_track(self, tip: complex, depth: float) -> Track:
        return Track(0, tip, depth, round(self._lifetime * self._random.uniform(0.5, 1.5)))

    def _deepen(
        self, places: NDArray, boundary: LevelSet, deepest: float, cleft: Cleft, track: Track
    ) -> tuple[Track, complex]:
        left, tip, right = places[[cleft.left, cleft.centre, cleft.right]]
        inward = 1j * _unit(right - left)
        walls = places.take([cleft.centre - _HEADING_FROM, cleft.centre + _HEADING_FROM], mode="wrap")
        heading = _unit(_unit(tip - walls.mean()) + 0.3 * inward)
        depth = ((tip - left) / inward).real
        track = replace(track, steps_left=track.steps_left - 1)
        room = track.aim < deepest and _has_room(boundary, tip + self._rate * heading, heading)
        if track.steps_left < 0:
            track = replace(track, state="stopped")
        elif room:
            track = replace(track, state="deepening", aim=track.aim + self._rate)
        else:
            track = replace(track, state="blocked")
        # The tip gives way to the growing buds, or cuts in, by as much as brings the cleft to its depth.
        move = np.clip(track.aim - depth, -1, room * min(self._rate + 0.5, FASTEST))
        aim = float(np.clip(track.aim, depth + move - 1, depth + move + 1))
        return replace(track, tip=tip + move * heading, aim=aim), heading

    def _start(self, ring: NDArray, boundary: LevelSet, centres: list[int]) -> list[tuple[Track, complex]]:
        """Part each bud whose free surface, outside the clefts, has outgrown the bud size."""
        normals = outward_normals(ring)
        free = np.cumsum(boundary.at(ring + _FREE_SPACE * normals) < -0.8 * _FREE_SPACE) * RING_STEP
        firsts = free[centres] if centres else self._random.uniform(0, free[-1], 1)
        moves = []
        for first, length in zip(firsts, np.diff(firsts, append=firsts[0] + free[-1]), strict=True):
            new = int(length / (self._bud_size * self._random.uniform(1, 1.3)))
            # A gland without clefts needs one more to fall into as many buds.
            parts = np.arange(0 if new and not centres else 1, new + 1)
            shares = (parts + self._random.uniform(-0.2, 0.2, len(parts))) / (new + 1)
            for row in np.searchsorted(free, (first + shares * length) % free[-1]):
                heading = -complex(*normals[row])
                tip = complex(*ring[row]) + FIRST_DEPTH * heading
                if _has_room(boundary, tip, heading):
                    moves.append((self._new_track(tip, FIRST_DEPTH), heading))
        return moves


def _has_room(boundary: LevelSet, tip: complex, heading: complex) -> bool:
    """Whether a cut to `tip` leaves a neck ahead of it."""
    ahead = as_points(np.array([tip + THINNEST_NECK / 2 * heading]))
    return bool(boundary.at(ahead)[0] > 0.45 * THINNEST_NECK)


def _unit(vector: complex) -> complex:
    return vector / max(abs(vector), 1e-12)
