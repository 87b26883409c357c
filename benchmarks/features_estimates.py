"""How far are the estimates from `--exact`, on four regions of a spleen? It takes about five minutes."""

import numpy as np
import pandas as pd

import cellgraph as cg
from benchmarks.spleen import crop
from cellgraph.features import describe

# Cells, place and radius. At 12 the tissue barely holds together; at 20 it is densely linked.
TISSUES = [
    (20_000, (0.25, 0.25), 15),
    (20_000, (0.75, 0.3), 12),
    (20_000, (0.3, 0.75), 20),
    (50_000, (0.7, 0.7), 15),
]
LARGEST_FULL_SPECTRUM = 20_000
SEEDS = range(3)


def exact_values(graph):
    """Where the full spectrum would take too long, its two slopes stay estimates and are not compared."""
    if len(graph) <= LARGEST_FULL_SPECTRUM:
        return cg.measure(graph, exact=True)
    return cg.measure(graph, estimate_above=len(graph))


def errors(estimate, exact):
    """Relative errors in percent. A value that is not marked as estimated must be the exact one."""
    marked = estimate.attrs["estimated"]
    np.testing.assert_allclose(estimate.drop(marked), exact.drop(marked), rtol=1e-6, atol=1e-6)
    return (100 * (estimate / exact - 1))[marked].drop(exact.attrs["estimated"])


def report(exact_values=exact_values):
    worst = {}
    for count, place, radius in TISSUES:
        graph = cg.radius_graph(crop(count, place), radius=radius)
        exact = exact_values(graph)
        found = pd.concat([errors(cg.measure(graph, seed=seed), exact) for seed in SEEDS], axis=1)
        worst[f"{count:,}, r={radius}"] = found.abs().max(axis=1)
    table = pd.DataFrame(worst)
    print(f"Largest error over {len(SEEDS)} seeds, in percent")
    print(table.assign(family=[describe(name).family for name in table.index]).round(2).to_string())


if __name__ == "__main__":
    report()
