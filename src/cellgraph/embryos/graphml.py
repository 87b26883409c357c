"""A gene network as GraphML, for Cytoscape. networkx takes ten times as long to write a large one."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pandas as pd

ROWS_AT_ONCE = 2**15
_TYPES = {"i": "int", "f": "double", "O": "string"}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graphml(genes: pd.DataFrame, edges: pd.DataFrame, path: Path) -> None:
    """Nodes are named after `gene`. Every other column becomes an attribute, and NaN is left out."""
    clean = {gene: _NOT_XML.sub("\ufffd", gene) for gene in genes["gene"]}
    ids = {gene: quoteattr(name) for gene, name in clean.items()}
    parts = {
        "node": (
            "id=" + genes["gene"].map(ids),
            genes.drop(columns="gene").assign(name=genes["gene"].map(clean).map(escape)),
        ),
        "edge": (
            "source=" + edges["gene_a"].map(ids) + " target=" + edges["gene_b"].map(ids),
            edges.drop(columns=["gene_a", "gene_b"]),
        ),
    }
    with path.open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        )
        for tag, (_, values) in parts.items():
            for name, kind in values.dtypes.items():
                file.write(
                    f'<key id="{name}" for="{tag}" attr.name="{name}" attr.type="{_TYPES[kind.kind]}"/>\n'
                )
        file.write('<graph edgedefault="undirected">\n')
        for tag, (identities, values) in parts.items():
            file.writelines(_elements(tag, identities, values))
        file.write("</graph>\n</graphml>\n")


def _elements(tag: str, identities: pd.Series, values: pd.DataFrame) -> Iterator[str]:
    import pyarrow as pa
    import pyarrow.compute as pc

    for start in range(0, len(values), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        data = [
            pc.binary_join_element_wise(
                f'<data key="{name}">', pa.array(column).cast(pa.string()), "</data>", ""
            )
            for name, column in values.iloc[rows].items()
        ]
        parts = (f"<{tag} ", pa.array(identities.iloc[rows]).cast(pa.string()), ">", *data, f"</{tag}>\n")
        yield "".join(pc.binary_join_element_wise(*parts, "", null_handling="replace").to_pylist())
