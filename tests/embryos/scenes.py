"""Patterns and pictures whose truth is known."""

import numpy as np
import pandas as pd
import PIL.Image

from cellgraph.synthetic.embryos import PlacedEmbryo, egg, render_embryos

SHAPE = (300, 320)


def band(centre, width=0.07):
    return lambda along, across: np.exp(-0.5 * ((along - centre) / width) ** 2)


def stripes(along, across):
    return (np.abs(along) < 0.28) * (1 + np.cos(2 * np.pi * along / 0.08)) / 2


def belly(along, across):
    return 1 / (1 + np.exp(-(across - 0.08) / 0.015))


def level(value):
    return lambda along, across: np.full(along.shape, value)


def mixed(along, across):
    return 0.6 * band(-0.25)(along, across) + 0.4 * belly(along, across)


def picture(expression, angle=0, *, length=260, centre=(160, 150), mirrored=False, ellipse=False, **options):
    pattern = egg(expression, taper=0, bend=0) if ellipse else egg(expression)
    return render_embryos([PlacedEmbryo(pattern, centre, length, angle, mirrored)], SHAPE, **options)


def sheet_of(folder, rows):
    """Save each row's `pixels`, and return the path of a sheet with its other columns."""
    for number, row in enumerate(rows):
        row.setdefault("file", f"{number}.png")
        row.setdefault("stage", "4-6")
        if "pixels" in row:
            PIL.Image.fromarray(row.pop("pixels")).save(folder / row["file"], compress_level=1)
    pd.DataFrame(rows).to_csv(folder / "sheet.csv", index=False)
    return folder / "sheet.csv"


def r(first, second):
    return np.corrcoef(first, second)[0, 1]
