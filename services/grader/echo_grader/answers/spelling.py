"""Whether two words are one word spelt in two ways, or two things."""

import re
from collections.abc import Container
from functools import cache, lru_cache

from rapidfuzz.distance import OSA

from echo_grader.answers.words import FILLER, stem

_REGIONAL = (
    ("ph", "f"), ("(?<=...)our", "or"), ("(?<=[bgtv])re(?=s?$)", "er"), ("[ao]e(?=..)", "e"),
    ("(?<=[iy])z", "s"), ("(?<=....)ll", "l"), ("ence", "ense"), ("ogue", "og"), ("mme$", "m"),
    ("inium", "inum"), ("ould", "old"), ("^ske", "sce"), ("y(?=re)", "i"), ("ghur", "gur"),
    ("ough$", "ow"), ("sk$", "sc"),
)  # fmt: skip
_SOUNDS = (
    ("t?s?ch", "ç"), ("ff$|w", "v"), ("ph", "f"), ("x", "ks"), ("[kq]|^g(?=.{6})", "c"), ("z", "s"),
    ("[yj]", "i"), ("(?<=.)h", ""), ("(?<=[aou])i?e|o(?=u)", ""), (r"(.)\1+", r"\1"),
)  # fmt: skip
_MEANT_ENDING = re.compile(r"(?:[aeiy]ne|[aiu][td]e|[ao]se|one|[ao]l)s?$")
"""In chemistry one letter of an ending makes another substance."""


@lru_cache(maxsize=65536)
def alike(one: str, other: str, *, name: bool = False) -> bool:
    """The same word, up to its ending or an obvious misspelling."""
    if stem(one) == stem(other):
        return True
    if not (one.isalpha() and other.isalpha()) or min(len(one), len(other)) < 4:
        return False
    if stem(_respelt(one, _REGIONAL)) == stem(_respelt(other, _REGIONAL)):
        return True
    sounds = _respelt(one, _SOUNDS), _respelt(other, _SOUNDS)
    slips = 2 if min(len(one), len(other)) >= 9 else 1
    near = one[0] == other[0] and OSA.distance(one, other, score_cutoff=2) <= slips
    if not name:
        stems = {_MEANT_ENDING.sub("*", word) for word in (one, other)}
        other_substance = len(stems) == 1 and one.removesuffix("s") != other.removesuffix("s")
        return (near or sounds[0] == sounds[1]) and not (other_substance or _both_words(one, other))
    if len(one) >= 7 and len({re.sub("[aeiou]", "a", sound) for sound in sounds}) == 1:
        return True  # Mohammed and Muhammad
    return sounds[0] == sounds[1] or (near and not _both_words(one, other))


def sounds_alike(one: str, other: str, *, name: bool = False) -> bool:
    """A misspelling that needs no other word to vouch for it."""
    if not alike(one, other, name=name):
        return False
    one, other = (_respelt(_respelt(word, _REGIONAL), _SOUNDS) for word in (one, other))
    if sorted(one) == sorted(other):
        return True
    return len(one) >= 7 - name and re.sub("[aeiou]", "", one) == re.sub("[aeiou]", "", other)


def glued(word: str, run: str) -> bool:
    """Prose copied from a page loses the spaces around what was in bold: "inParison April"."""
    before, _, after = run.partition(word)
    if len(word) < 4 or before not in FILLER | {""} or run in _dictionary():
        return False
    return after in FILLER | {""} or (len(after) > 3 and after in _dictionary())


@lru_cache(maxsize=65536)
def _respelt(word: str, rules: tuple[tuple[str, str], ...]) -> str:
    for letters, same in rules:
        word = re.sub(letters, same, word)
    return word


def _both_words(one: str, other: str) -> bool:
    """Nitrite is no misspelling of nitrate, nor Manet of Monet."""
    return one in _dictionary() and other in _dictionary()


@cache
def _dictionary() -> Container[str]:
    from spellchecker import SpellChecker

    words: Container[str] = SpellChecker().word_frequency.dictionary
    return words
