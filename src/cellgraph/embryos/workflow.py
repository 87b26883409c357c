"""`embryos`: from a sheet of in situ images to a gene network per stage, and a report."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import io
from cellgraph.core import InputError, counted, listed
from cellgraph.embryos import page
from cellgraph.embryos.aligning import PROFILE_COLUMNS
from cellgraph.embryos.batch import FAILED, measure_sheet
from cellgraph.embryos.combining import combine
from cellgraph.embryos.graphml import write_graphml
from cellgraph.embryos.knowledge import read_annotations, read_known_pairs
from cellgraph.embryos.network import GeneNetwork
from cellgraph.embryos.sheet import IMAGE, NUMBER, read_embryo_sheet, stage_order
from cellgraph.embryos.stages import Stage, build_stages, stage_tables
from cellgraph.embryos.staining import ACCEPTED
from cellgraph.report import write_report
from cellgraph.runner import FORMAT_VERSION, Workshop, cache_of, limit_threads, results_folder
from cellgraph.settings.embryos import EmbryoSettings, EmbryoStudySettings, NetworkSettings
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.reading import ReadSettings

log = logging.getLogger(__name__)

_NAMES = ["file", "scene", "gene", "stage", "embryo"]
_PLACE = ["x", "y", "length", "width", "angle"]


@dataclass(frozen=True, eq=False, repr=False)
class EmbryoStudy:
    """What `embryo_networks` returns. `tables` has each CSV file by its stem, and `result` is result.json."""

    report: Path
    networks: Mapping[str, GeneNetwork]
    tables: Mapping[str, pd.DataFrame]
    result: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"EmbryoStudy({self.answer})"

    @property
    def edges(self) -> pd.DataFrame:
        return self.tables["edges"]

    @property
    def profiles(self) -> pd.DataFrame:
        return self.tables["profiles"]

    @property
    def answer(self) -> str:
        return self.result["answer"]

    @property
    def failures(self) -> dict[str, str]:
        return self.result["failures"]


def embryo_networks(sheet: str | Path | pd.DataFrame, output: str | Path, **options: Any) -> EmbryoStudy:
    """Do what `cellgraph embryos` does, with its options as keywords."""
    settings = EmbryoStudySettings.of(**options)
    ReadSettings.of(axes=settings.axes, plane=settings.plane)
    workshop = Workshop(cache_of(output), settings.stage(ExecutionSettings))
    rows, workshop.failures = read_embryo_sheet(sheet, workshop.warn)
    order, names = stage_order(rows["stage"]), set(rows["gene"])
    # A fault in these is met before the long work and not after it.
    terms = (
        read_annotations(settings.annotations, names, order, workshop.warn) if settings.annotations else None
    )
    known = read_known_pairs(settings.known, names, workshop.warn) if settings.known else None
    inputs = [sheet, settings.annotations, settings.known]
    with (
        results_folder(output, command="embryos", settings=settings, inputs=inputs) as folder,
        limit_threads(settings.jobs),
    ):
        batch = measure_sheet(rows, settings.stage(EmbryoSettings), workshop.cache, workshop.execution)
        failed = batch.objects[batch.objects["status"] == FAILED]
        workshop.failures |= dict(zip(failed["file"], failed["reason"], strict=True))
        if len(failed) == len(batch.objects):
            raise InputError(
                f"No image could be used. {Path(failed['file'].iloc[0]).name}: {failed['reason'].iloc[0]}"
            )
        embryos, genes = combine(batch, rows, workshop.warn)
        embryos, rejected = _in_order(order, *_left_out(embryos, batch.objects))
        stages = build_stages(genes, order, settings.stage(NetworkSettings))
        tables = {
            "edges": pd.DataFrame(columns=["stage", "gene_a", "gene_b", "r"]),
            "profiles": pd.DataFrame(columns=["stage", "gene", *PROFILE_COLUMNS]),
            **stage_tables(stages, terms, known, settings.seed),
            **_image_tables(embryos, rejected),
        }
        _write(tables, stages, folder)
        counts = _counts(rows, embryos, tables)
        answer = _answer(counts, stages)
        _warn_of(embryos, rejected, len(stages), workshop)
        shown = stages[: page.MOST_STAGES]
        write_report(
            folder,
            title="Gene networks",
            answer=answer,
            facts={name.capitalize().replace("_", " "): count for name, count in counts.items()},
            sections=[
                *(page.overview_sections(tables) if stages else []),
                *(page.stage_section(stage, tables, settings.similarity) for stage in shown),
                *page.image_sections(embryos, rejected, settings),
            ],
            notices=workshop.warnings,
            failures=workshop.failures,
            settings=settings.model_dump(mode="json", exclude=set(ExecutionSettings.model_fields)),
            methods=page.methods(settings),
            references=page.REFERENCES,
        )
        result = {"format_version": FORMAT_VERSION, "answer": answer, **counts, "threshold": settings.cut_off}
        result |= {"notices": workshop.warnings, "failures": workshop.failures}
        io.write_json(folder / "result.json", result)
        workshop.cache.drop_unused()
    return EmbryoStudy(
        Path(output, "report.html"), {stage.name: stage.network for stage in stages}, tables, result
    )


def _left_out(embryos: pd.DataFrame, objects: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The embryos with a `reason` where unused, and all that is unused. `empty` marks images with no embryo."""
    unused = embryos["use"] == "no"
    reasons = embryos["status"].replace(ACCEPTED, "left out by the sheet")
    embryos = embryos.assign(reason=reasons.where(unused, ""))
    bare = objects.groupby(IMAGE)["embryo"].transform("max") == 0
    others = objects.assign(bare=bare, empty=bare & (objects["status"] != FAILED))[objects["embryo"] == 0]
    unstained = embryos.loc[unused, objects.columns].assign(bare=False, empty=False)
    return embryos, _joined(unstained, others)


