"""The sections of the report on acini."""

import numpy as np
import pandas as pd

from cellgraph.acini import figures
from cellgraph.acini.batch import Batch
from cellgraph.acini.body import BODY_FEATURES
from cellgraph.acini.grading import Grading
from cellgraph.acini.polarity import SECTION_FEATURES
from cellgraph.analysis.classification import figures as validation_figures
from cellgraph.analysis.comparison import Comparison
from cellgraph.core import counted
from cellgraph.report import Block, Figure, Gallery, Picture, Section, Table, Text

MOST_IN_GALLERY = 12
MOST_FIELDS = 200
SHOWN_FEATURES = (
    "nuclei",
    *SECTION_FEATURES,
    "area",
    *BODY_FEATURES,
    "graph_average_degree",
    "graph_weight_mean",
)
COLOUR_KEY = "Nuclei are blue, the basal marker green and the lateral marker magenta."
METHODS = (
    "Each channel was binarised by Otsu's method in overlapping blocks, and blocks with no edge were cleared. "
    "The union was closed and filled, and parted by a watershed on its distance transform. Shape and polarity "
    "were measured on each acinus's largest cross-section."
)
REFERENCES = (
    "Novel image analysis approach quantifies morphological characteristics of 3D breast culture acini with "
    "varying metastatic potentials. 2012, article 102036.",
)


def grading_sections(grading: Grading) -> list[Section]:
    evaluation = grading.evaluation
    main, curve = evaluation.validation, evaluation.tables.figures["top-features"]
    blocks: list[Block] = [
        Figure(
            "confusion_matrix",
            validation_figures.confusion_matrix(evaluation.confusion),
            f"Acini, each graded by models that never saw its {evaluation.cohort.individual}.",
        ),
        Figure(
            "classifiers",
            validation_figures.interval_plot(grading.classifiers, main),
            "The five classifiers on the same folds. The best of five is partly luck: quote the main answer.",
        ),
    ]
    if grading.by_line is not None:
        blocks.append(Table(_readable(grading.by_line.round(1)), "Grades by cell line."))
    ranking: list[Block] = [
        Figure(
            "top_features",
            validation_figures.top_feature_curve(curve, main),
            "Accuracy with only the best features, ranked by F-score inside each training fold.",
        ),
        Table(grading.ranking, "F-scores over all acini, averaged over the pairs of grades."),
    ]
    return [Section("How well the acini are graded", blocks), Section("What the grades rest on", ranking)]


def gallery_section(batch: Batch, groups: pd.Series, grading: Grading | None) -> Section:
    if batch.table.empty:
        return Section("Gallery", [])
    table = batch.table[["sample", "acinus", "nuclei"]]
    if grading:
        table = table.merge(grading.grades[["sample", "acinus", "prediction"]], how="left")
    blocks: list[Block] = [
        Text(
            "The largest cross-section of acini taken evenly from each group. The outer band lies between the two "
            f"pale lines, and the yellow circle is the lumen. {COLOUR_KEY}"
        )
    ]
    for group, rows in table.groupby(table["sample"].map(groups)):
        shown = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, MOST_IN_GALLERY).round().astype(int))]
        pictures = [
            Picture(
                f"{row['sample']} #{row['acinus']}",
                batch.picture(row["sample"], row["acinus"]),
                f"{row['nuclei']} nuclei"
                + (f"; graded {row['prediction']}" if pd.notna(row.get("prediction")) else ""),
            )
            for row in shown.to_dict("records")
        ]
        blocks += [
            Text(f"{group}: {len(shown)} of {counted(len(rows), 'acinus', 'acini')}"),
            Gallery(pictures),
        ]
    return Section("Gallery", blocks)


def feature_section(batch: Batch, groups: pd.Series, comparison: Comparison | None) -> Section:
    if batch.table.empty:
        return Section("Features", [])
    names = batch.table.filter(SHOWN_FEATURES).dropna(axis=1, how="all").columns.tolist()
    blocks: list[Block] = [
        Figure(
            "radial_profiles",
            figures.radial_profiles(batch.profiles, groups),
            "From the centre of the largest section outwards: the mean over images, and the middle half of them.",
        ),
        Figure(
            "features",
            figures.features_by_group(batch.table, names, groups),
            "A dot per acinus and a line at the median.",
        ),
    ]
    if comparison:
        tests = comparison.differences.filter(regex="^(feature|contrast|effect|q_value|mean_.*)$")
        caption = (
            f"Tests on the mean of each {comparison.cohort.individual}'s acini; more in differences.csv."
        )
        blocks.append(Table(tests[tests["feature"].isin(names)].reset_index(drop=True), caption))
    return Section("Features", blocks)


def image_sections(batch: Batch) -> list[Section]:
    kept, left_out = (table["sample"].value_counts() for table in (batch.table, batch.excluded))
    pictures = [
        Picture(name, batch.picture(name), f"{kept.get(name, 0)} measured, {left_out.get(name, 0)} left out")
        for name in list(batch.folders)[:MOST_FIELDS]
    ]
    key = f"The mean along z, with measured acini outlined in white and the rest in orange. {COLOUR_KEY}"
    if len(pictures) < len(batch.folders):
        key += f" These are the first {len(pictures)}; the folder `outlines` has all."
    return [
        Section("Images", [Text(key), pictures[0] if len(pictures) == 1 else Gallery(pictures)]),
        Section("Left out", [Table(batch.excluded)] if len(batch.excluded) else [], collapsed=True),
    ]


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.replace("percent_", "% ").replace("_", " "))
