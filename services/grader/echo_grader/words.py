"""Words, folded so that case, accents, punctuation and spellings of numbers do not matter."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz.distance import OSA

from echo_grader.numerals import in_digits


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = word_set(
    "a an the of in on at to for from by with and or as is was are were be been being it its he "
    "she they his her their this that these those has have had did does do who whom which what "
    "when where how there called named name known s"
)
TITLES = word_set("mr mrs ms dr sir dame prof professor jr sr inc ltd llc co corp")
_LETTERS = str.maketrans(
    {"ð": "d", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"}
    | {"&": " and ", "%": " percent ", "’": "'"}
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
    text = text.casefold().translate(_LETTERS)
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def words(text: str) -> list[str]:
    return _folded(text).split()


@lru_cache(maxsize=512)
def _folded(text: str) -> str:
    text = in_digits(fold(text))
    text = re.sub(r"'s\b|'|(?<=\d),(?=\d{3}\b)|(?<=\d)(?:st|nd|rd|th)\b", "", text)
    text = re.sub(r"\bu\.([sk])\b(?:\.a\b)?", r"u\1", text)
    found = re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+(?:\+\+|#)?", text)
    return " ".join(_SAME.get(word, word) for word in found)


def content(text: str) -> list[str]:
    """The words that carry meaning; all of them in a name such as "The Who"."""
    every = words(text)
    return [word for word in every if word not in FILLER and word not in TITLES] or every


def _stem(word: str) -> str:
    stem = re.sub(r"(?:ies|ied|ing|ed|es|s|e|y)$", "", word)
    return stem if len(stem) >= 3 else word


def alike(one: str, other: str, *, misspelt: bool = True) -> bool:
    """The same word, up to its ending or, if allowed, an obvious misspelling."""
    if one == other:
        return True
    if one[0].isdigit() or one[0] != other[0]:
        return False
    if _stem(one) == _stem(other):
        return True
    shorter = min(len(one), len(other))
    if not misspelt or shorter < 4:
        return False
    return OSA.distance(one, other, score_cutoff=2) <= (2 if shorter >= 9 else 1)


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
