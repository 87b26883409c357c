"""A network against what is known of its genes, and against the next stage's."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from cellgraph.embryos.network import GeneNetwork
from cellgraph.embryos.similarity import pair_correlations, unit_rows
from cellgraph.stats import q_values

RELABELLINGS = 999
CHANGES = ("kept", "gained", "lost")


def enrichment(genes: pd.DataFrame, annotations: pd.DataFrame) -> pd.DataFrame:
    """Each community against each term, with all of the stage's genes as the background.

    Every pair of a community and a term counts as a test, but only those that share a gene are listed.
    """
    from scipy.stats import hypergeom

    annotated = annotations[["gene", "term"]].drop_duplicates().merge(genes[["gene", "community"]])
    sizes, terms = (
        genes.loc[genes["community"] > 0, "community"].value_counts(),
        annotated["term"].value_counts(),
    )
    members = annotated[annotated["community"] > 0].sort_values("gene").groupby(["community", "term"])["gene"]
    table = members.agg(overlap="size", genes=" ".join).reset_index()
    table.insert(3, "community_size", table["community"].map(sizes))
    table.insert(4, "term_size", table["term"].map(terms))
    table.insert(5, "stage_genes", len(genes))
    overlap, size, term = table[["overlap", "community_size", "term_size"]].to_numpy(int).T
    p_values = hypergeom.sf(overlap - 1, len(genes), term, size)
    table.insert(6, "fold", overlap * len(genes) / (size * term))
    table.insert(7, "p_value", p_values)
    # The tests that are not listed have a p-value of 1, so they only scale the q-values.
    table.insert(
        8, "q_value", np.minimum(q_values(p_values) * len(sizes) * len(terms) / max(len(table), 1), 1)
    )
    return table.sort_values(["p_value", "community", "term"], ignore_index=True)


def against_known(
    network: GeneNetwork, known: pd.DataFrame, seed: int
) -> tuple[dict[str, float], pd.DataFrame]:
    """Whether reported pairs are edges more often than other pairs, and the reported pairs that could be."""
    from scipy.stats import hypergeom

    names = pd.Index(network.genes["gene"])
    rows = np.array([names.get_indexer(known[column]) for column in ("gene_a", "gene_b")])
    present = (rows >= 0).all(axis=0)
    first, second = rows[:, present]
    size, edges, tested = len(names), len(network.edges), int(present.sum())
    upper = sparse.csr_array((np.ones(edges, bool), tuple(network.pairs)), shape=(size, size))
    table = known[present].assign(
        r=pair_correlations(unit_rows(network.compared), first, second),
        linked=np.isin(first * size + second, network.pairs[0] * size + network.pairs[1]),
    )
    found = int(table["linked"].sum())
    summary = {"known_pairs": tested, "linked": found} | dict.fromkeys(
        ("expected", "p_value", "p_relabelled"), np.nan
    )
    if tested:
        # Pairs that share a gene are not independent. Shuffling the names keeps both networks' hubs and cliques.
        random, adjacency = np.random.default_rng(seed), sparse.csr_array(upper + upper.T)
        orders = (random.permutation(size) for _ in range(RELABELLINGS))
        as_many = sum(adjacency[order[first], order[second]].sum() >= found for order in orders)
        summary |= {
            "expected": tested * edges / network.possible,
            "p_value": float(hypergeom.sf(found - 1, network.possible, tested, edges)),
            "p_relabelled": (as_many + 1) / (RELABELLINGS + 1),
        }
    return summary, table


def edge_changes(before: GeneNetwork, after: GeneNetwork) -> tuple[dict[str, int], pd.DataFrame]:
    """The edges kept, gained and lost among the genes that have a pattern at both stages."""
    shared = pd.Index(sorted(set(before.genes["gene"]) & set(after.genes["gene"])), dtype=object)
    earlier, later = (_codes(network, shared) for network in (before, after))
    codes = np.union1d(earlier, later)
    first, second = np.divmod(codes, max(len(shared), 1))
    change = np.where(np.isin(codes, earlier), np.where(np.isin(codes, later), 0, 2), 1)
    table = pd.DataFrame(
        {"gene_a": shared[first], "gene_b": shared[second], "change": np.take(CHANGES, change)}
    )
    for column, network in (("r_before", before), ("r_after", after)):
        rows = pd.Index(network.genes["gene"]).get_indexer(shared)
        table[column] = pair_correlations(unit_rows(network.compared), rows[first], rows[second])
    counts = np.bincount(change, minlength=len(CHANGES)).tolist()
    return {"shared_genes": len(shared), **dict(zip(CHANGES, counts, strict=True))}, table


def _codes(network: GeneNetwork, shared: pd.Index) -> NDArray:
    pairs = shared.get_indexer(network.genes["gene"])[network.pairs]
    first, second = pairs[:, (pairs >= 0).all(axis=0)]
    return first * len(shared) + second
