"""Extracts as the models read them: those of one section joined, and long ones cut."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from echo_core.firewall import Extract

PASSAGE_CHARS = 800
MIN_OVERLAP_CHARS = 20
MAX_JOINED = 16
"""Of a section with more extracts than this, no overlaps are looked for."""
MAX_HEADING_CHARS = 200


class Passage(NamedTuple):
    text: str
    """After its title and section."""
    extracts: tuple[int, ...]


def passages(extracts: Sequence[Extract]) -> Iterator[Passage]:
    """A search's extracts overlap, and one's "she" is often named in the one before."""
    sections: dict[object, list[int]] = {}
    for number, extract in enumerate(extracts):
        sections.setdefault(extract.section_of(number), []).append(number)
    for numbers in sections.values():
        first = extracts[numbers[0]]
        heading = "".join(
            f"{one[:MAX_HEADING_CHARS]}. " for one in (first.title, first.section) if one
        )
        pieces = [Passage(extracts[n].text.removesuffix("…"), (n,)) for n in numbers]
        for text, held in _packed(_stitched(pieces) if len(pieces) <= MAX_JOINED else pieces):
            yield Passage(heading + text, held)


def _stitched(pieces: list[Passage]) -> list[Passage]:
    done: list[Passage] = []
    for piece in pieces:
        at = len(done)
        for earlier in reversed(range(len(done))):
            text, numbers = done[earlier]
            if joined := _joined(text, piece.text) or _joined(piece.text, text):
                piece, at = Passage(joined, numbers + piece.extracts), earlier
                del done[earlier]
        done.insert(at, piece)
    return done


def _joined(first: str, second: str) -> str | None:
    if second in first:
        return first
    start = first.rfind(second[:MIN_OVERLAP_CHARS])
    return first[:start] + second if start >= 0 and second.startswith(first[start:]) else None


def _packed(pieces: list[Passage]) -> Iterator[Passage]:
    """Whole sentences, where they fit."""
    text, held = "", dict[int, None]()
    for piece in pieces:
        for sentence in re.split(r"(?<=[^\sA-Z.]{2}[.!?]) +(?=[A-Z])|(?<=\n)", piece.text):
            fits = len(sentence) <= PASSAGE_CHARS
            for part in [sentence] if fits else textwrap.wrap(sentence, PASSAGE_CHARS // 2):
                if text and len(text) + len(part) > PASSAGE_CHARS:
                    yield Passage(text.strip(), tuple(held))
                    text, held = "", {}
                text += part if part.endswith("\n") else f"{part} "
                held |= dict.fromkeys(piece.extracts)
    if held:
        yield Passage(text.strip(), tuple(held))
