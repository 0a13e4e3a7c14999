"""Knows a question again, whatever its case and punctuation, without keeping its text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from echo_core.digests import digest
from echo_core.firewall import AGREEMENT, SELF_CONSISTENCY, VERIFIERS
from echo_orchestrator.exams.qa.records import Item

DIGITS = 12
_TERM = re.compile(r"\w+|[+*/^=<>≤≥≠×÷√%#−]|-(?=[\s\d(])")
FITTED = Path(__file__).with_name("fitted")
TUNED = {
    **dict.fromkeys(VERIFIERS.values(), FITTED / "reads.txt"),
    **dict.fromkeys((AGREEMENT, SELF_CONSISTENCY), FITTED / "matching.txt"),
}
"""For the kit's verifiers, the marks of the questions that each was fitted or tuned on."""


def mark(item: Item) -> str:
    return mark_of(item.question, item.options)


def asked(items: Iterable[Item]) -> set[str]:
    """Recorded replies repeat their question, which is hashed only once."""
    return {mark(item) for item in items if not item.same_as}


def mark_of(question: str, options: Sequence[str] = ()) -> str:
    return digest([_terms(question), *sorted(map(_terms, options))])[:DIGITS]


def fitted(verifiers: Iterable[str]) -> frozenset[str]:
    """The questions on which any of them would look better than it is."""
    return frozenset[str]().union(*(_read(TUNED[name]) for name in verifiers if name in TUNED))


@cache
def _read(path: Path) -> frozenset[str]:
    return frozenset(path.read_text("ascii").split())


def _terms(text: str) -> str:
    """Words, and the signs that tell 2 + 7 from 2 * 7."""
    return " ".join(_TERM.findall(unicodedata.normalize("NFKC", text).casefold())) or text
