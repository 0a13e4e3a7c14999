"""Whether a reply offers the gold as only one candidate among others."""

import re
from collections.abc import Sequence
from itertools import pairwise

from echo_grader.answers.spelling import alike
from echo_grader.answers.words import content, words

_OR = re.compile(r",? \(?(?:[Oo]r|and/or) (?:(?:maybe|possibly|perhaps|it was|else) )?| / ")
_ALIAS = re.compile(r"(?:simply|just|also|more|as|rather|in full|officially|specifically)\b")
_NAMING = re.compile(r"\b(?:known as|called|referred to as|stands for|acronym for|short for)\b")
_MANY = re.compile(
    r"(?i)\b(?:are|were|two|three|four|five|[2-9]|some|list|names)\b|^\w+ \w+s (?:that|who)\b"
)


def several(question: str, golds: Sequence[str], answer: str, sentence: str) -> bool:
    if not re.search(r"[Oo]r |[/,;]", answer):
        return False
    right = [content(gold) for gold in golds]
    known = {word for gold in right for word in gold}
    known |= {"".join(word[0] for word in gold) for gold in right if gold}

    def is_gold(text: str) -> bool:
        return any(alike(word, other) for word in content(text) for other in known)

    if not any("or" in words(gold) for gold in golds):
        parts = _OR.split(answer)
        for left, following in pairwise(parts):
            if _NAMING.search(left) or _ALIAS.match(following) or _one_term_twice(left, following):
                continue
            if _NAMING.search(sentence) and f"{left}{following}".islower():
                continue
            ends = " ".join(left.split()[-3:]), " ".join(following.split()[:3])
            rivals = len(answer.split()) <= 12 or re.match(r"[A-Z\d]", following)
            if re.match(r"(?i)either ", left) or (
                rivals and is_gold(left if len(parts) > 2 else ends[0]) != is_gold(ends[1])
            ):
                return True
    items = re.split(r",? and |[,;] ", answer)
    if not all(len(item.split()) <= 3 and item[:1].isupper() for item in items):
        return False
    if len(golds) > 1 and _MANY.search(question):
        return False
    asked = set(words(question))
    others = [item for item in items if not is_gold(item) and set(content(item)) - asked]
    return len(others) >= (2 if " and " in answer else 3)


def _one_term_twice(left: str, following: str) -> bool:
    """As in "a statute or statutory law"."""
    before, after = content(left)[-2:], content(following)[:2]
    akin = {word[:6] for word in before} & {word[:6] for word in after}
    nameless = "".join([*left.split()[-1:], following[:20]]).islower()
    return bool(akin) and nameless and before[-1:] != after[1:]


def picks_the_other(question: str, gold: str, answer: str) -> bool:
    """Of "A or B?", whether the reply leads with the one that is not the gold."""
    left, _, following = question.rpartition(" or ")
    offered = {*content(left)[-1:], *content(following)[:1]}
    right = set(content(gold))
    said = (word if word in offered | right else word.removesuffix("ly") for word in words(answer))
    first = next((word for word in said if word in offered | right), None)
    return first not in right
