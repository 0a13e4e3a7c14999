"""Short answers that are names, phrases or lists."""

import re
from functools import lru_cache

from echo_core.grader import Graded
from echo_grader.answers import contrasts
from echo_grader.answers.gold_forms import forms
from echo_grader.answers.grades import correct, incorrect, not_attempted
from echo_grader.answers.people import is_asked, same_person
from echo_grader.answers.spelling import alike, glued, sounds_alike
from echo_grader.answers.words import (
    FILLER,
    GENERIC,
    INSTITUTIONS,
    content,
    root,
    stem,
    word_set,
    words,
)

_LIST = re.compile(r"\band\b|[&;]")
_ARTICLES = word_set("a an the")
_PARTICLES = word_set("de la le du des del el von van der like")
_DECISIVE = word_set("no not non never without before after north south east west left right")


def grade(question: str, gold: str, answer: str) -> Graded:
    asked = set(words(question))
    for form in () if contrasts.is_turned_round(gold, answer, asked) else forms(question, gold):
        if reason := _match(question, asked, form, answer):
            return correct(reason)
    new = {word for word in content(answer) if word not in asked}
    if new and new < set(words(gold)) and not re.search(r"\band\b|;", gold):
        return not_attempted("The reply gives only part of the gold answer.")
    return incorrect("The reply does not give the gold answer.")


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


def _match(question: str, asked: set[str], gold: str, answer: str) -> str | None:
    every, said = content(gold), words(answer)
    if not every:
        return "The reply gives the gold answer." if gold.strip() == answer.strip() else None
    joined = "".join(every)
    needed = [word for word in every if word not in asked] or every
    needed = [word for word in needed if word not in GENERIC] or needed
    exact = [word for word in needed if stem(word) in _stems(answer)]
    if contrasts.differs(gold, answer, asked):
        return None
    if len(exact) == len(needed) and _together(exact, answer):
        return "The reply gives the gold answer."
    if not joined[0].isdigit() and joined in _runs(answer):
        return "The reply gives the gold answer, spaced differently."
    vouched = len(every) > 1 and any(word in said for word in every if word not in INSTITUTIONS)
    found = [word for word in needed if word in exact or _respelt(word, gold, answer, vouched)]
    if len(found) == len(needed):
        respelt = len(exact) < len(needed) and _together(found, answer)
        return "The reply gives the gold answer, spelt differently." if respelt else None
    initials = "".join(word[0] for word in every)
    is_new = len(initials) > 2 and stem(initials) not in _stems(question)
    if is_new and initials.upper() in re.findall(r"\w+", answer):
        return "The reply gives the gold answer's initials."
    if gold.isupper() and len(joined) > 2 and joined == "".join(w[0] for w in content(answer)):
        return "The reply spells out the gold answer's initials."
    if len(every) > 1 and same_person(question, gold, answer):
        return "The reply names the same person."
    if _roots(question).issuperset(map(root, found)):
        return None
    return _in_substance(question, gold, answer, needed, found)


def _respelt(word: str, gold: str, answer: str, vouched: bool) -> bool:
    """With another ending, run into its neighbour, or misspelt."""
    said, name = words(answer), word in _names(gold)
    # A short root alone proves nothing: a physicist is no physician.
    telling = len(root(word)) > 7 if name else len(root(word)) > 6 or len(content(gold)) > 1
    if telling and root(word) in _roots(answer):
        return True
    if len(said) > 6 and any(glued(word, other) for other in said if word in other):
        return True
    same = alike if vouched and len(word) > 4 else sounds_alike
    return any(same(word, other, name=name) for other in said if abs(len(word) - len(other)) < 4)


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
    needed, found = ([word for word in some if word not in _PARTICLES] for some in (needed, found))
    missing = [word for word in needed if word not in found]
    if not found:
        return None
    if "," in gold or any(word in _DECISIVE or word in contrasts.labels(gold) for word in missing):
        return None
    if (owned := re.search(r"[A-Z]\w+'s ([a-z]+)", gold)) and owned[1] in missing:
        return None  # "Anna" is not "Anna's brother"
    if len(found) == 1 and _roots(answer.partition("\n")[0]).isdisjoint(map(root, found)):
        return None
    new = {root(word) for word in content(answer)} - _roots(gold) - _roots(question)
    if new and len(words(answer)) <= len(words(gold)) + 4 and _same_frame(gold, answer):
        return None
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
        is_term = len(set(words(gold)) - _PARTICLES) == 2  # "acid" is not "sulfuric acid"
        enough = share >= 0.5 and not (is_term and len(content(answer)) <= 2)
    if enough and _together(found, answer) and not _replaces(question, gold, answer, missing):
        return "The reply gives the substance of the gold answer."
    return None


def _same_frame(gold: str, answer: str) -> bool:
    """Whether the reply opens or ends as the gold does, and so swaps one of its words."""
    right, said = ([w for w in words(text) if w not in _ARTICLES] for text in (gold, answer))
    around = right[:1] + right[-1:] == said[:1] + said[-1:]
    return len(right) > 2 and (around or right[:2] == said[:2] or right[-2:] == said[-2:])


def _together(found: list[str], answer: str) -> bool:
    """Words strewn over a long reply are no phrase."""
    roots = set(map(root, found))
    held = (roots & _roots(sentence) for sentence in answer.split("\n"))
    return len(roots) < 2 or 3 * max(map(len, held)) > 2 * len(roots & _roots(answer))


def _replaces(question: str, gold: str, answer: str, missing: list[str]) -> bool:
    """Whether another word stands where a missing one would: "parietal lobe" for "frontal lobe"."""
    linking = _PARTICLES | _ARTICLES | ({"of"} if _names(gold) & set(missing) else set())
    right = [word for word in words(gold) if word not in linking]
    clauses = [
        [word for word in words(clause) if word not in linking]
        for clause in re.split(r"[,;:.()\n]", answer)
    ]
    harmless = FILLER.union(words(question) if answer.count(" ") > 3 else (), right)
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
