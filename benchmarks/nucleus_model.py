"""What the nucleus model's card reports besides detection: the types, and counts at another resolution."""

import numpy as np
import pandas as pd
from skimage.transform import rescale

import cellgraph as cg
from benchmarks.common import data_folder
from benchmarks.nuclei_scores import f1, match_dots
from benchmarks.segmentation import annotated
from cellgraph.imaging.learned.contract import NUCLEUS_TYPES

SMALLEST_DIAMETER = 6


def print_types(folder):
    """A nucleus is right when it is matched with a dot and has that dot's type."""
    counts = np.zeros((len(NUCLEUS_TYPES), 3))
    for row in pd.read_csv(folder / "samples.csv").query("split == 'validation'").itertuples():
        dots = pd.read_csv(folder / row.truth).replace("tumor_epithelial", "tumour")
        cells = cg.find_cells(folder / row.file, nucleus_types=True).cells
        partners, types = match_dots(cells.points, dots[["x", "y"]].to_numpy()), np.array(cells.cell_type)
        for place, name in enumerate(NUCLEUS_TYPES):
            own = partners[dots["type"] == name]
            counts[place] += (types[own[own >= 0]] == name).sum(), (types == name).sum(), len(own)
    print("F1 by type:", *(f"{name} {f1(one):.3f}" for name, one in zip(NUCLEUS_TYPES, counts, strict=True)))


def print_halved(folder):
    counts = []
    for image in annotated(folder, "validation"):
        if image.diameter >= 2 * SMALLEST_DIAMETER:
            colour = -1 if image.pixels.ndim == 3 else None
            half = rescale(image.pixels, 0.5, channel_axis=colour, preserve_range=True, anti_aliasing=False)
            counts.append(
                [len(cg.find_cells(one).cells) for one in (image.pixels, half.astype(image.pixels.dtype))]
            )
    whole, halved = np.transpose(counts)
    change = halved / whole - 1
    print(
        f"{folder.name} at half the resolution: {halved.sum() / whole.sum() - 1:+.1%} nuclei in all; "
        f"{(abs(change) <= 0.05).sum()} of {len(change)} images within 5%",
        flush=True,
    )


if __name__ == "__main__":
    print_types(data_folder() / "nuclei" / "brca-m2c")
    for name in ("dsb2018", "bsst265", "tnbc", "brca-m2c"):
        print_halved(data_folder() / "nuclei" / name)
