"""Look at each sample of a study in turn, holding only a summary of it."""

from collections.abc import Callable, Iterable

from cellgraph.core.errors import InputError


def survey[Sample, Summary](
    samples: Iterable[Sample], summarise: Callable[[Sample], Summary]
) -> list[Summary]:
    """Each usable sample's summary. A bad sample fails later, by itself, unless all are bad."""
    summaries, errors = [], []
    for sample in samples:
        try:
            summaries.append(summarise(sample))
        except InputError as error:
            errors.append(error)
    if errors and not summaries:
        raise errors[0]
    return summaries
