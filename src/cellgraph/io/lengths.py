"""Units of length as files spell them."""

import unicodedata

_MICRONS_PER_UNIT = {
    1e-4: ("å", "angstrom"),
    1e-3: ("nm", "nanometer", "nanometre"),
    1.0: ("um", "micron", "micrometer", "micrometre"),
    1e3: ("mm", "millimeter", "millimetre"),
    1e4: ("cm", "centimeter", "centimetre"),
    25400.0: ("in", "inch", "inche"),
    1e6: ("m", "meter", "metre"),
}


def microns_per(unit: object) -> float | None:
    """The length of a unit in µm, or None if it is not a unit of length.

    >>> microns_per("Microns"), microns_per("[mm]"), microns_per("pixel")
    (1.0, 1000.0, None)
    """
    name = unicodedata.normalize("NFKC", str(unit)).casefold().strip(" ()[]")
    name = name.replace("\\u00b5", "u").replace("μ", "u")
    name = name.removesuffix("s") if len(name) > 3 else name
    return next((size for size, names in _MICRONS_PER_UNIT.items() if name in names), None)
