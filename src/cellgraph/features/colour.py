"""Colour and intensity: the distribution of the pixels' values."""

import numpy as np

from cellgraph.features.declare import Family, Feature, Subject
from cellgraph.features.distribution import MOMENTS, named_moments
from cellgraph.features.fields import image_fields
from cellgraph.graphs.columns import CHANNEL_PREFIX


def _compute(sample: Subject) -> dict[str, float]:
    assert sample.tissue is not None and sample.tissue.image is not None
    image, fields = sample.tissue.image, sample.once(image_fields)
    pixels = np.concatenate([field.reshape(len(field), -1) for field in fields.pixels], axis=1)
    values: dict[str, float] = {}
    for channel, levels in zip(image.channels, pixels, strict=True):
        values |= {f"colour_{channel}_{name}": value for name, value in named_moments(levels).items()}
    if image.rgb:
        red, green, blue = (values[f"colour_{channel}_mean"] for channel in image.channels)
        values["red_minus_blue"] = red - blue
        values["blue_share"] = blue / (red + green + blue) if red + green + blue else np.nan
    if fields.sampled:
        sample.estimated.update(values)
    for channel in image.channels:
        if CHANNEL_PREFIX + channel in sample.cells.table:
            found = named_moments(sample.cells.table[CHANNEL_PREFIX + channel].to_numpy(float)[sample.rows])
            values |= {f"nuclear_level_{channel}_{name}": found[name] for name in ("mean", "std")}
    return values


FAMILY = Family(
    "colour",
    "The colour and intensity of the image, which follow the stain and the scanner.",
    (
        *(
            Feature(f"colour_{{channel}}_{name}", f"{meaning} of the pixels of channel {{channel}}.")
            for name, meaning in MOMENTS.items()
        ),
        Feature("red_minus_blue", "Mean red less mean blue."),
        Feature("blue_share", "Blue as a share of red, green and blue together."),
        Feature("nuclear_level_{channel}_mean", "Mean level of channel {channel} in the nuclei."),
        Feature("nuclear_level_{channel}_std", "How the level of channel {channel} varies between nuclei."),
    ),
    _compute,
    needs=("coordinates", "image"),
    whole_only=True,
    role="stain",
)
