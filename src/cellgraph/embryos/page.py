"""The sections of the report on embryos."""

from collections.abc import Mapping

import pandas as pd

from cellgraph.core import counted, listed
from cellgraph.embryos import figures
from cellgraph.embryos.foreground import FLUORESCENCE
from cellgraph.embryos.gallery import pictures_of
from cellgraph.embryos.stages import Stage
from cellgraph.report import Block, Figure, Gallery, Section, Table, Text
from cellgraph.settings.embryos import EmbryoSettings, EmbryoStudySettings

type Tables = Mapping[str, pd.DataFrame]

MOST_STAGES = 20
MOST_ROWS = 300
SIGNIFICANT = 0.05
REFERENCES = (
    "A methodology to infer gene networks from spatial patterns of expression: "
    "an application to fluorescence in situ hybridization images.",
)
_PROFILES = {
    "mean": "the mean stain across the embryo",
    "subtracted": "the summed stain less the embryo's shape, each scaled from 0 to 1,",
    "per-nucleus": "the summed probe over the summed nuclear stain",
}
_SIMILARITIES = {
    "pearson": "Pearson correlation of their profiles",
    "mutual-information": "normalised mutual information of their profiles",
    "pattern": "Pearson correlation of their 2D patterns",
}


def methods(settings: EmbryoStudySettings) -> str:
    return (
        "Whole embryos were outlined, aligned on their principal axis, oriented and scaled to one size. Unstained "
        f"and uniformly stained ones were left out. Stain below {settings.floor:.0%} of an embryo's strongest was "
        f"set to zero, and {_PROFILES[settings.profile]} was taken at 500 places from head to tail and 200 from "
        "back to belly. Embryos of one gene and stage were averaged. Two genes were linked where the "
        f"{_SIMILARITIES[settings.similarity]} exceeded {settings.cut_off:g}. Components of over "
        f"{settings.split_above} genes were split by Louvain's method. A shared pattern suggests a shared role, "
        "and does not show that two genes interact."
    )


def overview_sections(tables: Tables) -> list[Section]:
    nulls = (
        "Two nulls say how many edges chance would give. The shuffled one puts each profile's values in random "
        "order, which makes almost any edge significant. The smooth one slides each profile along the embryo, "
        "so that domains and stripes keep their width. Judge by the smooth one."
    )
    stages = tables["stages"].drop(columns=["pc1_percent", "pc2_percent"]).round(1)
    sections = [Section("Stages", [Table(_readable(stages), nulls)])]
    if "changes" in tables:
        changed = tables["changes"][tables["changes"]["change"] != "kept"]
        largest = changed.loc[(changed["r_after"] - changed["r_before"]).abs().nlargest(MOST_ROWS).index]
        blocks = [
            *_table(tables["change_counts"], "Edges among the genes that have a pattern at both stages."),
            *_table(largest, "The largest changes. changes.csv has all."),
        ]
        sections.append(Section("Changes between stages", blocks))
    if "known" in tables:
        caption = (
            "Reported pairs whose genes both have a pattern, and how many are edges. The p value is hypergeometric. "
            "The relabelled one shuffles the genes' names, and so allows for pairs that share a gene."
        )
        pairs = tables["known_pairs"].sort_values("r", ascending=False).head(MOST_ROWS)
        blocks = [
            *_table(tables["known"], caption),
            *_table(pairs, "The most alike. known_pairs.csv has all."),
        ]
        sections.append(Section("Reported interactions", blocks))
    return sections


