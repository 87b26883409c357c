"""Units of length. A unit is `MICRONS`, or None for the input's own unscaled units."""

import math

MICRONS = "um"

# The E24 preferred numbers: round values about 10% apart.
_STEPS = (10, 11, 12, 13, 15, 16, 18, 20, 22, 24, 27, 30, 33, 36, 39, 43, 47, 51, 56, 62, 68, 75, 82, 91, 100)


def unit_label(unit: str | None) -> str:
    """The unit as it is shown to people."""
    return "µm" if unit == MICRONS else "input units"


def round_to_step(value: float) -> float:
    """Round a derived length to steps of about 10%, so that one more sample rarely moves it.

    >>> round_to_step(41.7), round_to_step(0.0149)
    (43.0, 0.015)
    """
    exponent = math.floor(math.log10(value)) - 1
    step = min(_STEPS, key=lambda step: abs(math.log(step * 10.0**exponent / value)))
    return float(f"{step}e{exponent}")
