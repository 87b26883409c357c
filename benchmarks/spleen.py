"""Real tissue of any size, from one section of a spleen."""

from functools import cache

import numpy as np
import pandas as pd

import cellgraph as cg
from benchmarks.common import data_folder


@cache
def section():
    return pd.read_parquet(data_folder() / "spleen" / "cells.parquet")


def crop(count, place=(0.5, 0.5)):
    """A square of this many cells. `place` gives its centre in shares of the section's width and height."""
    points = section()[["x", "y"]].to_numpy(float)
    centre = points.min(axis=0) + np.ptp(points, axis=0) * place
    rows = abs(points - centre).max(axis=1).argsort(kind="stable")[:count]
    return cg.Cells(points[rows], cell_type=section()["cell_type"].to_numpy()[rows], unit="um")


def mirrored(count):
    """A square of this many cells from three by three mirror images of the section."""
    points = section()[["x", "y"]].to_numpy(float)
    points = points - points.min(axis=0) + 1
    side = points.max(axis=0) + 1
    places = [np.array(place) for place in np.ndindex(3, 3)]
    points = np.concatenate([place * side + np.where(place % 2, side - points, points) for place in places])
    rows = points.max(axis=1).argsort(kind="stable")[:count]
    types = np.tile(section()["cell_type"].to_numpy(), len(places))
    return cg.Cells(points[rows], cell_type=types[rows], unit="um")
