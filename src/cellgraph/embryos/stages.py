"""The networks of all stages, and the tables made from them."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.embryos import checks
from cellgraph.embryos.aligning import PROFILE_COLUMNS
from cellgraph.embryos.combining import Genes
from cellgraph.embryos.network import GeneNetwork, gene_network
from cellgraph.settings.embryos import NetworkSettings

DECIMALS = 5


@dataclass(frozen=True, eq=False)
class Stage:
    """`genes`, `profiles` and `patterns` are in the order of the network's genes."""

    name: str
    network: GeneNetwork
    genes: pd.DataFrame
    profiles: pd.DataFrame
    patterns: NDArray


def build_stages(genes: Genes, order: list[str], settings: NetworkSettings) -> list[Stage]:
    stages = []
    for name in order:
        rows = np.flatnonzero(genes.table["stage"] == name)
        if len(rows):
            own, patterns = genes.table.iloc[rows].drop(columns="stage"), genes.patterns[rows]
            # Rounded first, so that profiles.csv gives the same edges again.
            values = genes.profiles[rows].astype(float).round(DECIMALS)
            profiles = pd.DataFrame(values, pd.Index(own["gene"]), PROFILE_COLUMNS)
            network = gene_network(profiles, patterns=patterns, **settings.given())
            stages.append(Stage(name, network, own.merge(network.genes), profiles, patterns))
    return stages


def stage_tables(
    stages: list[Stage], annotations: pd.DataFrame | None, known: pd.DataFrame | None, seed: int
) -> dict[str, pd.DataFrame]:
    """By the name of its file, each table that applies."""
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def add(table: str, rows: pd.DataFrame | dict, **first: str) -> None:
        frame = pd.DataFrame([rows]) if isinstance(rows, dict) else rows.reset_index(drop=True)
        parts[table].append(pd.concat([pd.DataFrame(first, frame.index), frame], axis=1))

    for stage in stages:
        network = stage.network
        add("stages", _summary(stage), stage=stage.name)
        add("genes", stage.genes, stage=stage.name)
        add("profiles", stage.profiles.reset_index(), stage=stage.name)
        add("edges", network.edges, stage=stage.name)
        add("pca_weights", network.weights.rename_axis("position").reset_index(), stage=stage.name)
        if annotations is not None:
            terms = annotations[annotations["stage"].isin(["", stage.name])]
            add("enrichment", checks.enrichment(network.genes, terms), stage=stage.name)
        if known is not None:
            summary, pairs = checks.against_known(network, known, seed)
            add("known", summary, stage=stage.name)
            add("known_pairs", pairs, stage=stage.name)
    for before, after in pairwise(stages):
        counts, edges = checks.edge_changes(before.network, after.network)
        add("change_counts", counts, from_stage=before.name, to_stage=after.name)
        add("changes", edges, from_stage=before.name, to_stage=after.name)
    return {
        name: pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
        for name, frames in parts.items()
    }


def _summary(stage: Stage) -> dict[str, float]:
    network, genes = stage.network, stage.genes
    return {
        "genes": len(genes),
        "embryos": int(genes["embryos"].sum()),
        "edges": len(network.edges),
        "edges_if_shuffled": network.by_chance("shuffled"),
        "edges_if_smooth": network.by_chance("smooth"),
        "components": int(genes["component"].max()),
        "communities": int(genes["community"].max()),
        "pc1_percent": network.explained[0],
        "pc2_percent": network.explained[1],
    }
