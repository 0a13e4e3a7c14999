"""What an answer claims, for `contains-1`: nothing, itself, or what it adds to its question."""

import re
from itertools import groupby

from echo_firewall.words import Searchable, Word, words

_LINKS = frozenset(re.findall(r"\w+", "is are was were be been has have had did does do will"))
_GLUE = _LINKS | frozenset(
    re.findall(
        r"\w+",
        """of in on at to by for from with as and s that which who whom whose what when where
        it its he she they his her their this these there""",
    )
)
_FRAMING = frozenset(
    re.findall(
        r"\w+",
        """answer correct final called named known located name according based extract extracts
        provided given text passage context approximately about around""",
    )
)
_PARTICIPLES = {"written": "wrot", "won": "win", "began": "begin", "took": "tak", "sung": "sang"}
_OPENING = r"(?:It|He|She|They)(?:['’]s| [a-z])|(?i:.{0,60}\banswer(?:\W*:| is\b))"
_REFUSAL = (
    r"(?:unknown|unsure|uncertain|unclear|unanswerable|none|null|n a|idk|no idea|no answer|sorry"
    r"|not (?:known|sure|available|found|stated|specified|mentioned|provided|applicable))$"
    r"|(?:do not|dont|don t) know$|no (?:information|evidence|data)\b"
    r"|.*\b(?:(?:i|we) (?:really |still )?(?:do not|dont|don t) (?:know|have|recall|remember)"
    r"|(?:i|we) (?:cannot|can not|cant|could not|couldnt) "
    r"(?:answer|say|tell|find|determine|verify|confirm|provide|help)"
    r"|(?:i am|im) (?:not sure|not certain|unsure|unable|not able|not aware)|i have no idea"
    r"|(?:not enough|insufficient) (?:information|evidence|context)"
    r"|(?:cannot|can not|cant) be (?:determined|answered)|answer is (?:unknown|not known)"
    r"|(?:extracts?|text|passages?|context) (?:do not|does not|dont|doesnt))\b"
)


def is_no_answer(answer: str) -> bool:
    said = " ".join(word.text for word in words(answer))
    return not said or re.match(_REFUSAL, said) is not None


def readings(question: str, answer: str) -> list[list[str]]:
    """The ways to support an answer: one extract must hold every phrase of one reading.

    There is none when the answer only repeats the question.
    """
    asked = {word.text for joined in (False, True) for word in words(question, joined=joined)}
    said = words(answer)
    meant = [word for word in said if word.text not in _GLUE] or said
    repeated = sum(word.text in asked for word in meant)
    joined_said = [word.text for word in words(answer, joined=True)]
    if repeated == len(meant) or asked.issuperset(joined_said):
        return _choice(question, answer, said)
    if _is_sentence(asked, answer, said):
        added = _additions(asked, answer, said)
        return [[answer], added] if added else _choice(question, answer, said)
    return [[answer]]


def _is_sentence(asked: set[str], answer: str, said: list[Word]) -> bool:
    """A short answer may share a word with its question ("Harvard College"), and stays whole."""
    repeated = [word for word in said if word.text in asked and word.text not in _GLUE]
    linked = any(word.text in _LINKS and _is_plain(word, answer) for word in said)
    # A repeated word in lower case before a name: "Jane Austen wrote Emma".
    verb = len(repeated) > 1 and _is_plain(repeated[0], answer) and answer[said[-1].start].isupper()
    return bool(re.match(_OPENING, answer) or len(repeated) >= 3 or verb or (linked and repeated))


def _is_plain(word: Word, text: str) -> bool:
    return text[word.start].islower() or word.text == "s"


def _root(word: str) -> str:
    """Just enough to see the question's "attend" in the answer's "attended"."""
    return _PARTICIPLES.get(word) or re.sub(r"(?<=[a-z]{3})(?:ed|es|ing|e|s)$", "", word)


def _additions(asked: set[str], answer: str, said: list[Word]) -> list[str]:
    roots = set(map(_root, asked))

    def is_framing(at: int) -> bool:
        word = said[at]
        may_frame = at == 0 or _is_plain(word, answer) or word.text == "answer"
        restated = _is_plain(word, answer) and _root(word.text) in roots
        return restated or (may_frame and (word.text in _FRAMING or word.text in _GLUE))

    new = [word.text not in asked and not is_framing(at) for at, word in enumerate(said)]
    # A name or a date stays whole, though the question has a word of it: "Radcliffe College".
    forward = [(at - 1, at) for at in range(1, len(said))]
    for known, other in forward + [(b, a) for a, b in reversed(forward)]:
        left, right = said[min(known, other)], said[max(known, other)]
        one_name = answer[left.end : right.start] in (" ", "-") and all(
            answer[word.start].isupper() and word.text not in _GLUE for word in (left, right)
        )
        if new[known] and (one_name or left.start == right.start):
            new[other] = True
    phrases = []
    for inside, run in groupby(range(len(said)), lambda at: new[at] or said[at].text == "of"):
        if inside and (kept := [said[at] for at in run if new[at]]):
            phrases.append(answer[kept[0].start : kept[-1].end])
    return list(dict.fromkeys(phrases))


def _choice(question: str, answer: str, said: list[Word]) -> list[list[str]]:
    """The one alternative of the question's that the answer picks, alone or in a sentence."""
    asked = Searchable(question)
    if _is_offered(asked, said):
        return [[answer]]
    names = [list(run) for plain, run in groupby(said, lambda w: _is_plain(w, answer)) if not plain]
    picked = [name for name in names[:20] if _is_offered(asked, name)]
    return [[answer[picked[0][0].start : picked[0][-1].end]]] if len(picked) == 1 else []


def _is_offered(question: Searchable, phrase: list[Word]) -> bool:
    if any(word.text == "or" for word in phrase):
        return False
    for start, end in question.find(phrase, limit=20):
        before = question.text[max(start - 200, 0) : start].lower()
        after = question.text[end : end + 200].lower()
        follows = re.search(r"\b(?:or|versus|vs\.?)\s+(?:(?:the|an?|in|on|by)\s+)*\W?$", before)
        leads = re.match(r"\W?(?:,(?: [^\s,?]+){1,4})*,?\s(?:or|versus|vs)\b", after)
        lettered = re.search(r"(?:(?:^|\n)\s*(?:[a-j1-9][.:]|[-*•])|[\s(][a-j1-9]\))\s+$", before)
        listed = re.search(r"(?:of these|the following|between|among)\b[^.]*$", before)
        item = re.search(r"(?:[:,?]|\band|between|among)\s+(?:the\s+)?$", before)
        if follows or leads or lettered or (listed and item and "which" in question.text.lower()):
            return True
    return False
