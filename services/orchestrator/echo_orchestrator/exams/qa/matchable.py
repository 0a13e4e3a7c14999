"""Which gold answers a normalised match can grade: those with few other right spellings."""

import re

MAX_WORDS = 3
_MATH_MARKS = re.compile(r"\\+[()\[\]]|[`$]|\\(?=[-%])")
_SOLVED_FOR = re.compile(r"^\\*[^\W\d_]{1,10} ?= ?")
_NUMBER = re.compile(r"[-−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+|/\d+)?(?: ?%| [^\W\d_]+)?")
"""A unit needs its space: 2n is a formula."""
_WORD = re.compile(r"[^\W\d_][^\W_]*|\d+|[^\W\d_]{2,}(?:[-'’][^\W_]+)+|[^\W_]+[-'’][^\W\d_]{3,}")
"""A hyphen needs a real word beside it: n-1 is a formula."""


def matchable(answer: str) -> str | None:
    """The answer without its markup if it is one number or a short name, and otherwise None.

    A formula, a list or a sentence can be right in too many forms, so it takes a judge.
    """
    text = " ".join(_MATH_MARKS.sub("", answer).split()).removesuffix(".")
    if _NUMBER.fullmatch(number := _SOLVED_FOR.sub("", text)):
        return number
    words = text.split()
    named = len(words) == 1 or any(len(word) > 2 and not word.isdigit() for word in words)
    plain = all(map(_WORD.fullmatch, words))
    return text if named and plain and len(words) <= MAX_WORDS else None