def _joined(*tables: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def _in_order(order: list[str], *tables: pd.DataFrame) -> list[pd.DataFrame]:
    places = {stage: place for place, stage in enumerate(order)}
    return [
        table.sort_values("stage", key=lambda names: names.map(places), kind="stable") for table in tables
    ]


def _image_tables(embryos: pd.DataFrame, rejected: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """embryos.csv is itself a sheet, so an image with no embryo keeps a row in it."""
    said = ["head", "dorsal", "use", "doubtful", "status", "reason", "modality"]
    bare = rejected[rejected["bare"]].drop_duplicates(IMAGE)[[*_NAMES, "status", "reason"]]
    tables = {
        "embryos": _joined(embryos, bare).reindex(columns=[*_NAMES, *said, *_PLACE]),
        "rejected": rejected[[*_NAMES, "reason", "x", "y"]].reset_index(drop=True),
    }
    for name, table in tables.items():
        table = table.assign(embryo=table["embryo"].astype("Int64").replace(0, pd.NA)).round(1)
        table = table.rename(columns={"embryo": NUMBER})
        tables[name] = table if table["scene"].any() else table.drop(columns="scene")
    return tables


def _write(tables: Mapping[str, pd.DataFrame], stages: list[Stage], folder: Path) -> None:
    for name, table in tables.items():
        io.write_table(table, folder / f"{name}.csv")
    (folder / "networks").mkdir()
    for stage in stages:
        write_graphml(
            stage.genes, stage.network.edges, folder / "networks" / f"{io.safe_name(stage.name)}.graphml"
        )


def _counts(rows: pd.DataFrame, embryos: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> dict[str, int]:
    used = embryos[embryos["use"] == "yes"]
    images = len(rows.drop_duplicates(IMAGE))
    return {
        "images": images,
        "images_left_out": images - len(used.drop_duplicates(IMAGE)),
        "embryos": len(used),
        "doubtful": int((used["doubtful"] != "").sum()),
        "genes": used["gene"].nunique(),
        "edges": len(tables["edges"]),
    }


def _answer(counts: Mapping[str, int], stages: list[Stage]) -> str:
    if not stages:
        return f"No embryo with a pattern was found in {counted(counts['images'], 'image')}."
    chance = sum(stage.network.by_chance("smooth") for stage in stages)
    return (
        f"Found {counted(counts['edges'], 'link')} among {counted(counts['genes'], 'gene')} at "
        f"{counted(len(stages), 'stage')}, where equally smooth patterns placed at random would give "
        f"{chance:,.{int(chance < 10)}f}. This rests on {counted(counts['embryos'], 'embryo')} in "
        f"{counts['images'] - counts['images_left_out']:,} of {counted(counts['images'], 'image')}."
    )


def _warn_of(embryos: pd.DataFrame, rejected: pd.DataFrame, stages: int, workshop: Workshop) -> None:
    reasons = rejected.loc[rejected["status"] != FAILED, "reason"].value_counts()
    if len(reasons):
        log.info(
            "Left out, as rejected.csv lists: %s.", "; ".join(f"{why} {n:,}" for why, n in reasons.items())
        )
    if len(empty := rejected.loc[rejected["empty"], "file"].unique()):
        workshop.warn(f"There is no whole embryo in {listed((Path(file).name for file in empty), 3)}.")
    if doubtful := int((embryos["doubtful"] != "").sum()):
        workshop.warn(
            f"The orientation of {counted(doubtful, 'embryo')} is doubtful. Check the report's gallery, correct "
            "'head' and 'dorsal' in a copy of embryos.csv, and run again with that as the sheet."
        )
    if stages > page.MOST_STAGES:
        workshop.warn(
            f"The report draws the first {page.MOST_STAGES} of {stages} stages. The tables have all."
        )
