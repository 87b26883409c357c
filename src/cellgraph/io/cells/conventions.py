"""How each tool names its columns. This table is all that we know about any of them.

Patterns are regular expressions for a column's `key`: its name in lower case, with only letters and digits.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Convention:
    tool: str
    position: tuple[str, ...]
    """Coordinate columns, best first. `{axis}` stands for x, y or z, and a unit may follow.

    `{in_2d}` and `{in_3d}` stand for that axis's number in an array of pixels.
    """
    signature: tuple[str, ...] = ()
    """Columns that must all be there as well."""
    box_end: str | None = None
    """Where `position` is one corner of a box, the other corner."""
    unit: str | None = None
    """The unit, where neither the column's name nor a `unit` column gives it."""
    sample: tuple[str, ...] | None = None
    """Columns that together name the sample. Without any, they are looked for as in a plain table."""
    sample_ending: str | None = None
    """The part of a sample's name that differs from cell to cell."""
    whole_slide: bool = False
    """Whether the coordinates run across fields of view, which then are not samples."""
    cell_type: tuple[str, ...] = ()
    plane: str | None = None
    """A column of slice numbers. Slices were segmented one by one, so each is a sample."""
    not_cells: tuple[tuple[str, str], ...] = ()
    """Columns, each with a pattern for the values that mark rows other than cells."""
    markers: tuple[str, ...] = ()
    """Patterns for whole column names, best first, whose group is the marker's name."""
    leaves_gaps: bool = True
    """Whether the tool itself writes rows without a position, for objects that it could not measure."""


_QUPATH_OBJECTS = (
    ("objecttype", r"annotation|tma ?core|tile|root|image"),
    ("name", r"Path(Annotation|Tile|Root)Object|Subcellular (spot|cluster).*"),
    ("class(ification)?", r"Subcellular (spot|cluster).*"),
)
_QUPATH_MARKERS = (
    r"Cell: (.+) mean",
    r"(.+): Cell: Mean",
    r"Cell: (.+): Mean",
    r"Nucleus: (.+) mean",
    r"(.+): Num Spots",
)
_INFORM_MARKERS = (r"Entire Cell (.+?)(?: \(.*\))? Mean\b.*", r"Nucleus (.+?)(?: \(.*\))? Mean\b.*")

QUPATH = Convention(
    "QuPath",
    ("centroid{axis}(?=um|px)", "allenccfv3{axis}"),
    sample=("image",),
    cell_type=("classification", "class"),
    plane="zindex",
    not_cells=_QUPATH_OBJECTS,
    markers=_QUPATH_MARKERS,
)
PLAIN = Convention("a cell table", ("{axis}",), leaves_gaps=False)
OWN = replace(PLAIN, signature=("sample", "unit"))

CONVENTIONS = (
    OWN,
    Convention(
        "CosMx",
        ("center{axis}global", "{axis}slide"),
        signature=("fov",),
        whole_slide=True,
        markers=(r"Mean[._](.+)",),
    ),
    Convention(
        "a cell table", ("{axis}global", "global{axis}", "{axis}wsi"), whole_slide=True, leaves_gaps=False
    ),
    Convention(
        "Fiji",
        ("{axis}", "{axis}m"),
        signature=("column1|xm", "xm|mean|stddev|intden|rawintden|feret|perim|circ|bx"),
        sample=("label",),
        sample_ending=":.*",
        plane="slice",
        not_cells=(("label|column1", "Mean|SD|Min|Max"),),
    ),
    PLAIN,
    QUPATH,
    Convention(
        "CellProfiler",
        (".*locationcenter{axis}", ".*areashapecenter{axis}"),
        sample=("imagenumber",),
        markers=(r"(?:.+_)?Intensity_MeanIntensity_(.+)",),
    ),
    Convention(
        "inForm",
        ("cell{axis}position",),
        signature=(".*squaremicrons",),
        unit="um",
        sample=("samplename",),
        whole_slide=True,
        cell_type=("phenotype",),
        markers=_INFORM_MARKERS,
    ),
    Convention(
        "inForm",
        ("cell{axis}position",),
        sample=("samplename", "annotationid"),
        cell_type=("phenotype",),
        markers=_INFORM_MARKERS,
    ),
    Convention("Imaris", ("position{axis}",), signature=("unit",), sample=("originalimagename",)),
    Convention(
        "Xenium",
        ("{axis}centroid",),
        signature=("transcriptcounts|controlprobecounts",),
        unit="um",
        whole_slide=True,
    ),
    Convention("CosMx", ("center{axis}local",), signature=("fov",), markers=(r"Mean[._](.+)",)),
    Convention(
        "MERSCOPE", ("center{axis}",), signature=("fov", "entityid|volume"), unit="um", whole_slide=True
    ),
    Convention(
        "a cell table",
        (
            "(cell|nucleus)?(centroid|center|centre|pos|position|location|coord|coordinate|spatial)?{axis}"
            "(centroid|center|centre|pos|position|location|coord|coordinate)?",
        ),
        leaves_gaps=False,
    ),
    Convention("scikit-image", ("centroid{in_3d}", "centroid{in_2d}")),
    Convention(
        "HALO",
        ("{axis}min",),
        box_end="{axis}max",
        sample=("imagelocation|imagefilename|imagetag",),
        cell_type=("classifierlabel",),
        markers=(r"(.+) Cell Intensity", r"(.+) Cytoplasm Intensity", r"(.+) Nucleus Intensity"),
    ),
)
"""The first that fits a table is used."""

UNIT_ENDING = "(?:in)?(?P<unit>um|microns?|micromet(?:er|re)s?|nm|mm|px|pixels?)?"

# What plain tables call their other columns.
FIELDS = "(fov|fieldofview|field|tile)(id|name|number)?"
IMAGES = (
    "(sample|image|img|roi|core|tmacore|library|file|section|acquisition|well|scene)(id|name|number|nb|no)?"
)
OWNERS = "(patient|donor|subject|case|animal|mouse|slide)(id|name|number|no)?"
AREAS = "(region|spot)(id|name|number)?"
CELL_TYPES = (
    "celltype",
    "celltype.+|(cell)?(phenotype|class|classification|annotation)s?|type",
    "(cell)?clusters?(name|label|id)?|leiden|louvain",
)
TIMES = (
    "(metadata)?(t|tp|(time|timepoint|frame)(id|index|number|no|s|sec|min|h|hr|hours?|days?)?|day|hour|week)"
)
OTHER_TEXT = "unit|label|batch|group|condition|treatment"
