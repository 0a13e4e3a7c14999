"""Gold answers that cannot be graded as they stand: worked solutions, damage and placeholders."""

import re

_RESULTS = (
    r"(?s)\S.*####[ \t]*([^#\s][^\n]{0,200})",
    r"(?s)(?=.*[a-z]{2,} [a-z]{2,}).*\\boxed ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})++)\}.{0,80}",
    r"(?is).*(?:[.!\n,] ?|\s\s)\**(?:(?:so|thus|therefore),? )?(?:the )?(?:final )?answer"
    r"(?: is\b:?|\**:)\**\s*(\S[^\n]{0,200}?)\.?",
)
_SUM = re.compile(r"\d ?[-+*/x×÷] ?\$?[\d.,]+ ?= ?\W{0,3}\d")
_MONTH = (
    r"(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mär|mrz|mai|okt|dez|janv|févr|mars|avr|juin"
    r"|juil|août|sept|déc|ene|abr|ago|dic|gen|mag|giu|lug|set|ott|fev|out|mrt|mei)"
)
_DAMAGE = {
    rf"\d\d?(?:-|\. ){_MONTH}\.?|{_MONTH}-\d\d": "a spreadsheet's date for a score or fraction",
    r"-?\d(?:[.,]\d+)?E\+[1-9]\d": "a long number that a spreadsheet cut short",
    r"#[^\W_a-z]+(?:/0)?[!?]|#N/[AD]|#NV|#{3,}|Err:\d{3}": "a spreadsheet's error",
    r"(?s).*(?:\ufffd|[ÃÂ][\x80-¿]|â€).*|[?\s]*\?\?[?\s]*": "text saved in a wrong encoding",
}
_PLACEHOLDER = re.compile(
    r"(?i)[<\[({]*(?:(?-i:TODO|FIXME|TBD)\b.*|todo|to-do|tb[acd]|t\.b\.[acd]|fixme|n/a|(?-i:nan|x{3,}|X{4,})"
    r"|placeholder|fill(?: me)? in|to be (?:determined|confirmed|added|decided|filled in)|\?|\.{3}"
    r"|…|[-–—]+|lorem ipsum.*|(?:your |insert )?answer(?: goes)? here|(?<=[<\[{])answer)[>\])}.]*"
)
_ABSTENTION = re.compile(r"(?i)(?:unanswerable|no answer|i (?:don['’]t|do not) know)\.?")


def result(gold: str) -> str | None:
    """The final result, if the gold is a worked solution that marks one."""
    end = gold[-2000:]
    if not re.search(r"(?i)####|boxed|answer", end):
        return None
    found = (re.fullmatch(pattern, end) for pattern in _RESULTS)
    return next((one[1].strip() for one in found if one), None)


def says_nothing(gold: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(gold) or _ABSTENTION.fullmatch(gold))


def fault(question: str, gold: str) -> str | None:
    """What the gold seems to be, if not an answer."""
    if gold[0] == gold[-1] == "`":
        return None
    if _ABSTENTION.fullmatch(gold):
        return "an abstention (for that, write yes in a column `unanswerable`)"
    if _PLACEHOLDER.fullmatch(gold):
        return "a placeholder"
    if gold.count(" ") > 7 and _SUM.search(gold) and re.search("[a-z]{3} [a-z]{2}", gold):
        return "a worked solution (end it with `#### RESULT`)"
    if re.fullmatch(r"[1-5]\d{4}", gold) and re.search(
        r"(?i)^when\b|\bwh\w+ da(?:te|y)\b", question
    ):
        return "a spreadsheet's number for a date"
    return next((cause for shape, cause in _DAMAGE.items() if re.fullmatch(shape, gold)), None)