def stage_section(stage: Stage, tables: Tables, similarity: str) -> Section:
    network, genes = stage.network, stage.genes
    alone = genes.loc[genes["degree"] == 0, "gene"]
    summary = f"{counted(len(genes), 'gene')} and {counted(len(network.edges), 'edge')}."
    blocks: list[Block] = [Text(summary + (f" Not linked: {listed(alone, 60)}." if len(alone) else ""))]
    if len(network.edges):
        caption = "Linked genes, coloured by community."
        if len(network.edges) > figures.MOST_LINES:
            caption += " Only some edges are drawn; the GraphML file has all."
        patterns = "The mean pattern of the largest communities, with the head on the left and the back up."
        members = genes[genes["community"] > 0].groupby("community")
        communities = members.agg(
            component=("component", "first"),
            size=("gene", "size"),
            genes=("gene", lambda names: listed(names, 40)),
        )
        blocks += [
            Figure(f"network_{stage.name}", figures.network_figure(network), caption),
            Figure(f"communities_{stage.name}", figures.community_patterns(stage), patterns),
            *_table(communities.head(MOST_ROWS).reset_index(), "genes.csv has each gene's community."),
        ]
        if "enrichment" in tables:
            blocks += _enriched(tables["enrichment"], stage.name)
        strongest = network.edges.nlargest(MOST_ROWS, "mutual_information" if "mutual" in similarity else "r")
        blocks += _table(strongest, "The strongest edges. edges.csv has all.")
    if len(genes) > 2:
        caption = (
            "The similarity of all pairs beside both nulls, with the threshold dashed; the genes on the first two "
            "principal components of their profiles; and those components' weights along the embryo."
        )
        blocks.append(Figure(f"similarity_{stage.name}", figures.stage_figure(network, similarity), caption))
    return Section(f"Stage {stage.name}", blocks)


def _enriched(enrichment: pd.DataFrame, stage: str) -> list[Block]:
    rows = enrichment[enrichment["stage"] == stage].drop(columns=["stage", "stage_genes", "genes"])
    found = int((rows["q_value"] < SIGNIFICANT).sum())
    caption = (
        f"Annotations: {counted(found, 'enrichment')} with q below {SIGNIFICANT}. enrichment.csv has all."
    )
    return _table(rows.head(min(max(found, 10), MOST_ROWS)), caption) or [
        Text("No linked gene is annotated.")
    ]


def image_sections(
    embryos: pd.DataFrame, rejected: pd.DataFrame, settings: EmbryoStudySettings
) -> list[Section]:
    """`embryos` are the whole ones, and `rejected` has every object and image that was not used."""
    reading = settings.stage(EmbryoSettings)

    def gallery(rows: pd.DataFrame, text: str) -> list[Block]:
        pictures = pictures_of(rows, settings.gallery, reading)
        if len(pictures) < len(rows):
            text += f" These are {len(pictures):,} of {len(rows):,}, taken evenly; --gallery shows more."
        return [Text(text), Gallery(pictures, wide=True)] if pictures else []

    used, correct = (
        embryos[embryos["use"] == "yes"],
        "save a copy of embryos.csv and run with that as the sheet",
    )
    doubtful = gallery(
        used[used["doubtful"] != ""],
        "Each should have its head on the left and its back up. The captions say where those were taken to be "
        f"in the original image. To correct one, change its 'head' or 'dorsal', {correct}.",
    )
    colours = " The probe is green and the nuclei are magenta." * (FLUORESCENCE in set(used["modality"]))
    aligned = gallery(used[used["doubtful"] == ""], f"The head is on the left and the back is up.{colours}")
    left_out = [
        *gallery(embryos[embryos["use"] == "no"], f"To use one of these, set its `use` to yes, {correct}."),
        *gallery(
            rejected[rejected["empty"]].drop_duplicates(["file", "scene"]),
            "These images have no whole embryo.",
        ),
    ]
    if len(rejected):
        listing = rejected[["file", "gene", "stage", "reason"]].reset_index(drop=True)
        listing["file"] = listing["file"].str.replace(r".*[/\\]", "", regex=True)
        left_out.append(Table(listing, "Every image and object that was left out, as in rejected.csv."))
    return [
        Section("Doubtful orientation", doubtful),
        Section("Aligned embryos", aligned),
        Section("Left out", left_out),
    ]


def _table(rows: pd.DataFrame, caption: str) -> list[Block]:
    return [Table(_readable(rows), caption)] if len(rows) else []


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index(drop=True).rename(columns=lambda name: name.replace("_", " "))
