"""The `supports-1` policy: the extract must also be about what was asked."""

from echo_firewall.terms import STOP_WORDS
from echo_firewall.words import words


def objection(question: str, texts: list[str]) -> str | None:
    asked = {word.text for word in words(question)} - STOP_WORDS
    held = {word.text for text in texts for word in words(text)}
    if 3 * len(asked & held) < len(asked):
        return "is about something else"
    return None
