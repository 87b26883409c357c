"""Score networks on the held-out part of `train`. This is the only score that models are chosen by."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.nuclei_scores import centres_of, count_centres, count_dots, count_outlines, f1
from cellgraph.imaging.learned import detect_nuclei, estimate_diameter

from .data import SETS, load_examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", type=Path, nargs="+")
    parser.add_argument("--size", type=Path, help="a size network; without one the true diameter is given")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[None])
    parser.add_argument("--all-of", choices=SETS, help="score all train rows of a set that was left out")
    options = parser.parse_args()
    examples = [
        example
        for example in load_examples()
        if (example.group.startswith(options.all_of) if options.all_of else example.held_out)
    ]
    diameters = [
        estimate_diameter(example.pixels, brightfield=example.brightfield, weights=options.size)
        if options.size
        else example.diameter
        for example in examples
    ]
    print("Detection F1 / outline F1")
    for weights in options.networks:
        for threshold in options.thresholds:
            counts = defaultdict(lambda: np.zeros((2, 3)))
            for example, diameter in zip(examples, diameters, strict=True):
                labels = np.zeros(example.pixels.shape[:2], np.int32)
                if diameter:
                    labels = detect_nuclei(
                        example.pixels,
                        diameter=diameter,
                        brightfield=example.brightfield,
                        threshold=threshold,
                        weights=weights,
                    ).labels
                if example.labels is None:
                    counts[example.group][0] += count_dots(centres_of(labels), example.dots[:, :2])
                else:
                    counts[example.group] += (
                        count_centres(centres_of(labels), example.labels),
                        count_outlines(labels, example.labels),
                    )
            scores = (
                f"{group} {f1(found):.3f}/{f1(drawn):.3f}" for group, (found, drawn) in sorted(counts.items())
            )
            print(weights.parent.name, threshold, *scores, sep="  ", flush=True)


if __name__ == "__main__":
    main()
