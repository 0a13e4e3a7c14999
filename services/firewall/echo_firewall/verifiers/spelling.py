"""One spelling for a word: no case or accents, Latin letters and ASCII digits."""

import functools
import re
import unicodedata

from anyascii import anyascii

_ROMANISED = re.compile("[\u00df-\u024f\u0370-\u052f]")
"""Latin, Greek and Cyrillic. Other scripts stay: in Latin letters, many Han words are one."""
_SIGNS = {"−": "-", "–": "-", "♯": "#", "&": "and", "٫": ".", "⁄": "/"}
_UNWRITTEN = "'’‘`ʻʼʿʾ,٬ ـ\u00ad\u200b\u200c\u200d\u2060"
_SPELLING = str.maketrans({**_SIGNS, **dict.fromkeys(_UNWRITTEN, "")})
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "đ": "dj"})
_KOREAN_PARTICLE = re.compile("(?<=[가-힣]{2})(?:입니다|이다|에서|으로|[은는이가을를의에와과])$")
_SOUNDS = (
    ("t?s?ch|kh", "h"), ("ph|ff$", "f"), ("th", "t"), ("[cq]", "k"), ("x", "ks"), ("[wb]", "v"),
    ("o[uy]", "u"), ("(?<=[ae])[uy](?=[^aeiou])", "v"), ("[yje]", "i"), ("tz", "ts"),
    (r"(.)\1+", r"\1"),
)  # fmt: skip
TRANSLITERATED = re.compile("[\u0370-\u052f\u1f00-\u1fff]")


def vocabulary(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def fold(word: str) -> str:
    if word.isascii():
        return word.lower() if word.isalnum() else word.lower().translate(_SPELLING)
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    letters = letters.replace("џ", "dz")  # as Serbian's own dž folds, where anyascii has dzh
    letters = _ROMANISED.sub(lambda letter: anyascii(letter[0]), letters)
    return re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), letters).translate(_SPELLING)


def fold_otherwise(word: str) -> str:
    """Müller as Mueller, and a Korean noun without its particle."""
    composed = unicodedata.normalize("NFC", word).lower()
    return fold(_KOREAN_PARTICLE.sub("", composed).translate(_DIGRAPHS))


@functools.lru_cache(maxsize=4096)
def sound(folded: str) -> str:
    """What the usual transliterations of a word share: Tchaikovsky, Chaykovskiy."""
    if not folded.isalpha():
        return folded
    for letters, same in _SOUNDS:
        folded = re.sub(letters, same, folded)
    return folded
