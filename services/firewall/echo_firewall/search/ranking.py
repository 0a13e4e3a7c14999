"""Picks the extracts for a question from the pages that were fetched, whatever their source."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from echo_core.cam import EXTRACT_CHARS
from echo_core.digests import sha256
from echo_core.firewall import Extract
from echo_firewall.search.passages import Page, Passage, passages
from echo_firewall.search.question import answer_shape, asked_terms, page_name
from echo_firewall.search.terms import senses
from echo_firewall.search.writing_systems import weight

MAX_EXTRACTS = 8
PAGES = 5
"""Fetched from each source for one question. A corpus of short pages gives more."""

# What a word of the question counts for when it is in neither the passage nor the title.
IN_SECTION = 0.6
IN_NEIGHBOUR = 0.4
IN_VICINITY = 0.3
IN_PAGE = 0.2
VICINITY_PASSAGES = 3
# What raises a passage's score by a share.
FOR_PAIR = 0.15
FOR_KIND = 0.4
FOR_PAGE, FOR_PAGE_WITH_RARITY = 1.0, 0.3
MIN_TOP_UP_CHARS = 30
BY_SCORE = 6
"""Passages taken before each source's first page, and its next short ones, have their turn."""
SHORT_PAGE_CHARS = 2000


class Hit(NamedTuple):
    page: Page
    query: str
    place: int
    """In its source's results, from 0."""
    rarity: Mapping[str, float] = {}
    """Of the question's terms in the whole source, where a few pages cannot tell it."""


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
    for number, at in _order(question, hits, pages):
        if at in shown[number]:
            continue
        text = _fill(pages[number], at, shown[number])
        page, query, *_ = hits[number]
        extracts.setdefault(
            f"{page.title}\n{text}",
            Extract(
                text=text,
                title=page.title,
                section=pages[number][at].passage.place,
                url=page.url,
                revision=page.revision,
                query=query,
                sha256=sha256(text.encode()),
            ),
        )
        if len(extracts) == MAX_EXTRACTS:
            break
    return tuple(extracts.values())


def rarity_of(count: int, total: int) -> float:
    return math.log(1 + (total + 1) / (count + 0.5))


@functools.lru_cache(maxsize=128)
def _read(text: str) -> list[_Read]:
    cut = passages(text)
    sections = {name: frozenset(senses(name)) for name in {passage.section for passage in cut}}
    return [_Read(p, f" {' '.join(senses(p.text))} ", sections[p.section]) for p in cut]


def _order(
    question: str, hits: Sequence[Hit], pages: list[list[_Read]]
) -> Iterator[tuple[int, int]]:
    """Pages and passages, best first.

    A leading page that the question does not name may be about the answer, and call it "he" or "it"
    where it matches. So the passage that first gives the name follows the page's best.
    """
    wanted = set(asked_terms(question))
    met: set[int] = set()
    for number, at in _spread(hits, sorted(_scores(question, hits, pages))):
        yield number, at
        if number not in met and not (met and hits[number].place):
            name = page_name(hits[number].page.title)
            if not wanted.issuperset(senses(name)):
                texts = (read.passage.text for read in pages[number])
                yield number, next((n for n, text in enumerate(texts) if name in text), 0)
        met.add(number)


def _spread(hits: Sequence[Hit], ranked: list[tuple[float, int, int]]) -> list[tuple[int, int]]:
    """A source's first page gets its best passage in, before other pages fill every slot.

    So do short pages that are not in yet: they have few passages with which to win by score.
    """
    order = [(number, at) for _, number, at in ranked]
    taken = {number for number, _ in order[:BY_SCORE]}

    def has_a_turn(number: int) -> bool:
        page, _, place, _ = hits[number]
        is_short = place < PAGES and len(page.text) <= SHORT_PAGE_CHARS
        return not place or (is_short and number not in taken)

    best = {number: at for number, at in reversed(order) if has_a_turn(number)}
    turns = sorted(best.items(), key=lambda turn: (hits[turn[0]].place, turn[0]))
    return [*order[:BY_SCORE], *turns, *order[BY_SCORE:]]


def _scores(
    question: str, hits: Sequence[Hit], pages: list[list[_Read]]
) -> Iterator[tuple[float, int, int]]:
    """Each passage's score, negated and rounded so that it sorts alike on any machine."""
    asked = asked_terms(question)
    wanted = frozenset(asked)
    held = [[wanted.intersection(read.line.split()) for read in page] for page in pages]
    counts = Counter(term for page in held for found in page for term in found)
    total = sum(map(len, pages))
    here = {term: rarity_of(counts[term], total) for term in asked}
    shape, said = answer_shape(question), question.lower()
    for number, (hit, page, found) in enumerate(zip(hits, pages, held, strict=True)):
        rarity = {term: weight(term) * hit.rarity.get(term, here[term]) for term in asked}
        for_page = 1 + (FOR_PAGE_WITH_RARITY if hit.rarity else FOR_PAGE) / (1 + hit.place)
        # Every passage is about its title, so one that repeats the title gains nothing.
        title = wanted.intersection(senses(hit.page.title))
        for_title = math.fsum(rarity[term] for term in title)
        pairs = [pair for pair in pairwise(asked) if not title.issuperset(pair)]
        anywhere = dict.fromkeys(chain(*found), IN_PAGE)
        for at, read in enumerate(page):
            weights = dict.fromkeys(_around(found, at, VICINITY_PASSAGES), IN_VICINITY)
            weights |= dict.fromkeys(_around(found, at, 1), IN_NEIGHBOUR)
            weights |= dict.fromkeys(read.section & wanted, IN_SECTION)
            weights |= dict.fromkeys(found[at], 1.0)
            if not weights and not title:
                continue
            score = math.fsum(
                rarity[t] * w for t, w in (anywhere | weights).items() if t not in title
            )
            if len(found[at]) > 1:
                together = [(a, b) for a, b in pairs if f" {a} {b} " in read.line]
                score += FOR_PAIR * math.fsum(rarity[a] + rarity[b] for a, b in together)
            if shape and any(m[0].lower() not in said for m in shape.finditer(read.passage.text)):
                score += FOR_KIND * (score + 1)
            yield -round((score + for_title) * for_page, 6), number, at


def _around(found: list[frozenset[str]], at: int, reach: int) -> Iterator[str]:
    return chain(*found[max(at - reach, 0) : at + reach + 1])


def _fill(page: list[_Read], at: int, shown: set[int]) -> str:
    """A passage with as many of its section's next, then previous, sentences as fit.

    What room is left goes to the start of the paragraph's next sentence.
    """
    centre = page[at].passage
    text, last = centre.text, at
    shown.add(at)
    if not centre.whole:
        return text
    for step in (1, -1):
        other = at + step
        while 0 <= other < len(page) and other not in shown:
            passage = page[other].passage
            left, right = (text, passage.text) if step > 0 else (passage.text, text)
            one_line = passage.line == page[other - step].passage.line
            longer = f"{left}{' ' if one_line or left[-1] in '.!?:。' else ' | '}{right}"
            if len(longer) > EXTRACT_CHARS or passage.place != centre.place or not passage.whole:
                break
            text, last = longer, max(last, other)
            shown.add(other)
            other += step
    room = EXTRACT_CHARS - len(f"{text} …")
    if room >= MIN_TOP_UP_CHARS and last + 1 < len(page) and last + 1 not in shown:
        after = page[last + 1].passage
        start = after.text[:room].rpartition(" ")[0]
        if start and (after.line, after.pages) == (page[last].passage.line, centre.pages):
            return f"{text} {start}…"
    return text
