"""`grow`: from a gland's image or cells to its simulated growth, compared with later images."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import io
from cellgraph.core import ALL, InputError, Tissue
from cellgraph.growth import page
from cellgraph.growth.animation import animation
from cellgraph.growth.figures import BAND
from cellgraph.growth.fitting import Observed, RateFit, as_observed, fit_rates
from cellgraph.growth.gland import Gland
from cellgraph.growth.history import Growth, step_table
from cellgraph.growth.measuring import gland_features
from cellgraph.growth.parameters import Parameters
from cellgraph.growth.series import image_beside, read_series
from cellgraph.pipeline.inputs import Inputs
from cellgraph.report import write_report
from cellgraph.runner import FORMAT_VERSION, Workshop, cache_of, limit_threads, results_folder, run_tasks
from cellgraph.settings.execution import ExecutionSettings
from cellgraph.settings.growth import GrowSettings

log = logging.getLogger(__name__)

REPLICATES_TO_COMPARE = 10
type Run = tuple[pd.DataFrame, pd.DataFrame]
"""A replicate's features at every step, and at the observed steps when measured as those images were."""


@dataclass(frozen=True, eq=False, repr=False)
class GrowthStudy:
    """What `grow` returns. `growth` is the first run, and `result` the content of result.json."""

    report: Path
    growth: Growth
    replicates: pd.DataFrame
    comparison: pd.DataFrame | None
    result: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"GrowthStudy({self.answer})"

    @property
    def answer(self) -> str:
        return self.result["answer"]

    @property
    def steps(self) -> pd.DataFrame:
        return self.growth.steps


def grow(source: Any, output: str | Path, **options: Any) -> GrowthStudy:
    """Do what `cellgraph grow` does, with its options as keywords.

    `source` is an image or a cell table; or one gland over time, as a sheet, a time-lapse or a list of files.
    """
    settings, inputs = GrowSettings.of(**options), Inputs.of(source)
    given = list(source) if isinstance(source, list | tuple) else [source]
    read = [*given, *inputs.paths, settings.mask, settings.collagen]
    with (
        results_folder(output, command="grow", settings=settings, inputs=read) as folder,
        limit_threads(settings.jobs),
    ):
        workshop = Workshop(cache_of(output), settings.stage(ExecutionSettings))
        observed = read_series(inputs, settings, workshop, in_order=len(given) > 1)
        start = observed[0][1]
        workshop.note(note for _, gland in observed for note in gland.notes)
        parameters, fit = _parameters(observed, settings, workshop)
        growth = Growth.of(start, parameters)
        facts = page.facts(growth)
        log.info("%s.", "; ".join(f"{name} {value}" for name, value in facts.items()).capitalize())
        runs = _replicates(growth, observed, settings, workshop)
        by_step = pd.concat(
            {number: step_table(run[0]) for number, run in enumerate(runs)}, names=["replicate", "step"]
        ).reset_index()
        seen = _observed_features(observed, parameters)
        comparison = _comparison(seen, runs) if len(observed) > 1 else None
        _write_tables(folder, growth, runs, by_step, seen, comparison)
        (folder / "growth.gif").write_bytes(gif := animation(growth))
        answer = page.answer(growth, by_step, fit)
        write_report(
            folder,
            title="Growth",
            answer=answer,
            facts=facts,
            sections=page.sections(growth, gif, by_step, observed, comparison),
            notices=[page.NOT_VALIDATED, *workshop.warnings],
            settings=settings.model_dump(mode="json", exclude=set(ExecutionSettings.model_fields)),
            methods=f"{page.METHODS} {page.SPRINGS}" if parameters.collagen else page.METHODS,
            references=page.REFERENCES,
        )
        result = {
            **{"format_version": FORMAT_VERSION, "answer": answer, "unit": start.cells.unit},
            **{"steps": parameters.steps, "egf": settings.egf, "replicates": len(runs)},
            **{"cell_diameter": parameters.diameter, "radius": parameters.radius},
            **{"mitosis_rate": parameters.mitosis_rate, "cleft_rate": parameters.cleft_rate},
            **{"fitted": dict(fit.intervals) if fit else {}, "notices": workshop.warnings},
        }
        io.write_json(folder / "result.json", result)
        workshop.cache.drop_unused()
    return GrowthStudy(Path(output, "report.html"), growth, by_step, comparison, result)


