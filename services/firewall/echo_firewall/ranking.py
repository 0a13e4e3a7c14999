"""Picks the extracts for a question from the pages that were fetched, whatever their source."""

import functools
import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from echo_core.cam import EXTRACT_CHARS
from echo_core.digests import sha256
from echo_core.firewall import Extract
from echo_firewall.passages import Page, Passage, passages
from echo_firewall.terms import question_terms, terms

MAX_EXTRACTS = 8
PAGES = 5
"""Fetched from each source for one question."""

# What a word of the question counts for when it is not in the passage itself.
IN_TITLE = 0.8
IN_SECTION = 0.6
IN_NEIGHBOUR = 0.4
# What raises a passage's score by a share.
FOR_PAIR = 0.15
FOR_PAGE = 0.3
FOR_KIND = 0.15

_KINDS = (
    (r"\b(?:when|year|date|month|day)\b", r"\b(?:1\d|20)\d\d\b"),
    (r"\bhow (?:many|much|old|long|tall|high|far)\b|\bnumber\b", r"\d"),
)


class Hit(NamedTuple):
    page: Page
    query: str
    place: int
    """In its source's results, from 0."""


class _Read(NamedTuple):
    passage: Passage
    line: str
    """Its terms between spaces, which is small to keep and quick to look in."""
    section: frozenset[str]


def choose(question: str, hits: Sequence[Hit]) -> tuple[Extract, ...]:
    """The best passages, each filled up with its neighbours, none twice."""
    pages = [_read(hit.page.text or hit.page.title) for hit in hits]
    extracts: dict[str, Extract] = {}
    shown: list[set[int]] = [set() for _ in hits]
    for _, number, at in sorted(_scores(question, hits, pages)):
        if at in shown[number]:
            continue
        text = _fill(pages[number], at, shown[number])
        page, query, _place = hits[number]
        extracts.setdefault(
            f"{page.title}\n{text}",
            Extract(
                text=text,
                title=page.title,
                section=pages[number][at].passage.section,
                url=page.url,
                revision=page.revision,
                query=query,
                sha256=sha256(text.encode()),
            ),
        )
        if len(extracts) == MAX_EXTRACTS:
            break
    return tuple(extracts.values())


@functools.lru_cache(maxsize=128)
def _read(text: str) -> list[_Read]:
    cut = passages(text)
    sections = {name: frozenset(terms(name)) for name in {passage.section for passage in cut}}
    return [_Read(p, f" {' '.join(terms(p.text))} ", sections[p.section]) for p in cut]


def _scores(
    question: str, hits: Sequence[Hit], pages: list[list[_Read]]
) -> list[tuple[float, int, int]]:
    """Each matching passage's score, negated and rounded so that it sorts alike on any machine."""
    asked = question_terms(question)
    wanted = frozenset(asked)
    held = [[wanted.intersection(read.line.split()) for read in page] for page in pages]
    counts = Counter(term for page in held for found in page for term in found)
    total = sum(map(len, pages))
    rarity = {term: math.log(1 + (total + 1) / (counts[term] + 0.5)) for term in asked}
    kinds = [kind for cue, kind in _KINDS if re.search(cue, question, re.IGNORECASE)]
    pairs = list(pairwise(asked))
    scores = []
    for number, (hit, page, found) in enumerate(zip(hits, pages, held, strict=True)):
        title = wanted.intersection(terms(hit.page.title))
        for at, read in enumerate(page):
            near = found[max(at - 1, 0)] | found[min(at + 1, len(page) - 1)]
            weights = dict.fromkeys(near, IN_NEIGHBOUR)
            weights |= dict.fromkeys(read.section & wanted, IN_SECTION)
            weights |= dict.fromkeys(title, IN_TITLE)
            weights |= dict.fromkeys(found[at], 1.0)
            if not weights:
                continue
            score = math.fsum(rarity[term] * weight for term, weight in weights.items())
            if len(found[at]) > 1:
                together = [(a, b) for a, b in pairs if f" {a} {b} " in read.line]
                score += FOR_PAIR * math.fsum(rarity[a] + rarity[b] for a, b in together)
            score *= 1 + FOR_PAGE / (1 + hit.place)
            score *= 1 + FOR_KIND * any(re.search(kind, read.passage.text) for kind in kinds)
            scores.append((-round(score, 6), number, at))
    return scores


def _fill(page: list[_Read], at: int, shown: set[int]) -> str:
    """A passage with as many of its section's next, then previous, sentences as fit."""
    centre = page[at].passage
    text = centre.text
    shown.add(at)
    for step in (1, -1):
        other = at + step
        while centre.whole and 0 <= other < len(page) and other not in shown:
            passage = page[other].passage
            left, right = (text, passage.text) if step > 0 else (passage.text, text)
            one_line = passage.line == page[other - step].passage.line
            longer = f"{left}{' ' if one_line or left[-1] in '.!?:' else ' | '}{right}"
            if len(longer) > EXTRACT_CHARS or passage.section != centre.section:
                break
            if not passage.whole:
                break
            text = longer
            shown.add(other)
            other += step
    return text
