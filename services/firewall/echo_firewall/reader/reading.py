"""One reading of a question's extracts, which serves every reply to it."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from echo_core.polar import QUESTION_CHARS, as_statement
from echo_core.reader import Inquiry, Read, Span, Stance
from echo_firewall.reader import models, weights
from echo_firewall.reader.passages import Passage, passages

MAX_PASSAGES = 24
"""Of more, those with the question's rarest words are reranked."""
READ_TOKENS = 330
"""The reader takes most of the time. It gets the best passages, while they fit in this."""
RELEVANCE_GAP = 8
"""A passage this far below the best is not read."""
SPANS_A_PASSAGE = 8
MIN_ENGLISH = 0.005
"""Short English gets little more than this from the identifier."""
MIN_WORDS = 3
"""With fewer, a text in Latin letters is taken for English."""


@functools.lru_cache(maxsize=64)  # outside a run, nothing else shares a reading
def read(inquiry: Inquiry) -> Read:
    weights.require()
    question = inquiry.question[-QUESTION_CHARS:].strip()
    found = _likeliest(question, [one for one in passages(inquiry.extracts) if one.text])
    if not found:
        return Read(relevance=(None,) * len(inquiry.extracts))
    found = [passage for passage in found if _is_english(passage.text)]
    if not (found and _is_english(question)):
        return Read(english=False)
    # The models were trained on questions with a capital and a question mark.
    asked = question[:1].upper() + question[1:] + "?" * question[-1:].isalnum()
    scores = {passage: round(models.relevance(asked, passage.text), 2) for passage in found}
    ranked = sorted(scores, key=lambda passage: -scores[passage])
    relevance = {n: scores[passage] for passage in reversed(ranked) for n in passage.extracts}
    near = [one for one in ranked if scores[one] > scores[ranked[0]] - RELEVANCE_GAP]
    chosen, statement = list(_within_budget(asked, near)), as_statement(question)
    for_spans = chosen[:1] if statement else chosen  # the entailment model needs the time
    return Read(
        models=[pin.name for pin in weights.PINS if statement or pin is not weights.ENTAILMENT],
        relevance=tuple(map(relevance.get, range(len(inquiry.extracts)))),
        spans=[span for one in for_spans for span in _spans(asked, one, inquiry)],
        stances=[_stance(one, statement, inquiry) for one in chosen] if statement else (),
    )


def _within_budget(question: str, ranked: Sequence[Passage]) -> Iterator[Passage]:
    spent = 0
    for passage in ranked:
        cost = models.tokens(question, passage.text)
        if spent and spent + cost > READ_TOKENS:
            return
        spent += cost
        yield passage


def _spans(question: str, passage: Passage, inquiry: Inquiry) -> list[Span]:
    """Only words that one extract has, and so none that run on from its title into its text."""
    found = []
    for text, margin in models.spans(question, passage.text, 3 * SPANS_A_PASSAGE):
        holders = [n for n in passage.extracts if text in inquiry.extracts[n].text]
        holders += [n for n in passage.extracts if text in inquiry.extracts[n].title]
        if holders and _words(text):
            found.append(Span(extract=holders[0], text=text, margin=round(margin, 2)))
    return found[:SPANS_A_PASSAGE]


def _stance(passage: Passage, statement: str, inquiry: Inquiry) -> Stance:
    yes, no = models.stance(passage.text, statement)
    said = _words(statement)
    closest = max(passage.extracts, key=lambda n: len(said & _words(inquiry.extracts[n].text)))
    return Stance(extract=closest, yes=round(yes, 3), no=round(no, 3))


def _likeliest(question: str, found: list[Passage]) -> list[Passage]:
    if len(found) <= MAX_PASSAGES:
        return found
    asked = _words(question)
    shared = {passage: asked & _words(passage.text) for passage in found}
    counts = Counter(word for words in shared.values() for word in words)
    rarity = {one: sum(1 / counts[word] for word in sorted(shared[one])) for one in shared}
    return sorted(rarity, key=lambda passage: -rarity[passage])[:MAX_PASSAGES]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _is_english(text: str) -> bool:
    """Names are left out, since they say little about the language around them."""
    words = re.findall(r"[^\W\d_]+", text[:1].lower() + text[1:])
    plain = [word for word in words if not word[0].isupper()]
    is_terse = len(plain) < MIN_WORDS and all(max(word) < "\u0250" for word in plain)
    return is_terse or models.englishness(" ".join(plain)) >= MIN_ENGLISH
