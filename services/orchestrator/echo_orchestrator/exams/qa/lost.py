"""Why right answers were lost: search missed the gold answer, or the verifier refused it.

This reads records after every verdict is in, and shares no matching with a verifier or the grader.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from anyascii import anyascii

from echo_core.firewall import Extract
from echo_core.grader import Grade
from echo_core.messages import Message
from echo_orchestrator.exams.qa.plan import SCREENS, Arm
from echo_orchestrator.exams.qa.records import Item, Marked, Record
from echo_orchestrator.fields import omitted_at

SLACK = 2
"""Other words that may stand among a gold answer's, such as a middle name."""
FILLERS = frozenset(("a", "an", "the", "of", "and", "in", "on", "s", "st", "nd", "rd", "th"))
"""The last five are what is left of Quill's, 1st or 4th."""
TRUTHS = (["yes"], ["no"], ["true"], ["false"])

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:3]: f"{n:02}" for n, name in enumerate(_NAMES.split(), 1)}
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty",
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
)
_SAME = {month: month[:3] for month in (*_NAMES.split(), "sept")}
_SAME |= {word: str(n) for words in _NUMBERS for n, word in enumerate(words.split())}
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts without spaces, in which each sign counts as a word."""
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}]+|\d+(?:\.\d+)?|[{_UNSPACED}]")
_SPELLING = re.compile(r",(?<=\d,)(?=\d{3}\b)|\.(?<=\b[a-z]\.)(?=[a-z]\b)")
"""The comma in 1,000, and the dots inside U.S.A."""
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-0?(\d\d?)\b")
_ACCENTED = re.compile("[\xc0-\u024f\u0300-\u036f]+")


class Lost(Message):
    """Right answers that ECHO withheld. Each is in one count."""

    no_evidence: int
    """There was no extract."""
    not_found: int | None = omitted_at(None)
    """The gold is in no extract. Older reports lack this and the next, and count both below."""
    unknown: int | None = omitted_at(None)
    """There is no gold that an extract could hold: none at all, a rubric, or a bare yes or no."""
    refused: int
    """An extract holds the gold."""
    other: int
    """ECHO read no answer in the reply, or did not refuse it."""


def losses(group: Sequence[Record], arm: Arm) -> Lost:
    causes = Counter(dict.fromkeys(Lost.model_fields, 0))
    for record in group:
        base, echo = record.arms.get(SCREENS[arm]), record.arms.get(arm)
        if base and isinstance(echo, Marked) and base.outcome == Grade.CORRECT != echo.outcome:
            causes[_cause(record, arm, echo)] += 1
    return Lost(**causes)


def evidence(record: Record, arm: Arm) -> Sequence[Extract]:
    """What this arm's verifiers saw. Extracts that were found for M+R are not M+ECHO's."""
    informed = Arm.M_R in record.arms or Arm.M_R_ECHO in record.arms
    return () if arm is Arm.M_ECHO and informed else record.extracts


def holds_gold(item: Item, extracts: Sequence[Extract]) -> bool | None:
    """Whether one extract has all words of a gold answer close together, in any order.

    None if the item has no gold answer to look for.
    """
    golds = [set(words) for gold in _golds(item) if (words := _telling(gold))]
    if not golds:
        return None
    texts = {_fold(f"{one.title} {one.section} {one.text}") for one in extracts}
    for gold in golds:
        likely = texts
        for word in gold:  # far quicker than cutting every text into words
            likely = {text for clue in _clues(word) for text in likely if clue in text}
        if any(_together(gold, _words(text)) for text in likely):
            return True
    return False


def _cause(record: Record, arm: Arm, echo: Marked) -> str:
    if not echo.verdict or echo.verdict.cause in ("supported", "no_answer"):
        return "other"
    if not (extracts := evidence(record, arm)):
        return "no_evidence"
    return {True: "refused", False: "not_found", None: "unknown"}[holds_gold(record.item, extracts)]


def _golds(item: Item) -> Iterator[str]:
    options = dict(zip(ascii_uppercase, item.options, strict=False))
    for gold in item.gold if item.grading != "rubric" else ():
        yield (text := options.get(gold, gold))
        if "(" in text:  # as in "150 (acceptable range: 148 to 152)"
            yield re.sub(r"\s\([^()]*\)", " ", text)


def _telling(gold: str) -> Sequence[str]:
    words = _words(_fold(gold))
    return [] if words in TRUTHS else [word for word in words if word not in FILLERS] or words


def _fold(text: str) -> str:
    if not text.isascii():
        text = _ACCENTED.sub(lambda run: anyascii(run[0]), unicodedata.normalize("NFKD", text))
    return text.casefold()


def _clues(word: str) -> Sequence[str]:
    """A folded text that has this word holds one of these."""
    if word[0].isdigit():
        return [word[-3:], *(spelt for spelt, same in _SAME.items() if same == word)]
    return [word, ".".join(word), *([f"-{_MONTHS[word]}-"] if word in _MONTHS else [])]


def _words(folded: str) -> list[str]:
    if "-" in folded:
        folded = _ISO_DATE.sub(lambda d: f"{d[3]} {list(_MONTHS)[int(d[2]) - 1]} {d[1]}", folded)
    return [_SAME.get(word, word) for word in _WORD.findall(_SPELLING.sub("", folded))]


def _together(gold: set[str], words: Sequence[str]) -> bool:
    if not gold.issubset(words):
        return False
    telling = [word for word in words if word in gold or word not in FILLERS]
    return any(
        word in gold and gold.issubset(telling[at : at + len(gold) + SLACK])
        for at, word in enumerate(telling)
    )
