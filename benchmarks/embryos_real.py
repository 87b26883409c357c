"""The 193 BDGP images: how many are used, how alike a gene's images are, and how well they are oriented.

python -m benchmarks.embryos_real

The collection has every head on the left, which is the truth for orientation. No run is told so.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
from scipy import ndimage
from sklearn.metrics import roc_auc_score

import cellgraph as cg
from benchmarks.common import data_folder
from cellgraph.embryos.aligning import turned
from cellgraph.synthetic.microscope import vignette

HEADS = {"left": 0, "up": 90, "right": 180, "down": 270}


def likeness(study):
    """AUCs for telling pairs of one gene from pairs of two genes, within a stage, as the run oriented them."""
    used = study.tables["embryos"].query("use == 'yes'")
    records = []
    for row in used.itertuples():
        (embryo,) = (found for found in cg.find_embryos(row.file) if found.profile is not None)
        head, dorsal = (np.radians(HEADS[side] - embryo.angle) for side in (row.head, row.dorsal))
        turns = {
            "end": (np.cos(head) < 0) != (embryo.taper < 0),
            "side": (np.sin(dorsal) < 0) != (embryo.bend < 0),
        }
        records.append(turned(embryo.profile, embryo.pattern, **turns))
    first, second = np.triu_indices(len(used), 1)
    gene, stage = used["gene"].to_numpy(), used["stage"].to_numpy()
    first, second = (rows[stage[first] == stage[second]] for rows in (first, second))
    return {
        name: roc_auc_score(
            gene[first] == gene[second], np.corrcoef([v.ravel() for v in values])[first, second]
        )
        for name, values in zip(("profile", "pattern"), zip(*records, strict=True), strict=True)
    }


def on_a_slide(pixels, angle, random):
    """A cut-out embryo, turned and put back on an unevenly lit, noisy ground."""
    canvas = PIL.Image.new("RGB", (480, 400), "white")
    canvas.paste(PIL.Image.fromarray(pixels), (80, 136))
    light = np.asarray(canvas.rotate(-angle, PIL.Image.BICUBIC, fillcolor="white"), np.float32)
    grain = ndimage.gaussian_filter(random.standard_normal(light.shape, np.float32), (0.6, 0.6, 0))
    return (light * (0.8, 0.83, 0.87) * vignette(light.shape[:2], 0.1)[..., None] + 4 * grain).astype(
        np.uint8
    )


def describe(name, study, angles):
    embryos = study.tables["embryos"]
    used = embryos[embryos["use"] == "yes"]
    right = np.cos(np.radians(used["head"].map(HEADS) - used["file"].map(angles))) > 0
    doubted = used["doubtful"].str.contains("head")
    scores = ", ".join(f"{kind} {auc:.3f}" for kind, auc in likeness(study).items())
    print(
        f"{name}: {embryos['status'].value_counts().to_dict()}; heads right {right.sum()} of {len(used)}; "
        f"{doubted.sum()} doubtful, among them {(doubted & ~right).sum()} wrong; AUC {scores}",
        flush=True,
    )


def main():
    source = data_folder() / "embryos" / "bdgp-images"
    sheet = pd.read_csv(source / "images.csv", dtype=str)
    sheet["file"] = [str(source / name) for name in sheet["file"]]
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        study = cg.embryo_networks(sheet, folder / "plain", jobs=1, gallery=0)
        describe("As they come", study, dict.fromkeys(sheet["file"], 0))
        moved = sheet.assign(file=[str(folder / f"{number}.jpg") for number in range(len(sheet))])
        angles = dict(zip(moved["file"], random.uniform(0, 360, len(sheet)), strict=True))
        for old, new in zip(sheet["file"], moved["file"], strict=True):
            pixels = np.asarray(PIL.Image.open(old))[:: random.choice([1, -1])]
            PIL.Image.fromarray(on_a_slide(pixels, angles[new], random)).save(new, quality=92)
        describe("Turned on a slide", cg.embryo_networks(moved, folder / "moved", jobs=1, gallery=0), angles)


if __name__ == "__main__":
    main()
