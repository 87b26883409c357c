"""When features are estimated, for one sample and for a whole study."""

from collections.abc import Iterable
from typing import Any

from cellgraph.core import InputError
from cellgraph.features.network import Network
from cellgraph.settings.features import ALWAYS_EXACT, FeatureSettings

LARGEST_EXACT = 100_000


def shared_feature_values(cell_counts: Iterable[int], settings: FeatureSettings) -> dict[str, Any]:
    """The options that make all of a study's samples use the same method, given their numbers of cells.

    If any sample may need its paths estimated, all are, down to the size at which an estimate saves nothing.

    >>> shared_feature_values([5_000, 40_000], FeatureSettings())
    {'estimate_above': 1000}
    """
    if settings.exact or "estimate_above" in settings.model_fields_set:
        return {}
    needed = max(cell_counts, default=0) > settings.estimate_above
    return {"estimate_above": ALWAYS_EXACT if needed else settings.estimate_above}


def refuse_slow_exact(graph: Network, settings: FeatureSettings) -> None:
    if settings.exact and graph.sizes[-1] > LARGEST_EXACT:
        raise InputError(
            f"--exact takes connected pieces of up to {LARGEST_EXACT:,} cells, and one here has "
            f"{graph.sizes[-1]:,}, which would take hours. Leave --exact out: the estimates are within about 1%."
        )
