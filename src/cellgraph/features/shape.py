"""Features 94-101: the size and form of a compartment."""

from numpy.typing import NDArray

from cellgraph.features.declare import Family, Feature, Size, Subject
from cellgraph.geometry.shape import drawn_shape, mask_shape


def compartment_mask(subject: Subject) -> NDArray | None:
    """The compartment's mask. A graph over only some of the tissue's cells has none."""
    tissue = subject.tissue
    if tissue is None or len(tissue.cells) != len(subject.whole):
        return None
    return tissue.masks.get(subject.compartment)


def _compute(subject: Subject) -> dict[str, float]:
    mask = compartment_mask(subject)
    if mask is not None and subject.tissue is not None:
        shape = mask_shape(mask, subject.tissue.mask_spacing)
    else:
        shape = drawn_shape(subject.points, subject.radius) if subject.radius > 0 else {}
    return {f"shape_{name}": value for name, value in shape.items()}


FAMILY = Family(
    "shape",
    "The size and form of the compartment's mask, or of one drawn from its cells.",
    (
        Feature("shape_elongation", "Length over width of the best-fitting ellipse.", "", Size.GROWS, 94),
        Feature("shape_area", "Area of all pieces together.", "area", Size.COUNT, 95, "density"),
        Feature("shape_orientation", "Angle of the long axis, from x towards y.", "degrees", Size.POSE, 96),
        Feature("shape_eccentricity", "0 for a round shape, near 1 for a long one.", "", Size.GROWS, 97),
        Feature("shape_perimeter", "Length of the outline, holes included.", "length", Size.GROWS, 98),
        Feature(
            "shape_circularity", "1 for a disc, more for a ragged or scattered shape.", "", Size.GROWS, 99
        ),
        Feature("shape_solidity", "Share of its convex hull that the shape fills.", "", Size.GROWS, 100),
        Feature("shape_fractal_dimension", "2 for a solid shape, less for a lacy one.", "", Size.GROWS, 101),
        Feature("shape_feret_diameter", "Greatest width.", "length", Size.GROWS),
        Feature("shape_thickness", "Extent along z, in 3D.", "length", Size.GROWS),
    ),
    _compute,
    needs=("coordinates",),
)
