"""The user's tables of what is known of the genes: annotations, and reported interactions."""

import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd

from cellgraph import io
from cellgraph.core import InputError, listed
from cellgraph.embryos.sheet import GENE_COLUMNS, Warn, named_column, stage_key, stage_names

TERM_COLUMNS = ("term", "terms", "annotation", "annotations", "go_term", "go", "function", "category")
PAIR_COLUMNS = (
    ("gene_a", "gene_b"),
    ("gene_1", "gene_2"),
    ("source", "target"),
    ("regulator", "target"),
    ("from", "to"),
    ("official_symbol_interactor_a", "official_symbol_interactor_b"),
)


def read_annotations(path: Path, genes: Collection[str], stages: Iterable[str], warn: Warn) -> pd.DataFrame:
    """`gene`, `term` and `stage`, which is "" where a term holds at every stage."""
    table = io.read_table(path, expected=[*GENE_COLUMNS, *TERM_COLUMNS, "stage"], text=True)
    gene, term = named_column(table, GENE_COLUMNS), named_column(table, TERM_COLUMNS)
    if gene and not term and len(others := table.columns.difference([gene, "stage"])) == 1:
        term = others[0]
    found = _two_columns(table, (gene, term) if gene and term else None, ["gene", "term"], genes, path)
    _check_names(set(found["gene"]), genes, path, warn)
    found["stage"] = ""
    if "stage" in table:
        typed, spellings = stage_names(table["stage"].fillna(""), warn), {stage_key(s): s for s in stages}
        found["stage"] = typed.map(lambda stage: spellings.get(stage_key(stage), stage))
        if unmet := set(typed) - {""} and set(spellings.values()) - set(found["stage"]):
            warn(f"{path.name} has no row for the stage {listed(sorted(unmet))}.")
    found = found.assign(term=found["term"].str.split(r"\s*[;|]\s*")).explode("term")
    found = found[found["term"] != ""]
    counts = sorted(found["term"].value_counts().items(), key=lambda item: item[::-1])
    commonest = {_folded(term): term for term, _ in counts}
    found["term"] = found["term"].map({term: commonest[_folded(term)] for term, _ in counts})
    return found.drop_duplicates()


def read_known_pairs(path: Path, genes: Collection[str], warn: Warn) -> pd.DataFrame:
    """Each pair once, as `gene_a` before `gene_b`."""
    table = io.read_table(path, expected=[name for pair in PAIR_COLUMNS for name in pair], text=True)
    columns = next((pair for pair in PAIR_COLUMNS if set(pair) <= set(table)), None)
    found = _two_columns(table, columns, ["gene_a", "gene_b"], genes, path)
    _check_names({*found["gene_a"], *found["gene_b"]}, genes, path, warn)
    pairs = {(min(pair), max(pair)) for pair in found.itertuples(index=False) if pair[0] != pair[1]}
    return pd.DataFrame(sorted(pairs), columns=found.columns)


def _two_columns(
    table: pd.DataFrame, columns: tuple[str, str] | None, names: list[str], genes: Collection[str], path: Path
) -> pd.DataFrame:
    if columns is None and (table.shape[1] != 2 or "stage" in table):
        raise InputError(f"{path} needs the columns {listed(names)}, but has {listed(table.columns)}.")
    found = table[list(columns or table.columns)].set_axis(names, axis=1)
    if columns is None and any(name in genes for name in table.columns):
        # There is no header, and the first row was taken for one.
        found = pd.concat([pd.DataFrame([table.columns], [-1], names), found])
    return found.dropna()


def _check_names(named: set[str], genes: Collection[str], path: Path, warn: Warn) -> None:
    """Letter case is never ignored, since h and H, or dl and Dl, are different genes."""
    others = {_folded(name): name for name in sorted(named.difference(genes))}
    near = [f"{others[_folded(gene)]} is not {gene}" for gene in sorted(genes) if _folded(gene) in others]
    hint = f"Gene names must match exactly: {listed(near)}." if near else ""
    if named.isdisjoint(genes):
        example = f"It has {listed(sorted(named), 3) or 'none'}; the sheet has {listed(sorted(genes), 3)}."
        raise InputError(f"{path} names no gene of the sheet. {hint or example}")
    if hint:
        warn(f"{path.name}: {hint}")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
