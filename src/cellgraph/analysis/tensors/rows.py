"""The rows of a feature table that go into a tensor, beside what the sheet says of each."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellgraph.analysis import sheet_rows, wide
from cellgraph.analysis.cohort import Cohort, Source, build_cohort
from cellgraph.core import ALL, InputError, listed, nearest_name
from cellgraph.io import read_features, read_sheet
from cellgraph.settings.analysis import CohortSettings
from cellgraph.settings.tensor import TensorSettings

TIME_COLUMN = re.compile(r"(time[ _]?(point)?|hours?|days?|weeks?)([ _(\[].*)?", re.IGNORECASE)
FEATURE_SETS = {
    # Acar, Plopper and Yener, PLoS ONE 7, e32227 (2012), Figure 2.
    "coupled-paper": (
        *("average_degree", "clustering_c", "clustering_d", "clustering_e"),
        *(
            "average_eccentricity",
            "diameter",
            "radius",
            "average_eccentricity_90",
            "diameter_90",
            "radius_90",
        ),
        *("average_path_length", "effective_hop_diameter", "hop_plot_exponent"),
        *("giant_component_ratio", "components", "average_component_size"),
        *("percent_isolated", "percent_end_points", "central_points", "percent_central_points"),
        *("edge_length_mean", "edge_length_std", "edge_length_skewness", "edge_length_kurtosis"),
        *("nodes", "edges"),
    )
}


@dataclass(frozen=True, eq=False)
class Rows:
    """`values`, `sheet` and `groups` have a row per sample, compartment and graph.

    `groups` has the `patient` and, where there is one, the `label`. `dimensions` is None where it is unknown.
    """

    values: pd.DataFrame
    sheet: pd.DataFrame
    groups: pd.DataFrame
    unit: str | None
    dimensions: int | None
    grouped: bool
    notes: list[str]


def read_rows(
    source: Source, samples: Source | None, settings: TensorSettings, *, shared_sheet: bool
) -> Rows:
    """With `shared_sheet`, the sheet may list the samples of another table too."""
    table = read_features(source)
    sheet = read_sheet(source if samples is None else samples)
    # What a table says of its own samples, such as the hour, is no feature.
    slices = settings.slices or time_columns(sheet)[:1]
    of_modes = {name.casefold() for name in (*settings.series, *slices)} - set(wide.KEYS)
    table = table.drop(columns=[name for name in table if str(name).casefold() in of_modes])
    if shared_sheet:
        sheet = sheet_rows.match_samples(sheet, table["sample"], []).dropna(axis=1, how="all")
    raw = settings.whole_organ or bool(settings.features)
    cohort = build_cohort(
        table, sheet, settings.stage(CohortSettings).model_copy(update={"whole_organ": raw})
    )
    if cohort.by_compartment:
        raise InputError("A tensor's labels belong to its samples. Use --slices compartment, not --label.")
    enough = wide.has_enough_cells(cohort.table, settings.min_type_cells)
    values = _with_own_baseline(wide.comparable_values(cohort.table, enough, whole_organ=raw), table)
    keys = values.index.to_frame(index=False)
    kept = (
        keys["sample"].isin(cohort.samples) & keys["compartment"].isin(cohort.columns["compartment"])
    ).to_numpy()
    values, keys = values[kept].reset_index(drop=True), keys[kept].reset_index(drop=True)
    places = pd.Index(cohort.samples).get_indexer(keys["sample"])
    known = cohort.sheet.drop(columns=wide.KEYS, errors="ignore").iloc[places].reset_index(drop=True)
    return Rows(
        values=_named_features(values, settings.features) if settings.features else _unstained(values),
        sheet=keys.join(known),
        groups=_groups(cohort).iloc[places].reset_index(drop=True),
        unit=cohort.unit,
        dimensions=_dimensions(table),
        grouped=cohort.grouped,
        notes=list(cohort.notes),
    )


def time_columns(sheet: pd.DataFrame) -> list[str]:
    return [name for name in sheet if TIME_COLUMN.fullmatch(str(name)) and sheet[name].nunique() > 1]


def _groups(cohort: Cohort) -> pd.DataFrame:
    groups = pd.DataFrame({"patient": cohort.patients})
    if outcome := cohort.outcome:
        groups["label"] = outcome.labels if outcome.has_classes else outcome.values
    return groups


def _with_own_baseline(values: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Each cell type's row with its `share` and `density`, which the table keeps in the row `all`."""
    whole = table[table["compartment"] == ALL].drop_duplicates("sample").set_index("sample")
    samples, compartments = (values.index.get_level_values(level) for level in ("sample", "compartment"))
    for name in ("share", "density"):
        if len(of_types := whole.filter(regex=f"^{name}_").columns):
            own = whole[of_types].stack().reindex(zip(samples, f"{name}_" + compartments, strict=True))
            values = values.assign(**{name: np.where(own.isna(), values.get(name, np.nan), own)})
    return values


def _unstained(values: pd.DataFrame) -> pd.DataFrame:
    return values.loc[:, [wide.family_and_role(name)[1] != "stain" for name in values]]


def _named_features(values: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    families = pd.Series({name: wide.family_and_role(name)[0] for name in values})
    chosen: list[str] = []
    for name in names:
        if name in FEATURE_SETS:
            if lacking := [feature for feature in FEATURE_SETS[name] if feature not in values]:
                raise InputError(f"--features {name} needs {listed(lacking)}, which a table lacks.")
            chosen += FEATURE_SETS[name]
        elif matches := [name] if name in values else list(families.index[families == name]):
            chosen += matches
        else:
            known = [*FEATURE_SETS, *families.unique(), *values]
            raise InputError(
                f"--features: a table has no feature or family '{name}'. {nearest_name(name, known)}"
            )
    return values[list(dict.fromkeys(chosen))]


def _dimensions(table: pd.DataFrame) -> int | None:
    if "shape_thickness" in table and table["shape_thickness"].notna().any():
        return 3
    if "shape_area" in table and table["shape_area"].notna().any():
        return 2
    return None
