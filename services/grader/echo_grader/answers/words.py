"""Words, folded so that case, accents, punctuation and spellings of numbers do not matter."""

import re
import unicodedata
from functools import lru_cache

from anyascii import anyascii

from echo_grader.answers.numerals import in_digits


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = word_set(
    "a an the of in on at to for from by with and or as is was are were be been being it its he "
    "she they his her their this that these those has have had did does do who whom which what "
    "when where how there called named name known s"
)
TITLES = word_set("mr mrs ms dr sir dame prof professor jr sr inc ltd llc co corp")
GENERIC = word_set(
    "river lake mount mountain mountains island islands city county district state province "
    "company corporation records club fc team language festival party empire dynasty"
)
INSTITUTIONS = GENERIC | word_set("university college school institute band church brothers")
LETTER_A = r"(?:^|\w )[Aa][ .\"')]*$|[\w,] A\b(?!\.| [A-Z]|[-+#♭])|\bA[ -]m(?:aj|in)or"
"""Where it is no article: Vitamin A."""
_SAME = {"st": "saint", "mt": "mount", "ft": "feet", "foot": "feet", "bros": "brothers"}
_SAME |= {"us": "united states", "usa": "united states", "uk": "united kingdom", "hrs": "hours"}
_SAME |= {"univ": "university", "vs": "v", "versus": "v", "bce": "bc", "ce": "ad", "grey": "gray"}
_SAME |= {"britain": "united kingdom", "holland": "netherlands"}
_ROMAN = {
    tens + ones: str(10 * ten + one)
    for ten, tens in enumerate(("", "x", "xx", "xxx", "xl", "l", "lx"))
    for one, ones in enumerate(("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"))
}
_SAME |= {numeral: value for numeral, value in _ROMAN.items() if len(numeral) > 1}
_ROMANISED = re.compile(r"\b([α-ω])(?![^\W\d])|[\u00aa-\u052f\u1e00-\u1fff’]+")
"""Latin, Greek and Cyrillic. Other scripts stay: in Latin letters, many Han words are one."""
_POLAR = re.compile(
    r"(?i)(?:^|[.!?:,] )(?:is|are|was|were|do|does|did|has|have|can|could|may|must|will|would"
    r"|should|am) (?![^.?]*\b(?:or|wh(?:o|om|at|ich|ere)|how|name)\b)"
)
_FIGURE_OR_MARK = re.compile(r"[\d'.]")
_SILENT = re.compile(r"'s\b|'|(?<=\d),(?=\d{3}\b)|(?<=\d)(?:st|nd|rd|th)\b|\b0(?=\d:)")
_BY = re.compile(r"(?<=\d) ?x ?(?=\d)")
_DOTTED = re.compile(r"\b(u\. ?[sk]|f\.c)\b(?:\. ?a\b)?")
_YEARS = re.compile(
    r"\b(1\d|20)(\d\d) ?[-–/] ?(\d\d)\b(?![-/]| (?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec))"
)
_WORD = re.compile(
    r"\d+(?:[.:]\d+)*|\b[a-z]{1,2}\d?(?:\+\+?|[-♭]|(?<!\w\w)\*)(?![\w-])"
    r"|(?:[^\W\d_]|[\u0900-\u0eff])+(?:\+\+|#)?"
)
_INFLECTION = re.compile(r"(?:ies|ied|ing|ed|es|s|e|y)$|(?<=[a-z]{5}a)n(?:ism)?$|(?<=ant|lic)ism$")
_DERIVATION = re.compile(
    r"(?:i[sz]ation|ation|ition|ion|ment|ness|ity|ical|ic|ial|al|ian|an|ism|ist|ive|ure|ary"
    r"|ar|er|or|ly|ance|ence|ant|ent|ate|at|i[sz]e|i[sz]|ing|ed|ie|e|y)?s?$"
)


def fold(text: str) -> str:
    text = text.casefold().replace("&", " and ").replace("%", " percent ")
    if text.isascii():
        return text
    text = re.sub("[\u0591-\u05c7\u0640\u064b-\u065f]", "", unicodedata.normalize("NFKC", text))
    return _ROMANISED.sub(_in_latin, text)


def _in_latin(letters: re.Match[str]) -> str:
    """A Greek letter alone is its name: β-carotene."""
    if letters[1]:
        return f" {unicodedata.name(letters[1]).split()[-1].lower()} "
    return "".join(
        anyascii(c) if c.isalpha() or c == "’" else c * (c < "\u0300") for c in letters[0]
    )


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    text = in_digits(fold(text))
    if _FIGURE_OR_MARK.search(text):
        text = _DOTTED.sub(lambda match: match[1][0] + match[1][-1], _SILENT.sub("", text))
        text = _YEARS.sub(r"\1\2 \1\3", _BY.sub(" by ", text))
    spelt = " ".join([_SAME.get(word, word) for word in _WORD.findall(text)])
    spelt = spelt.replace("united states of america", "united states")
    spelt = spelt.replace("great united kingdom", "united kingdom")
    return tuple(spelt.replace("football club", "fc").split())


def content(text: str) -> list[str]:
    """The words that carry meaning; all of them in a name such as "The Who"."""
    every = words(text)
    meant = [word for word in every if word not in FILLER and word not in TITLES]
    return meant + ["a"] * bool(re.search(LETTER_A, text)) if meant else list(every)


def asks_yes_or_no(question: str) -> bool:
    """As "Can it swim?" does, and "Is it red or blue?" does not."""
    return bool(_POLAR.search(re.sub(r"(?i)yes or no", "", question)))


def without_names(text: str) -> str:
    """Only what is written in lower case."""
    return " ".join(word for word in text.split() if word.islower())


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The word without its grammatical ending. A lone I, V or X is its number."""
    shorter = _INFLECTION.sub("", word)
    return shorter if len(shorter) >= 3 else _ROMAN.get(word, word)


@lru_cache(maxsize=65536)
def root(word: str) -> str:
    """What "lubricates" and "lubrication" share. Too loose for names."""
    for _ in range(2):
        ending = _DERIVATION.search(word, 4)
        word = word[: ending.start()] if ending else word
    return word[:-1] if len(word) > 4 and word[-1] == word[-2] else stem(word)
