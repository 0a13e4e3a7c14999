"""What an answer claims, for the policies: nothing, itself, or what it adds to its question."""

import re
from collections.abc import Sequence
from itertools import groupby

from echo_firewall.verifiers.figures import DATED, Figure, Word
from echo_firewall.verifiers.kinds import FIGURES, Kind, kind_asked
from echo_firewall.verifiers.spelling import vocabulary
from echo_firewall.verifiers.words import Searchable, Spelling, words

MAX_SENTENCE_CHARS = 1000
"""A longer reply is not searched for its core."""

_LINKS = vocabulary("is are was were be been has have had did does do will")
_GLUE = _LINKS | vocabulary(
    """of in on at to by for from with as and s that which who whom whose what when where
    it its he she they his her their this these there"""
)
_FRAMING = vocabulary(
    """answer correct final called named known located name according based extract extracts
    provided given text passage context approximately about around"""
)
_PARTICIPLES = {"written": "wrot", "won": "win", "began": "begin", "took": "tak", "sung": "sang"}
_OPENING = r"(?:It|He|She|They)(?:['’]s| [a-z])|(?i:.{0,60}\banswer(?:\W*:| is\b))"
_UNDECIDED = r"\b(?:or|not|never|nor|either|but|maybe|perhaps|possibly|actually)\b|n['’]t\b"
_ASIDE = (
    r",? (?=(?:which|who|whose|where|when|because|although|while|after|according to) )"
    r"|, (?=(?:an?|the|with|as|in|at|located|known|[a-z]+ing|[a-z]+ed) )"
    r"| \(|; | [-–—] |\n|(?<=[a-z\d]{3})\. (?=[A-Z])| and (?=it |he |she |they |was |is |has )"
)
_VERB = r"\w (?:is|are|was|were|has|had|won|wrote|[a-z]{3,}ed) \w"
_PREDICATE = (
    r"(?:[a-z]+ly )?(?:[a-z]{2,}ed|born|built|held|won|written|known|made|left|became|began) "
    r"(?:(?:on|in|at|by|as|from|to|for|the|an?) |[\"“])"
)
"""What is left of a sentence once its restated subject has been cut off."""
_ABOUT = r"^(?i:in|on|at|by|from|about|around|approximately|roughly) "
_TITLE = (
    r"^(?:[Tt]he )?(?:Sir|Dame|Dr|Mrs?|Ms|Prof|Professor|President|King|Queen|Emperor|Pope|General"
    r"|Captain|Senator|Prime Minister)\.? (?=[A-Z])"
)
_CAPITAL = r"(?![a-zß-ÿ])[^\W\d_][\w'’.-]*"
_NAME = rf"\b{_CAPITAL}(?: (?:(?:of|the|de|da|del|van|von|der|al|bin) )*(?:{_CAPITAL}|\d+\b))*"
_CIRCUMSTANCE = r"\b(?:in|at|on|from|during|for|since|near)\b"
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
    asked = {word.text for word in (*words(question), *words(question, Spelling.JOINED))}
    said = words(answer)
    meant = [word for word in said if word.text not in _GLUE] or said
    joined_said = [word.text for word in words(answer, Spelling.JOINED)]
    repeats = all(word.text in asked or word.text.removesuffix("s") in asked for word in meant)
    if repeats or asked.issuperset(joined_said):
        return _choice(question, answer, said)
    ways = [[answer]]
    if _is_sentence(asked, answer, said):
        if not (added := _additions(asked, answer, said)):
            return _choice(question, answer, said)
        ways.append(added)
    if len(answer) <= MAX_SENTENCE_CHARS and not re.search(_UNDECIDED, answer):
        ways += _cores(question, asked, answer)
    telling = (way for way in ways if any(w.text not in asked for p in way for w in words(p)))
    return [list(way) for way in dict.fromkeys(map(tuple, telling))]


def _cores(question: str, asked: set[str], answer: str) -> list[list[str]]:
    """The answer without the details that nobody asked for."""
    kind = kind_asked(question)
    clauses = re.split(_ASIDE, answer)
    main = next((c for c in clauses if _additions(asked, c, words(c))), answer)
    said = words(main)
    has_verb = bool(re.search(_VERB, main) or re.match(_PREDICATE, main))
    sentence = has_verb or _is_sentence(asked, main, said)
    if kind in FIGURES:
        figures = [word for word in said if word.figure and word.text not in asked]
        fitting = [word for word in figures if (word.figure in DATED) == (kind is Kind.TIME)]
        spans = list(dict.fromkeys(main[word.start : word.end] for word in fitting))
        if spans and (sentence or main != answer or re.match(_ABOUT, main)):
            return [spans]
    if sentence:
        return [_names(asked, main) or _additions(asked, main, said)] if kind not in FIGURES else []
    bare = re.sub(_ABOUT, "", main).rstrip(" .")
    ways = [[bare], [_before_restating(asked, bare)]]
    if not any(word.figure in (*DATED, Figure.NUMBER) for word in said):
        ways.append([part for part in re.split(r",? and |, | & | by ", bare) if words(part)])
        ways.append([re.sub(_TITLE, "", bare)])
    return ways


def _before_restating(asked: set[str], phrase: str) -> str:
    """Without a closing when or where that the question gave itself."""
    for found in re.finditer(f" (?={_CIRCUMSTANCE})", phrase):
        rest = words(phrase[found.end() :])
        if rest[1:] and all(word.text in asked or word.text in _GLUE for word in rest[1:]):
            return phrase[: found.start()]
    return phrase


def _names(asked: set[str], clause: str) -> list[str]:
    """A sentence's new names, up to where it goes on to say when, where or what for."""
    names: list[str] = []
    end = 0
    for phrase in _additions(asked, clause, words(clause)):
        for name in re.finditer(_NAME, phrase):
            start = clause.find(name[0], end)
            if names and re.search(_CIRCUMSTANCE, clause[end:start]):
                return names
            describes = re.match(r"\w+(?:an|ish|ese|ch) [a-z]+ [A-Z]", clause[start:])
            dated = any(word.figure in DATED for word in words(clause[start : start + 12])[:1])
            if not describes and not dated and any(w.text not in _GLUE for w in words(name[0])):
                names.append(re.sub(_TITLE, "", name[0]))
                end = start + len(name[0])
    return names


def _is_sentence(asked: set[str], answer: str, said: Sequence[Word]) -> bool:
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


def _additions(asked: set[str], answer: str, said: Sequence[Word]) -> list[str]:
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


def _choice(question: str, answer: str, said: Sequence[Word]) -> list[list[str]]:
    """The one alternative of the question's that the answer picks, alone or in a sentence."""
    asked = Searchable(question)
    if _is_offered(asked, answer):
        return [[answer]]
    names = [list(run) for plain, run in groupby(said, lambda w: _is_plain(w, answer)) if not plain]
    named = [answer[name[0].start : name[-1].end] for name in names[:20]]
    picked = [name for name in named if _is_offered(asked, name)]
    return [picked] if len(picked) == 1 else []


def _is_offered(question: Searchable, phrase: str) -> bool:
    if any(word.text == "or" for word in words(phrase)):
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
