"""Short answers that are names, phrases or lists."""

import re
from functools import lru_cache
from itertools import pairwise

from echo_core.grader import Graded
from echo_grader.answers.people import is_asked, same_person
from echo_grader.answers.spelling import alike, sounds_alike
from echo_grader.answers.verdicts import correct, incorrect, not_attempted
from echo_grader.answers.words import (
    FILLER,
    GENERIC,
    INSTITUTIONS,
    LETTER_A,
    content,
    root,
    stem,
    word_set,
    words,
)

_LIST = re.compile(r"\band\b|[&;]")
_LABEL = re.compile(r"\d.*|[a-z]|\w+[-+#♭*]+")
_DECISIVE = word_set("no not non never without before after north south east west left right")


def grade(question: str, gold: str, answer: str) -> Graded:
    asked = set(words(question))
    for form in _forms(question, gold):
        if reason := _match(question, asked, form, answer):
            return correct(reason)
    new = {word for word in content(answer) if word not in asked}
    if new and new < set(words(gold)) and not re.search(r"\band\b|;", gold):
        return not_attempted("The reply gives only part of the gold answer.")
    return incorrect("The reply does not give the gold answer.")


@lru_cache(maxsize=1024)
def _forms(question: str, gold: str) -> tuple[str, ...]:
    """The gold, and each shorter way to say it."""
    if time := re.fullmatch(r"([1-9]\d?):(\d\d)", gold):  # a duration, or an hour of either half
        later = f"{int(time[1]) + 12}:{time[2]}" if int(time[1]) < 12 else gold
        return gold, later, *(f"{time[1]} {unit} {int(time[2])}" for unit in ("minutes", "hours"))
    if " " not in gold:
        return (gold,)
    main = re.sub(r"(?<=\S) ?\([^()]*\)", "", gold)
    forms = [gold, main]
    forms += [aside for aside in re.findall(r"\(([^()]+)\)", gold) if _renames(aside, main)]
    forms += [re.sub(r"(?<=\w) \"[^\"]+\"(?= \w)", "", main)]
    forms += [re.sub(r"(?<=\w\w) (?:[A-Z]\.){1,2}[A-Z]\.?$", "", main)]
    forms += [
        re.sub(r"^(?:[Tt]he )?(?:Republic|Kingdom) of (?!China|the Congo)| n[ée]e .*", "", main)
    ]
    if len(main.split()) < 12:
        forms += re.split(r",? (?:or|also known as|a\.?k\.?a\.?) ", main)
    return tuple(dict.fromkeys(forms + _asked_parts(question, main)))


@lru_cache(maxsize=64)
def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


@lru_cache(maxsize=64)
def _roots(text: str) -> frozenset[str]:
    return frozenset(map(root, words(text)))


@lru_cache(maxsize=64)
def _runs(text: str) -> frozenset[str]:
    """Neighbouring words, written as one."""
    said = [word for word in words(text) if word not in FILLER]
    return frozenset("".join(said[n : n + size]) for n in range(len(said)) for size in (1, 2, 3, 4))


def _renames(aside: str, main: str) -> bool:
    """Whether words in brackets are another name, and not a date or a place."""
    initials = "".join(word[0] for word in content(aside))
    return aside.isupper() or initials == main.lower().strip(". ") or aside.startswith("or ")


def _asked_parts(question: str, gold: str) -> list[str]:
    """The gold without what was not asked: a city's country, a work's author, a comment."""
    if re.search(r"(?i)\b(?:and|two|three|four|five|names|are|were)\b", question) and "," in gold:
        return []
    head = re.split(r"(?<!\d), | by (?=[A-Z])| (?:in|from) (?=[A-Z\d])| [-–] ", gold)[0]
    named = head.lstrip("\"'“")[:1].isupper() and not re.search(r"\band\b|&", gold[len(head) :])
    named = named and not head.startswith("University of")  # the place tells campuses apart
    return [head] if named and set(content(head)) - set(words(question)) else []


def _match(question: str, asked: set[str], gold: str, answer: str) -> str | None:
    every, said = content(gold), words(answer)
    if not every:
        return "The reply gives the gold answer." if gold.strip() == answer.strip() else None
    joined = "".join(every)
    needed = [word for word in every if word not in asked] or every
    needed = [word for word in needed if word not in GENERIC] or needed
    exact = [word for word in needed if stem(word) in _stems(answer)]
    if _other_name(every, answer, asked) or _other_label(gold, answer):
        return None
    if len(exact) == len(needed):
        return "The reply gives the gold answer."
    if not joined[0].isdigit() and joined in _runs(answer):
        return "The reply gives the gold answer, spaced differently."
    vouched = len(every) > 1 and any(word in said for word in every if word not in INSTITUTIONS)
    names = _names(gold)
    found = [
        word
        for word in needed
        if word in exact
        or (word not in names and root(word) in _roots(answer) and _telling(word, every))
        or (len(word) > 4 and any(word + glued in said for glued in ("and", "is", "was", "who")))
        or any(_misspells(word, other, vouched, word in names) for other in set(said))
    ]
    if len(found) == len(needed):
        return "The reply gives the gold answer, spelt differently."
    initials = "".join(word[0] for word in every)
    if len(initials) > 2 and initials.upper() in re.findall(r"\w+", answer):
        return "The reply gives the gold answer's initials."
    if gold.isupper() and len(joined) > 2 and joined == "".join(w[0] for w in content(answer)):
        return "The reply spells out the gold answer's initials."
    if len(every) > 1 and same_person(question, gold, answer):
        return "The reply names the same person."
    if _roots(question).issuperset(map(root, found)):
        return None
    return _in_substance(question, gold, answer, needed, found)


