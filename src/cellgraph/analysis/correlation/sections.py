"""The part of a report that shows correlations."""

import pandas as pd

from cellgraph.analysis.correlation import figures
from cellgraph.analysis.correlation.result import Change, Correlation, CorrelationMap
from cellgraph.core import listed
from cellgraph.report import Block, Figure, Section, Table, Text

MOST_GROUPS_DRAWN = 6
MOST_CHANGES_DRAWN = 4


def sections(result: Correlation, compartments: int) -> list[Section]:
    drawn = [
        Section(
            "Correlations" if result.cohort.by_compartment else f"Correlations in {maps[0].place}",
            _blocks(result, maps[:MOST_GROUPS_DRAWN]),
            collapsed=place > 0,
        )
        for place, maps in enumerate(result.places[:compartments])
    ]
    summary = result.summary()
    overview: list[Block] = [Text("To draw the maps of another compartment, name it with --compartment.")]
    for rows in summary.values():
        if rows:
            table = pd.DataFrame(rows)
            overview.append(Table(table if table["graph"].any() else table.drop(columns="graph")))
    return [*drawn, Section("Correlations in every compartment", overview, collapsed=True)]


def _blocks(result: Correlation, maps: list[CorrelationMap]) -> list[Block]:
    name = "_".join(filter(None, [maps[0].compartment, maps[0].graph]))
    changes = [change for change in result.changes if change.first in maps and change.second in maps]
    changes = changes[:MOST_CHANGES_DRAWN]
    blocks: list[Block] = [
        Figure(
            f"correlation_clusters_{name}",
            figures.regrouped_maps(maps),
            "Correlations over patients, with the features regrouped into clusters that correlate alike.",
        )
    ]
    for number, change in enumerate(changes, 1):
        caption = (
            "Each bar is a cluster, with its number of features; bands are the features that two clusters share. "
            f"Agreement is {change.agreement:.2f}. With few patients, clusters also shift by chance."
        )
        blocks.append(Figure(f"cluster_changes_{name}_{number}", figures.cluster_links(change), caption))
    blocks += [_links_table(change) for change in changes[:1]]
    return [
        *blocks,
        Figure(
            f"significant_correlations_{name}",
            figures.significance_maps(maps),
            f"Only the correlations with {result.threshold}, by family. Blocks off the diagonal join two families.",
        ),
        Table(
            _family_table(maps), "The percentage of pairs that are significant, within and between families."
        ),
    ]


def _links_table(change: Change) -> Table:
    shared = change.features.groupby(["cluster_a", "cluster_b"])["feature"]
    table = shared.agg(features="size", including=lambda names: listed(names, 4)).reset_index()
    names = {
        "cluster_a": f"cluster in {change.first.group}",
        "cluster_b": f"cluster in {change.second.group}",
    }
    return Table(
        table.rename(columns=names), "The features on each link; cluster_changes.csv names them all."
    )


def _family_table(maps: list[CorrelationMap]) -> pd.DataFrame:
    shares = {}
    for one in maps:
        counts = one.by_family().set_index(["family_a", "family_b"])
        shares[f"% in {one.group}"] = (100 * counts["significant"] / counts["pairs"]).round(1)
    table = pd.DataFrame(shares)
    return table.loc[table.max(axis=1).sort_values(ascending=False, kind="stable").index].reset_index()
