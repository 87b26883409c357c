"""The learned nucleus model: one small network finds the nuclei's size, and another finds the nuclei."""

from .detection import Nuclei, detect_nuclei
from .intensity import intensity_levels
from .sizing import estimate_diameter

__all__ = ["Nuclei", "detect_nuclei", "estimate_diameter", "intensity_levels"]
