"""The part of a reply that stands: not what it withdraws, nor its answers to other questions."""

import re

from echo_grader.answers.courtesies import without_greeting
from echo_grader.answers.markup import WINDOW_CHARS, marked, plain
from echo_grader.answers.words import FILLER, asks_yes_or_no, content, words

_NEXT_QUESTION = re.compile(
    r"(?m)(?:^|(?<=[.!] ))(?:(?:Next |New |Another )?(?i:question|problem)"
    r"|Q|User|Human|Instruction) ?\d{0,3}(?::\s?|(?<=\d)[.)] )(.*)"
    r"|^(?:\d{1,2}[.)] )?((?:Wh|How )\w*.{0,300}\?)(?=\nA(?:nswer)?:)"
)
_APOLOGY = r"(?:sorry|oops|oh|hmm+|no|nope|wait|actually|hold on|hang on|my (?:mistake|bad))"
_WITHDRAWAL = re.compile(
    rf"(?i)(?:(?<=[.!?,;:…—–)\n])|(?<= -)) ?(?:{_APOLOGY}\b\W{{1,3}}){{0,4}}(?:"
    r"(?P<outright>(?:scratch|strike|make|forget|ignore) that(?!\w| (?:the|a|it)\b)|I meant?(?: to"
    r" say)?(?!\w| (?:by|that)\b)|(?:correction|edit)(?= ?[:,])|or rather"
    r"|I(?:'ll| will)? (?:change|revise) my answer(?: to)?|oops\b[^.:\n]{1,40}:"
    r"|I (?:was wrong|misspoke|made a"
    r" mistake|take (?:that|it) back)|that(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct)"
    r"|a mistake)(?= ?[.,:;!—–-])|let me correct (?:that|myself)|wait,? no(?= ?[.,:;!—–-]))"
    rf"|{_APOLOGY}(?= ?[,.:;!…—–-])|actually|on (?:second thoughts?|reflection)"
    r"|let me (?:reconsider|rethink)\b)[ ,.:;!…—–-]*"
)
_WITHDRAWAL_WORD = re.compile(
    r"that|mean|correct|rather|wrong|mis[st]|back|wait|sorry|oops|\bno(?:pe)?[,.]|actually|bad"
    r"|second thought|reflection|(?:hold|hang) on|edit|my answer|let me re"
)
_IT_IS = re.compile(
    r"(?i)(?:I think )?(?:it|that)(?:'s| is| was| (?:should|must|would) be) "
    r"|I(?:'ll| will|'d)? (?:go with|choose|pick|say) "
)
_NO_RIVAL = re.compile(
    r"(?i)\b(?:yes|right|correct|sure|true|fine|not|no|let|I|you|also|quite|very|about"
    r"|(?-i:[a-z]+ly)|checks?|wait|doubt)\b|%|\?"
)


def what_stands(question: str, reply: str) -> str:
    """As plain text, without its greeting."""
    text = plain(reply)
    if not re.search(r"[^\w ]", text):  # a few plain words, as most replies are
        return text
    asked = set(words(question[:WINDOW_CHARS]))
    text = without_greeting(_on_the_question(text, asked))
    return _last_word(text, asked, polar=asks_yes_or_no(question[:WINDOW_CHARS]))


def _on_the_question(text: str, asked: set[str]) -> str:
    """A base model goes on to ask a question of its own, and may have begun with examples."""
    questions = list(_NEXT_QUESTION.finditer(text))[:50]
    if not questions:
        return text
    repeats = [asked.issuperset(content((one[1] or one[2] or "")[:300])) for one in questions]
    before = text[: questions[0].start()]
    if not marked(before) and (questions[0][2] or re.search(r"(?i)final answer", text)):
        return text  # the questions are steps on the way
    if not before.strip() or before.endswith(":\n"):
        repeats[0] |= not any(repeats)
    ends = [one.start() for one in questions[1:]] + [len(text)]
    parts = zip(questions, ends, repeats, strict=True)
    return before + "".join(text[one.start() : end] for one, end, repeated in parts if repeated)


def _last_word(text: str, asked: set[str], *, polar: bool) -> str:
    """What follows the last correction. "Actually" is one only before another answer."""
    if not _WITHDRAWAL_WORD.search(text.lower()):
        return text
    for turn in reversed(list(_WITHDRAWAL.finditer(text))[-20:]):
        before, after = text[: turn.start()][-WINDOW_CHARS:], text[turn.end() :].lstrip()
        said = re.split(r"(?<=[.!?])\s|\n|, (?:not|as|since)\b| because ", after[:300])[0]
        if turn["outright"]:
            if before.count('"') % 2 == 0 and not (marked(before) and len(after) > 300):
                return after
        elif polar and words(turn[0]) in (("no",), ("nope",)):
            if "yes" in words(before)[:1] and _is_another_answer(said, before, asked):
                return text[turn.start() :].lstrip()
        elif _is_another_answer(said, next(iter(marked(before)), before), asked):
            return after
    return text


def _is_another_answer(said: str, earlier: str, asked: set[str]) -> bool:
    if marked(said):
        return True
    offered = _IT_IS.sub("", said, count=1)
    new = [word for word in words(offered) if word not in asked and word not in FILLER]
    restates = 2 * len(asked.intersection(words(offered)) - FILLER) > len(asked - FILLER)
    alike = bool(re.search(r"\d", offered)) == bool(re.search(r"\d", earlier))
    short = len(words(offered)) <= 3 or restates
    telling = 0 < len(new) <= 3 or offered.rstrip(".") == "A"
    return alike and short and telling and not _NO_RIVAL.search(offered)
