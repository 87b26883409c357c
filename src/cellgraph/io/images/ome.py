"""The scale, channels and stage position in OME-XML."""

from typing import Any
from xml.etree.ElementTree import Element, fromstring

from cellgraph.io.images.scene import Scale, scale
from cellgraph.io.lengths import microns_per


def images(xml: str) -> list[Element]:
    return fromstring(xml).findall("{*}Image")


def file_names(image: Element) -> set[str]:
    return {name for link in image.iterfind(".//{*}UUID") if (name := link.get("FileName"))}


def describe(image: Element) -> dict[str, Any]:
    """The fields of a Scene."""
    pixels = image.find("{*}Pixels")
    sizes = [_length(pixels, f"PhysicalSize{axis}") for axis in "XYZ"]
    return {
        "name": image.get("Name", ""),
        "pixel_size": scale(*sizes),
        "channels": [
            channel.get("Name") or channel.get("Fluor") for channel in image.iterfind(".//{*}Channel")
        ],
        "positions": [_position(image)],
    }


def _position(image: Element) -> Scale | None:
    for element, prefix in ((image.find(".//{*}Plane"), "Position"), (image.find("{*}StageLabel"), "")):
        x, y = (_length(element, prefix + axis) for axis in "XY")
        if x is not None and y is not None:
            return {"x": x, "y": y}
    return None


def _length(element: Element | None, name: str) -> float | None:
    if element is None or name not in element.attrib:
        return None
    microns = microns_per(element.get(f"{name}Unit", "um"))
    return float(element.attrib[name]) * microns if microns else None
