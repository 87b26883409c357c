"""The methods paragraph of a study's report, worded for a paper."""

import platform
from importlib.metadata import version

import cellgraph
from cellgraph import features
from cellgraph.core import ALL, listed
from cellgraph.pipeline.stages import Measurements
from cellgraph.study.answers import Answers

REFERENCES = (
    "Bilgin CC, Ray S, Baydil B, Daley WP, Larsen M, Yener B. Multiscale feature analysis of salivary gland "
    "branching morphogenesis. PLoS ONE, 2012.",
    "Yener B. Cell-graphs: image-driven modeling of structure-function relationship. Communications of the ACM, 2017.",
)
NUCLEI = {
    "model": "cellgraph's convolutional nucleus model",
    "watershed": "Otsu's threshold and a watershed",
    "hessian": "a Hessian blob detector",
    "grid": "k-means colour clusters on a grid",
}


def paragraph(measured: Measurements, found: Answers) -> str:
    libraries = listed(f"{name} {version(name)}" for name in ("numpy", "scipy", "numba", "scikit-learn"))
    sentences = [
        f"The analysis used cellgraph {cellgraph.__version__} (Python {platform.python_version()}, {libraries}).",
        *_cells(measured),
        *_graphs(measured),
        *(result.methods for result in (found.evaluation, found.comparison, found.correlation) if result),
    ]
    return " ".join(sentences)


def _cells(measured: Measurements) -> list[str]:
    settings, stored = measured.recipe.settings, [sample.stored for sample in measured.samples]
    sources = [sample.source for sample in stored if sample.source]
    sentences = []
    if any(source.stitched for source in sources):
        sentences.append("Tiles were registered by phase correlation and blended into mosaics.")
    if any("nuclei" not in source.own_files for source in sources):
        automatic = "model" if stored[0].about["ndim"] == 2 else "watershed"
        diameter = measured.recipe.lengths().get("Nucleus diameter")
        method = NUCLEI[automatic if settings.method == "auto" else settings.method]
        sentences.append(
            f"Nuclei were found with {method}{f', at a diameter of {diameter}' if diameter else ''}."
        )
    if len(sources) < len(stored) or any("nuclei" in source.own_files for source in sources):
        sentences.append("Cells were taken from the tables or label images supplied.")
    if sources and settings.channel("marker"):
        sentences.append(
            "The marker channel was split into two compartments by Otsu's threshold and Chan-Vese contours."
        )
    return sentences


def _graphs(measured: Measurements) -> list[str]:
    table, lengths = measured.features, measured.recipe.lengths()
    used = listed(f"{name.lower()} {value}" for name, value in lengths.items() if name != "Nucleus diameter")
    families = listed(
        dict.fromkeys(family.name for name in table if (family := features.family_of(name))), 30
    )
    each_type = " and for each cell type" if (table["compartment"] != ALL).any() else ""
    rule = f"{measured.recipe.settings.rule} rule" + (f" ({used})" if used else "")
    sentences = [
        f"Cells were linked by the {rule} into cell graphs [2].",
        f"The feature families {families} were measured for the whole tissue{each_type} [1].",
    ]
    if (table["estimated"] != "").any():
        sentences.append(
            "For large graphs, the features named in the table's 'estimated' column are estimates."
        )
    return sentences
