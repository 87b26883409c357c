"""Rewrite the tables at the end of features.md from the declarations: `python -m docs.feature_table`."""

from pathlib import Path

from cellgraph.features import Size, chosen_families

PAGE = Path(__file__).with_name("features.md")
MARK = "<!-- Made by `python -m docs.feature_table`. -->"
NEEDS = {
    "types": "cell types",
    "weights": "a weighted graph",
    "image": "the image",
    "labels": "the nuclei's outlines",
}
IN_MODELS = {Size.FREE: "as it is", Size.BORDER: "as it is", Size.COUNT: "per cell"}


def row(feature):
    used = f"`{feature.replaced_by}`" if feature.replaced_by else IN_MODELS.get(feature.size, "left out")
    meaning = feature.meaning.rstrip(".").replace("|", r"\|")
    cells = [feature.number or "", f"`{feature.name}`", meaning, feature.unit, feature.size.value, used]
    return f"| {' | '.join(map(str, cells))} |"


def section(family):
    needs = " and ".join(NEEDS[need] for need in family.needs if need in NEEDS)
    return [
        f"### `{family.name}`",
        "",
        f"{family.meaning.rstrip('.')}.{f' Needs {needs}.' if needs else ''}",
        "",
        "| No. | Name | Meaning | Unit | Changes with the extent | In models |",
        "|---|---|---|---|---|---|",
        *map(row, family.features),
    ]


def updated(page):
    sections = ["\n".join(section(family)) for family in chosen_families(["all"])]
    return "\n\n".join([page.partition(MARK)[0] + MARK, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
