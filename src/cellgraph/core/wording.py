"""Counts and lists as they read in a sentence."""

from collections.abc import Iterable

MOST_LISTED = 6


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "sample"), counted(1200, "batch", "batches")
    ('1 sample', '1,200 batches')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = MOST_LISTED, *, word: str = "and") -> str:
    """
    >>> listed("abc"), listed("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = list(dict.fromkeys(map(str, names)))
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Iterable[object], word: str = "and", most: int = MOST_LISTED) -> str:
    """
    >>> print(quoted("ab", "or"))
    'a' or 'b'
    """
    return listed((f"'{name}'" for name in names), most, word=word)
