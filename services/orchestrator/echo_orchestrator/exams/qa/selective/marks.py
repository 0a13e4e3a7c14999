"""Knows a question again, whatever its case and punctuation, without keeping its text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from echo_core.digests import digest
from echo_core.firewall import VERIFIERS
from echo_core.rule_names import todays
from echo_orchestrator.exams.qa.records import Item

DIGITS = 12
FITTED = Path(__file__).with_name("fitted.txt")
"""The marks of the questions that the kit's verifiers were fitted or tuned on."""
TUNED = ("reads", "contains", "supports", "agreement", "self-consistency")


def identity(question: str, options: Sequence[str] = ()) -> list[str]:
    return [_words(question), *sorted(map(_words, options))]


def mark(item: Item) -> str:
    return mark_of(item.question, item.options)


def mark_of(question: str, options: Sequence[str] = ()) -> str:
    return digest(identity(question, options))[:DIGITS]


def fitted(verifiers: Iterable[str]) -> frozenset[str]:
    """The questions on which any of them would look better than it is."""
    tuned = {todays(name, VERIFIERS) for name in TUNED}
    return _fitted() if tuned.intersection(verifiers) else frozenset()


@cache
def _fitted() -> frozenset[str]:
    return frozenset(FITTED.read_text("ascii").split())


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())) or text