def _parameters(
    observed: Observed, settings: GrowSettings, workshop: Workshop
) -> tuple[Parameters, RateFit | None]:
    (_, start), (last, _), collagen = observed[0], observed[-1], None
    if settings.collagen and io.is_image(settings.collagen):
        collagen = image_beside(settings.collagen, Tissue(start.cells, start.image), settings)
        if len(collagen.channels) > 1 and not collagen.rgb:
            raise InputError(
                f"--collagen {settings.collagen} has several channels. Save the collagen by itself."
            )
    parameters = Parameters.of(start, settings, collagen)
    if len(observed) == 1:
        return parameters, None
    if settings.steps is not None and settings.steps < last:
        raise InputError(f"The last image is at step {last}, so --steps cannot be {settings.steps}.")
    parameters = replace(parameters, steps=settings.steps or last)
    fit = fit_rates(start, observed, parameters)
    for note in fit.notes:
        workshop.warn(note)
    return replace(parameters, mitosis_rate=fit.mitosis_rate, cleft_rate=fit.cleft_rate), fit


def _replicates(first: Growth, observed: Observed, settings: GrowSettings, workshop: Workshop) -> list[Run]:
    count = settings.replicates or (REPLICATES_TO_COMPARE if len(observed) > 1 else 1)
    # An image cannot be sent to a worker as cheaply as its cells can.
    bare = [(step, replace(gland, image=None)) for step, gland in observed]
    others = run_tasks(
        partial(_replicate, bare, first.parameters),
        {str(number): number for number in range(1, count)},
        workshop.execution,
        description="Growing replicates",
    )
    for name, reason in others.failures.items():
        workshop.warn(f"Replicate {name} failed and is left out: {reason}")
    return [_measured(first, observed), *others.results.values()]


def _replicate(observed: Observed, parameters: Parameters, number: int) -> Run:
    return _measured(Growth.of(observed[0][1], parameters, number), observed)


def _measured(growth: Growth, observed: Observed) -> Run:
    alike: list[tuple[int, Gland]] = [
        (step, as_observed(growth[step], gland) if step else growth.start) for step, gland in observed
    ]
    return growth.features, _observed_features(alike, growth.parameters)


def _observed_features(observed: Observed, parameters: Parameters) -> pd.DataFrame:
    rows = [
        {"sample": gland.cells.sample, "compartment": ALL} | gland_features(gland, parameters)
        for _, gland in observed
    ]
    return pd.DataFrame(rows, pd.Index([step for step, _ in observed], name="step"))


def _comparison(seen: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
    """A row per image and feature, with the mean and the band of the runs."""
    images = pd.MultiIndex.from_arrays([seen.index, seen["sample"]])

    def long(features: pd.DataFrame) -> pd.Series:
        return step_table(features).set_axis(images).rename_axis(columns="feature").stack(future_stack=True)

    simulated = pd.concat([long(alike) for _, alike in runs], axis=1)
    low, high = (simulated.quantile(share, axis=1) for share in BAND)
    table = {"observed": long(seen), "simulated": simulated.mean(axis=1), "low": low, "high": high}
    return pd.DataFrame(table).reset_index()


def _write_tables(
    folder: Path,
    growth: Growth,
    runs: list[Run],
    by_step: pd.DataFrame,
    seen: pd.DataFrame,
    comparison: pd.DataFrame | None,
) -> None:
    series = {f"run_{number}": features.rename_axis("step") for number, (features, _) in enumerate(runs)}
    if comparison is not None:
        series["observed"] = seen[~seen.index.duplicated()]
    features = pd.concat(series, names=["series"]).reset_index()
    features["sample"] = features["series"] + "_step_" + features["step"].astype(str)
    tables = {
        **{name: getattr(growth, name) for name in ("steps", "cells", "outlines", "clefts", "births")},
        "features": features.drop(columns=["series", "step"]),
        "samples": features[["sample", "series", "step"]].set_axis(["sample", "patient", "time"], axis=1),
        "replicates": by_step if len(runs) > 1 else None,
        "comparison": comparison,
    }
    for name, table in tables.items():
        if table is not None:
            io.write_table(table, folder / f"{name}.csv")
