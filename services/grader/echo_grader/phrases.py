"""Short answers that are names, phrases or lists."""

import re
from itertools import pairwise

from echo_core.grader import Graded
from echo_grader.verdicts import SEVERAL, correct, incorrect, not_attempted
from echo_grader.words import FILLER, TITLES, alike, content, sounds_alike, word_set, words

_PERSON = re.compile(
    r"(?i)\b(?:who|whom|whose|surname|person|individual|man|woman|wife|husband|father|mother|son"
    r"|daughter|act(?:or|ress)|\w{3,}(?:ist|ian)|author|writer|poet|singer|player|president"
    r"|minister|director|composer|painter|architect|leader|winner|coach|judge)\b"
)
_GENERIC = word_set(
    "river lake mount mountain mountains island islands city county district state province "
    "company corporation records club fc team language festival party"
)
_INSTITUTIONS = _GENERIC | word_set("university college school institute band church brothers")
_OR = re.compile(r",? \(?(?:[Oo]r|and/or) (?:(?:maybe|possibly|perhaps|it was|else) )?| / ")
_ALIAS = re.compile(r"(?:simply|just|also|more|as|rather|in full|officially)\b")


def grade(question: str, gold: str, answer: str) -> Graded:
    main = re.sub(r"(?<=\S) ?\([^()]*\)", "", gold)
    forms = [gold, main]
    forms += [aside for aside in re.findall(r"\(([^()]+)\)", gold) if _renames(aside, main)]
    forms += [re.sub(r"(?<=\w) \"[^\"]+\"(?= \w)", "", main)]
    if len(main.split()) < 12:
        forms += re.split(r",? (?:or|also known as|a\.?k\.?a\.?) ", main)
    forms += _asked_parts(question, main)
    asked, said = set(words(question)), words(answer)
    for form in dict.fromkeys(forms):
        if reason := _match(question, asked, form, answer, said):
            if _guesses(gold, answer, asked):
                return incorrect(f"{SEVERAL} guesses.")
            return correct(reason)
    new = [word for word in content(answer) if word not in asked]
    is_list = re.search(r"\band\b|;", main)
    if new and not is_list and set(new) < set(words(gold)):
        return not_attempted("The reply gives only part of the gold answer.")
    return incorrect("The reply does not give the gold answer.")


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
    return [head] if named and set(content(head)) - set(words(question)) else []


def _match(question: str, asked: set[str], gold: str, answer: str, said: list[str]) -> str | None:
    every = content(gold)
    if not every:
        return "The reply gives the gold answer." if gold.strip() == answer.strip() else None
    joined = "".join(every)
    needed = [word for word in every if word not in asked] or every
    needed = [word for word in needed if word not in _GENERIC] or needed
    capitals = set(words(" ".join(re.findall(r"\b[^\W\da-z]\w*", gold))))
    exact = [w for w in needed if w in said or any(alike(w, s, misspelt=False) for s in said)]
    if _other_name(every, answer, asked):
        return None
    if len(exact) == len(needed):
        return "The reply gives the gold answer."
    spoken = [word for word in said if word not in FILLER]
    runs = ("".join(spoken[n : n + size]) for n in range(len(spoken)) for size in (1, 2, 3, 4))
    if not joined[0].isdigit() and joined in runs:
        return "The reply gives the gold answer, spaced differently."
    vouched = len(every) > 1 and any(word in said for word in every if word not in _INSTITUTIONS)
    close = alike if vouched else sounds_alike
    found = [w for w in needed if w in exact or any(close(w, other) for other in said)]
    if len(found) == len(needed):
        return "The reply gives the gold answer, spelt differently."
    initials = "".join(word[0] for word in every)
    if len(initials) > 2 and re.search(rf"\b{re.escape(initials.upper())}\b", answer):
        return "The reply gives the gold answer's initials."
    if gold.isupper() and len(joined) > 2 and joined == "".join(w[0] for w in content(answer)):
        return "The reply spells out the gold answer's initials."
    if _same_person(question, gold, found, said, asked):
        return "The reply names the same person."
    missing = [word for word in needed if word not in found]
    descriptive = not any(word in capitals or word[0].isdigit() for word in missing)
    names = set(content(" ".join(re.findall(r"(?<= )[A-Z]\w+", gold)))) & set(found)
    if descriptive and names and not re.search(r"\band\b|,", gold):
        return "The reply gives the names in the gold answer."
    if descriptive and len(needed) >= 4 and len(found) >= 0.75 * len(needed) and "," not in gold:
        return "The reply gives the substance of the gold answer."
    return None


def _other_name(gold: list[str], answer: str, asked: set[str]) -> bool:
    """Whether the gold occurs only inside a different name: Guinea in New Guinea."""
    others = re.findall(r"\b(?:New|North|South|East|West|Northern|Equatorial) (\w+)", answer)
    if len(gold) != 1 or not others or asked & {"new", "north", "south", "east", "west"}:
        return False
    return 0 < words(" ".join(others)).count(gold[0]) == words(answer).count(gold[0])


def _same_person(
    question: str, gold: str, found: list[str], said: list[str], asked: set[str]
) -> bool:
    """The surname is right, and no given name is wrong."""
    name = content(gold)
    proper = all(part[0].isupper() or len(part) <= 3 for part in re.findall(r"\w+", gold))
    if not (proper and 2 <= len(name) <= 6 and _PERSON.search(question)):
        return False
    if re.search(r"\band\b|[&,;]", gold) or _INSTITUTIONS & set(name) or name[-1][0].isdigit():
        return False
    surname = next((n for n, word in enumerate(said) if alike(name[-1], word)), None)
    if surname is None or name[-1] in asked:
        return len(name) > 2 and name[0] in found and name[1] in found and len(said) == 2
    given = [word for word in said[max(0, surname - 2) : surname] if word not in TITLES]
    given = [word for word in given if word not in asked and (word not in FILLER or len(word) < 2)]
    if not given:
        whole = re.search(
            r"(?i)\b(?:full|first|complete|birth|real|middle)\b.{0,10} name", question
        )
        return not whole and name[-1] in found

    def shortens(one: str, other: str) -> bool:
        return one.startswith(other) or other.startswith(one) or alike(one, other)

    fitting = [word for word in given if any(shortens(word, part) for part in name[:-1])]
    return bool(fitting) and (len(name) == 2 or given[-1] in fitting)


def _guesses(gold: str, answer: str, asked: set[str]) -> bool:
    """Whether the gold is offered as one candidate among others."""
    right = content(gold)

    def is_gold(text: str) -> bool:
        initials = "".join(word[0] for word in right)
        return any(w == initials or any(alike(w, g) for g in right) for w in content(text))

    if "or" not in words(gold):
        parts = _OR.split(answer)
        for left, following in pairwise(parts):
            ends = " ".join(left.split()[-3:]), " ".join(following.split()[:3])
            if re.search(r"known as|called", left) or _ALIAS.match(following):
                continue
            rivals = len(answer.split()) <= 12 or re.match(r"[A-Z\d]", following)
            if rivals and (is_gold(left) if len(parts) > 2 else is_gold(ends[0])) != is_gold(
                ends[1]
            ):
                return True
    items = re.split(r",? and |[,;] ", answer)
    bare = all(len(item.split()) <= 3 and item[:1].isupper() for item in items)
    others = [item for item in items if not is_gold(item) and set(content(item)) - asked]
    return bare and len(others) >= (2 if " and " in answer else 3)
