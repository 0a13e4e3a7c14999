"""Replies that have the gold's words, and yet name something else."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise

from echo_grader.answers.numerals import in_digits, numbers
from echo_grader.answers.words import FILLER, LETTER_A, content, stem, word_set, words

_LABEL = re.compile(r"\d.*|[a-z]|\w+[-+#♭*]+")
_OPPOSITES = """increase rise gain up more higher high greater faster above maximum positive
    / decrease fall loss down less lower low smaller slower below minimum negative;
    true yes / false no; left / right; north / south; east / west; men male / women female;
    anterior / posterior; lateral / medial; inner internal / outer external; before / after;
    early / late; first / last; primary / secondary; employer / employee; toward closer / away;
    direct / indirect inverse; strong / weak; dominant / recessive"""
_POLES = {
    stem(word): (pair, side)
    for pair, both in enumerate(_OPPOSITES.split(";"))
    for side, listed in enumerate(both.split("/"))
    for word in listed.split()
}
_YEARS = re.compile(r"\d{4} ?[-–/]")
_DIRECTED = word_set("than over to from before after per into true false yes no")
_ORDERED = word_set("order sequence rank sort sorted arrange respectively")
_RELATIVE = r"'s (?:friend|rival|wife|husband|son|daughter|brother|sister|father|mother|pupil)\b"
_COMPOUND = re.compile(r"\b[A-Z]\w+(?=-[A-Z])|(?i:\b(?:north|south)[ -](?:east|west))")
_QUALIFIERS = word_set("new north south east west")
_NEGATOR = word_set("non anti pseudo without attempted except")


def differs(gold: str, answer: str, asked: set[str]) -> bool:
    every = content(gold)
    in_a_name = len(every) == 1 and _other_name(every[0], answer, asked)
    return in_a_name or _only_an_owner(gold, answer) or _other_label(gold, answer)


@lru_cache(maxsize=1024)
def labels(gold: str) -> frozenset[str]:
    """The figures, letters and signs that tell like things apart. An initial is none."""
    bare = re.sub(r"\b[A-Z](?:\.(?!$) ?| (?=[A-Z]))", "", gold)
    return frozenset(filter(_LABEL.fullmatch, content(bare)))


def is_turned_round(gold: str, answer: str, asked: set[str]) -> bool:
    """A reply as short as the gold, with an opposite, a negation, other figures or a new order."""
    right, said = words(gold), words(answer)
    if len(said) > len(right) + 4:
        return False
    new = Counter(map(stem, said)) - Counter(map(stem, right))
    poles = {_POLES[word] for word in map(stem, right) if word in _POLES}
    if any((_POLES[word][0], 1 - _POLES[word][1]) in poles for word in new if word in _POLES):
        return True
    if _NEGATOR.intersection(said) - set(right) - asked or ("only" in right and set(new) - FILLER):
        return True
    wanted, given = ([n.value for n in numbers(in_digits(text))] for text in (gold, answer))
    if len(given) == len(wanted) and sorted(given) != sorted(wanted) and not _YEARS.search(gold):
        return True
    if sorted(said) != sorted(right) or said == right:
        return False
    figures = len(wanted) > 1 and given != wanted and not re.fullmatch(r"[\d\W]+ and [\d\W]+", gold)
    directed = len(poles) > 1 or len(labels(gold)) > 1 or not _DIRECTED.isdisjoint(right)
    return figures or (directed and not wanted) or not _ORDERED.isdisjoint(asked)


def _other_label(gold: str, answer: str) -> bool:
    """Whether the gold's label is missing from its place, and another stands there: Vitamin C."""
    marks, right = labels(gold), words(gold)
    for at, label in enumerate(right):
        for side in (-1, 1) if label in marks else ():
            if 0 <= at + side < len(right) and right[at + side] not in FILLER | marks:
                pairs = [pair[::side] for pair in pairwise(words(answer))]
                there = {stem(one) for one, beside in pairs if beside == right[at + side]}
                rivals = {one for one in there - {"a", "s"} if _LABEL.fullmatch(one)}
                if stem(label) not in there and rivals - set(map(stem, right)):
                    return True
    return "a" in marks and not re.search(rf"{LETTER_A}|(?i:\b{re.escape(gold)}\b)", answer)


def _only_an_owner(gold: str, answer: str) -> bool:
    """ "Anna's brother" is not Anna."""
    owners = re.findall(rf"(\w+){_RELATIVE}", answer) if "'s" in answer and "'s" not in gold else []
    return _only_in(owners, words(gold)[-1], answer)


def _other_name(gold: str, answer: str, asked: set[str]) -> bool:
    """Whether the gold occurs only inside another name: New Guinea, Guinea-Bissau, CO2."""
    is_short = answer.count(" ") < 6
    if f"{gold}n republic" in answer.lower():
        return True
    if is_short and len(gold) <= 3 and re.search(rf"(?i)\b{re.escape(gold)}\d", answer):
        return True
    others = re.findall(r"\b(?:New|North|South|East|West|Northern|Equatorial) (\w+)", answer)
    others += _COMPOUND.findall(answer) if answer.count(" ") < 3 else []
    return asked.isdisjoint(_QUALIFIERS) and _only_in(others, gold, answer)


def _only_in(parts: list[str], word: str, answer: str) -> bool:
    return bool(parts) and 0 < words(" ".join(parts)).count(word) == words(answer).count(word)
