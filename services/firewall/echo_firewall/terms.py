"""Text as search compares it: stems, without the words that say nothing of a subject."""

import functools
import re
from typing import TYPE_CHECKING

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


@functools.cache
def analyzer() -> "TextAnalyzer":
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
    return analyzer().analyze(text)


def question_terms(question: str) -> list[str]:
    """Each once, in order, and not so many that a whole essay makes a search slow."""
    return list(dict.fromkeys(terms(question)))[:200]
