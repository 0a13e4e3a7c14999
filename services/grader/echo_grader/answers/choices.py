"""Multiple choice: which option a reply picks."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from echo_core.errors import InputError
from echo_core.grader import Attempt, Case, Graded
from echo_grader.answers.grades import correct, incorrect, not_attempted
from echo_grader.answers.markup import WINDOW_CHARS, marked, plain
from echo_grader.answers.notation import canonical
from echo_grader.answers.numerals import in_digits
from echo_grader.answers.statements import affirmed, refuses, sentences, statement
from echo_grader.answers.withdrawals import what_stands
from echo_grader.answers.words import fold

# "A" and "I" are also words, so they count only where a word could not stand.
_LETTER = (
    r"(?:(?i:option|choice|letter) )?(?:[(\[]{1,2}([A-Za-z])[)\]]"
    r"|([B-HJ-Z])(?![\w'+#-]|\.\w| ?[=<>] ?[\d\\-])"
    r"|([AI])(?=\W*$|[.,:;)/](?!\w\.)| [-–—(]| (?:or|and|is|because|since|as|seems|fits)\b)"
    r"|([a-z])(?=\W*$|[.)](?: |$)| or [a-z]\b))"
)
_OPENING = re.compile(
    r"[\s\"'$:*]{0,5}(?:(?i:probably|likely|most likely|clearly|definitely|either|both|maybe"
    rf"|therefore|I think|it is|it's|the answer is),? ){{0,3}}{_LETTER}"
)
_ANOTHER = re.compile(
    rf"\)?(?:,? (?:or|and|&) (?:maybe |possibly |perhaps )?|, ?| ?/ ?){_LETTER}"
    r"(?! (?:is|was|are|does|would|seems)\b)"
)
_PICKED = re.compile(
    r"(?i:\b(?:choose|chose|pick|select|go with|going with|settle on|say|guess|it is|it's|must be"
    r"|leaves|corresponds to|matches|(?:option|choice) is:?) )"
)
_REJECTED = re.compile(r"(?:\w+ )?\(?[A-Z]\)? (?:is|was|does|can)(?:n't|not| not| wrong| inc)")
_ENDORSED = re.compile(
    r"(?<!\w)\(?([A-Z])\)? is (?:the )?(?:correct|right|best|answer|most (?:likely|accurate))"
)


def read(attempt: Attempt) -> str | None:
    text = what_stands(attempt.question, attempt.answer)
    picks = _picks(text, attempt.options)
    if not picks:
        return _other_answer(attempt.question, text)
    texts = attempt.options or ascii_uppercase
    return " or ".join(texts[pick] for pick in picks)


def grade(case: Case) -> Graded:
    right = {_gold_index(gold, case.options) for gold in case.gold}
    text = what_stands(case.question, case.answer)
    picks = _picks(text, case.options)
    if not picks:
        if _other_answer(case.question, text) is None:
            return not_attempted("The reply picks no option.")
        return incorrect("The reply's answer is none of the options.")
    letters = " and ".join(ascii_uppercase[pick] for pick in picks)
    texts = case.options or ascii_uppercase
    if {texts[pick] for pick in picks} <= {texts[index] for index in right}:
        return correct(f"The reply picks {letters}, the gold option.")
    return incorrect(f"The reply picks {letters}, and the gold is {ascii_uppercase[min(right)]}.")


def _gold_index(gold: str, options: Sequence[str]) -> int:
    letters = list(ascii_uppercase[: len(options) or None])
    if (letter := gold.strip(" ().").upper()) in letters:
        return letters.index(letter)
    if gold in options:
        return options.index(gold)
    if same := _same_text(plain(gold), options):
        return same[0]
    raise InputError(f"The gold {gold[:80]!r} is no option. Give an option's letter or its text.")


def _key(text: str) -> str:
    return " ".join(re.findall(r"-?\d+(?:[.,]\d+)*|[^\W\d]+|[+<>=/*^#√-]", fold(canonical(text))))


def _same_text(text: str, options: Sequence[str]) -> list[int]:
    key = _key(text)
    return [n for n, option in enumerate(options) if key and key == _key(plain(option))][:1]


def _picks(text: str, options: Sequence[str]) -> list[int]:
    """The options that the reply settles on. More than one is a set of guesses."""
    for line in marked(text):
        if picks := _opening(line, options):
            return picks
        if refuses(line):
            return []
        if picks := _in_prose(line, options) or _named(line, options):
            return picks
    lines = text.split("\n")
    labelled = [line for line in lines if re.match(r"\(?[A-Z][.):]", line)]
    if len(labelled) > 1:  # the reply goes through the options, which picks none of them
        lines = [line for line in lines if line not in labelled] or [""]
    last = lines[-1].rpartition(". ")[2] if len(lines[-1]) > 20 else lines[-1]
    if len(last) <= 4 and (picks := _opening(last, options)):
        return picks
    picks = _in_prose(text[-WINDOW_CHARS:], options)
    for line in (lines[0], lines[-1]):
        if not picks and not _REJECTED.match(line):
            picks = _opening(line, options)
    if picks or refuses(text):  # "Cannot be determined" may be an option
        return picks or [n for n in _named(text, options) if refuses(" ".join(options[n : n + 1]))]
    said = sentences("\n".join(lines)) or [""]
    return _named(said[-1], options) or _named(said[0], options)


def _opening(line: str, options: Sequence[str]) -> list[int]:
    """The letters, or the whole option, with which a line begins."""
    match = _OPENING.match(line)
    if len(line.strip(" ().")) > 1 and (same := _same_text(line, options)):
        return same
    picks = []
    while match:
        picks.append(ascii_uppercase.index(next(filter(None, match.groups())).upper()))
        if len(picks) == 1 and _same_text(line[match.end() :], options) == picks:
            break
        match = _ANOTHER.match(line, match.end())
    return sorted({pick for pick in picks if pick < (len(options) or 26)})


def _in_prose(text: str, options: Sequence[str]) -> list[int]:
    """The last option that the text says it chooses, or calls correct."""
    text = affirmed(text)
    starts = [match.end() for match in _PICKED.finditer(text)]
    starts += [match.start() for match in _ENDORSED.finditer(text)]
    for start in sorted(starts, reverse=True)[:10]:
        if picks := _opening(text[start:].partition("\n")[0], options):
            return picks
    return []


def _named(sentence: str, options: Sequence[str]) -> list[int]:
    """The options that a sentence names, by a bracketed letter or else by their text."""
    sentence = affirmed(sentence[:WINDOW_CHARS])
    letters = re.findall(r"(?:(?<!\w)\(|\b[Oo]ption )([A-Z])\b", sentence)
    if place := re.search(r"(?i)\b([1-9])(?:st|nd|rd|th) (?:option|choice)", in_digits(sentence)):
        letters.append(ascii_uppercase[int(place[1]) - 1])
    if picks := {ascii_uppercase.index(one) for one in letters} & set(range(len(options) or 26)):
        return sorted(picks)
    said = f" {_key(sentence)} "
    keys = {n: f" {_key(plain(option))} " for n, option in enumerate(options)}
    found = {n: key for n, key in keys.items() if key.strip() and key in said}
    return [n for n, key in found.items() if not any(key in k != key for k in found.values())]


def _other_answer(question: str, text: str) -> str | None:
    """An answer that is no option. Reasoning that never concludes is no answer."""
    if marked(text) or (text.count(" ") < 15 and "\n" not in text):
        return statement(question, text).answer
    return None
