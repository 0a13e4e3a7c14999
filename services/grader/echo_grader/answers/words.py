"""Words, folded so that case, accents, punctuation and spellings of numbers do not matter."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz.distance import OSA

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
    "company corporation records club fc team language festival party"
)
INSTITUTIONS = GENERIC | word_set("university college school institute band church brothers")
_LETTERS = str.maketrans(
    {"ð": "d", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"} | {"’": "'"}
)
_SAME = {
    "st": "saint",
    "mt": "mount",
    "ft": "feet",
    "foot": "feet",
    "bros": "brothers",
    "us": "united states",
    "usa": "united states",
    "uk": "united kingdom",
    "hrs": "hours",
    "univ": "university",
    "vs": "v",
    "versus": "v",
    "bce": "bc",
    "ce": "ad",
    "grey": "gray",
    "ii": "2",
    "iii": "3",
    "iv": "4",
    "vi": "6",
    "vii": "7",
    "viii": "8",
    "ix": "9",
    "xi": "11",
    "xii": "12",
    "xiii": "13",
    "xiv": "14",
    "xv": "15",
    "xvi": "16",
}


def fold(text: str) -> str:
    text = text.casefold().replace("&", " and ").replace("%", " percent ")
    if text.isascii():
        return text
    text = text.translate(_LETTERS)
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


_FIGURE_OR_MARK = re.compile(r"[\d'.]")
_SILENT = re.compile(r"'s\b|'|(?<=\d),(?=\d{3}\b)|(?<=\d)(?:st|nd|rd|th)\b")
_DOTTED = re.compile(r"\b(u\. ?[sk]|f\.c)\b(?:\. ?a\b)?")
_YEARS = re.compile(
    r"\b(1\d|20)(\d\d) ?[-–/] ?(\d\d)\b(?![-/]| (?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec))"
)
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+(?:\+\+|#)?")
_INFLECTION = re.compile(r"(?:ies|ied|ing|ed|es|s|e|y)$|(?<=[a-z]{5}a)n$|(?<=ian)ism$")
_DERIVATION = re.compile(
    r"(?:i[sz]ation|ation|ition|ion|ment|ness|ity|ical|ic|ial|al|ian|an|ism|ist|ive|ous|ure|ary"
    r"|ar|er|or|ly|ance|ence|ant|ent|ate|at|i[sz]e|i[sz]|ing|ed|ie|e|y)?s?$"
)


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    text = in_digits(fold(text))
    if _FIGURE_OR_MARK.search(text):
        text = _DOTTED.sub(lambda match: match[1][0] + match[1][-1], _SILENT.sub("", text))
        text = _YEARS.sub(r"\1\2 \1\3", text)
    spelt = " ".join([_SAME.get(word, word) for word in _WORD.findall(text)])
    spelt = spelt.replace("united states of america", "united states")
    return tuple(spelt.replace("football club", "fc").split())


def content(text: str) -> list[str]:
    """The words that carry meaning; all of them in a name such as "The Who"."""
    every = words(text)
    return [word for word in every if word not in FILLER and word not in TITLES] or list(every)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The word without its grammatical ending."""
    shorter = _INFLECTION.sub("", word)
    return shorter if len(shorter) >= 3 else word


@lru_cache(maxsize=65536)
def root(word: str) -> str:
    """What "lubricates" and "lubrication" share. Too loose for names."""
    for _ in range(2):
        ending = _DERIVATION.search(word, 4)
        word = word[: ending.start()] if ending else word
    return word[:-1] if len(word) > 4 and word[-1] == word[-2] else stem(word)


def alike(one: str, other: str) -> bool:
    """The same word, up to its ending or an obvious misspelling."""
    if one == other:
        return True
    if one[0] != other[0] or one[0].isdigit():
        return False
    if stem(one).replace("ph", "f") == stem(other).replace("ph", "f"):
        return True
    shorter = min(len(one), len(other))
    return shorter >= 4 and OSA.distance(one, other, score_cutoff=2) <= (2 if shorter >= 9 else 1)


def sounds_alike(one: str, other: str) -> bool:
    """A misspelling that needs no other word to vouch for it. Ireland is not Iceland."""

    def sound(word: str) -> str:
        word = (
            word.replace("ph", "f").replace("x", "ks").translate(str.maketrans("kzyw", "csiv", "h"))
        )
        return re.sub(r"(.)\1+", r"\1", word)

    if not alike(one, other):
        return False
    one, other = sound(one), sound(other)
    if sorted(one) == sorted(other):
        return True
    return len(one) >= 7 and re.sub("[aeiou]", "", one) == re.sub("[aeiou]", "", other)
