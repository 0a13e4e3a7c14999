"""Text as search compares it: stems, without the words that say nothing of a subject."""

import functools
import re
from typing import TYPE_CHECKING

from echo_firewall.search.writing_systems import runs

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also an and are as at be been being by can could did do does during for from had
        has have he her him his how i if in into is it its many much of on or s she so than that the
        their them then there these they this those to was were what when where which while who
        whom whose why will with would you""",
    )
)
_FORMS = """win won winner, born birth, die died death dead kill, woman women female, man men,
    child children son daughter parent mother father,
    marry marriage wife husband spouse, receive recipient, write wrote written writer,
    sing sang sung singer, build built, begin began begun start, become became, make made,
    take took taken, give gave given, hold held, lead led leader, sell sold, buy bought purchase,
    teach taught teacher, choose chose chosen, lose lost loss, found founder establish, leave left,
    meet met, run ran, say said, tell told, speak spoke spoken, fight fought, direct director,
    invent inventor, paint painter, discover discovery, publish publication, resign resignation,
    2 two, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten, 11 eleven, 12 twelve,
    1st first, 2nd second, 3rd third, 4th fourth, 5th fifth, 6th sixth, 7th seventh, 8th eighth,
    9th ninth, 10th tenth, 11th eleventh, 12th twelfth"""


@functools.cache
def _analyzer() -> "TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in (
        Filter.remove_long(60),
        Filter.lowercase(),
        Filter.ascii_fold(),
        Filter.custom_stopword(sorted(STOP_WORDS)),
        Filter.stemmer("english"),
    ):
        builder = builder.filter(step)
    return builder.build()


def terms(text: str) -> list[str]:
    english = _analyzer().analyze
    if text.isascii():
        return english(text)
    return [term for latin, others in runs(text) for term in (*english(latin), *others)]


def senses(text: str) -> list[str]:
    """Terms, with one spelling for the forms of a word that a stemmer cannot join."""
    same = _same_sense()
    return [same.get(term, term) for term in terms(text)]


@functools.cache
def _same_sense() -> dict[str, str]:
    groups = [terms(group) for group in _FORMS.split(",")]
    return {term: group[0] for group in groups for term in group}
