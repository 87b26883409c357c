"""The one error that users are meant to read, and help with wording it."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType

MOST_NAMES_LISTED = 12


class InputError(ValueError):
    """A file, option or argument that cannot be used. The message names the cause and the fix."""


def nearest_name(typed: str, known: Iterable[object]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, or lists them.

    >>> nearest_name("lable", ["file", "label"])
    "Did you mean 'label'?"
    """
    names = {str(name).casefold(): str(name) for name in known}
    if close := difflib.get_close_matches(typed.casefold(), names, n=1):
        return f"Did you mean '{names[close[0]]}'?"
    listed = ", ".join(list(names.values())[:MOST_NAMES_LISTED]) or "none"
    return f"Choose from: {listed}{', ...' if len(names) > MOST_NAMES_LISTED else '.'}"


def require_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'{purpose} needs the {extra} extra. In the cellgraph folder, run: pip install ".[{extra}]"'
        ) from error
