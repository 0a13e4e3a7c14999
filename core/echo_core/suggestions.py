"""Suggestions for names that a user has misspelt."""

import difflib
from collections.abc import Iterable


def nearest(word: object, names: Iterable[str], *, cutoff: float = 0.6) -> str | None:
    by_lower = {name.lower(): name for name in names}
    close = difflib.get_close_matches(str(word)[:100].lower(), by_lower, 1, cutoff)
    return by_lower[close[0]] if close else None


def did_you_mean(word: object, names: Iterable[str], *, cutoff: float = 0.6) -> str:
    """A sentence with a space before it, or nothing where no name is near."""
    name = nearest(word, names, cutoff=cutoff)
    return f" Did you mean {name!r}?" if name else ""