def _misspells(word: str, other: str, vouched: bool, name: bool) -> bool:
    if abs(len(word) - len(other)) > 4 or not (word[0] == other[0] or word[0] in "ctkqpfwvyjeao"):
        return False
    return (alike if vouched and len(word) > 4 else sounds_alike)(word, other, name=name)


def _telling(word: str, gold: list[str]) -> bool:
    """A short root alone proves nothing: a physicist is no physician."""
    return len(gold) > 1 or len(root(word)) > 6


@lru_cache(maxsize=1024)
def _names(gold: str) -> frozenset[str]:
    """The gold's words that are names or figures, and so have no paraphrase."""
    names = re.findall(r"\b[^\Wa-z]\w*", gold)
    if len(names) == 1 and re.match(r"[A-Z][a-z]+ [a-z]", gold):  # only the sentence's capital
        names = []
    figures = [word for word in words(gold) if word[0].isdigit()]
    return frozenset([*words(" ".join(names)), *figures])


def _in_substance(
    question: str, gold: str, answer: str, needed: list[str], found: list[str]
) -> str | None:
    """The reply may leave out a lesser part of the gold, if it puts nothing else in its place."""
    missing = [word for word in needed if word not in found]
    if "," in gold or any(word in _DECISIVE or word in _labels(gold) for word in missing):
        return None
    if (owned := re.search(r"[A-Z]\w+'s ([a-z]+)", gold)) and owned[1] in missing:
        return None  # "Anna" is not "Anna's brother"
    names, share, items = _names(gold), len(found) / len(needed), _LIST.split(gold)
    if len(items) > 1:
        enough = names.isdisjoint(missing) and share >= 0.75
        enough = enough and all(set(words(item)).intersection(found) for item in items)
    elif not names.isdisjoint(missing):
        enough = share >= 2 / 3 and not is_asked(question)
        enough = enough and (missing == needed[:1] or len(needed) > 3)
    elif share >= 1 / 3 and any(word in names and word.isalpha() for word in found):
        return "The reply gives the names in the gold answer."
    else:
        half_a_term = len(words(gold)) == 2 and len(content(answer)) <= 2  # "sulfuric acid"
        enough = share >= 0.5 and not half_a_term
    if enough and not _replaces(question, gold, answer, missing):
        return "The reply gives the substance of the gold answer."
    return None


def _replaces(question: str, gold: str, answer: str, missing: list[str]) -> bool:
    """Whether another word stands where a missing one would: "parietal lobe" for "frontal lobe"."""
    linking = {"a", "an", "the", "of"} if _names(gold).intersection(missing) else {"a", "an", "the"}
    right = [word for word in words(gold) if word not in linking]
    clauses = [
        [word for word in words(clause) if word not in linking]
        for clause in re.split(r"[,;:.()\n]", answer)
    ]
    harmless = FILLER.union(words(question), right)
    for n, word in enumerate(right):
        for side in (-1, 1):
            if word in missing or not 0 <= n + side < len(right) or right[n + side] not in missing:
                continue
            beside = [
                said[at + side] if 0 <= at + side < len(said) else "and"
                for said in clauses
                for at, other in enumerate(said)
                if root(other) == root(word)
            ]
            kin = any(other[:6] == right[n + side][:6] for other in beside)
            if word not in FILLER and beside and harmless.isdisjoint(beside) and not kin:
                return True
    return False


@lru_cache(maxsize=1024)
def _labels(gold: str) -> frozenset[str]:
    """The figures, letters and signs that tell like things apart. An initial is none."""
    bare = re.sub(r"\b[A-Z](?:\.(?!$) ?| (?=[A-Z]))", "", gold)
    return frozenset(filter(_LABEL.fullmatch, content(bare)))


def _other_label(gold: str, answer: str) -> bool:
    """Whether the gold's label is missing from its place, and another stands there: Vitamin C."""
    labels, right = _labels(gold), words(gold)
    for at, label in enumerate(right):
        for side in (-1, 1) if label in labels else ():
            if 0 <= at + side < len(right) and right[at + side] not in FILLER | labels:
                pairs = [pair[::side] for pair in pairwise(words(answer))]
                there = {stem(one) for one, beside in pairs if beside == right[at + side]}
                rivals = {one for one in there - {"a", "s"} if _LABEL.fullmatch(one)}
                if stem(label) not in there and rivals - set(map(stem, right)):
                    return True
    return "a" in labels and not re.search(rf"{LETTER_A}|(?i:\b{re.escape(gold)}\b)", answer)


def _other_name(gold: list[str], answer: str, asked: set[str]) -> bool:
    """Whether the gold occurs only inside a different name: Guinea in New Guinea."""
    if len(gold) != 1:
        return False
    compound = len(gold[0]) <= 3 and answer.count(" ") < 6 and rf"\b{re.escape(gold[0])}\d|"
    if re.search(f"(?i){compound or ''}{re.escape(gold[0])}n republic", answer):  # CO in CO2
        return True
    others = re.findall(r"\b(?:New|North|South|East|West|Northern|Equatorial) (\w+)", answer)
    if not others or asked & {"new", "north", "south", "east", "west"}:
        return False
    return 0 < words(" ".join(others)).count(gold[0]) == words(answer).count(gold[0])
