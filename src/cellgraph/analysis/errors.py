"""The error for a cohort that is well formed, but too small to say anything."""

from cellgraph.core import InputError


class TooFew(InputError):
    """Too few groups, patients or events. A whole study gives the message as its answer."""
