"""Gold answers that cannot be graded as they stand: worked solutions, damage and placeholders."""

import re

_RESULTS = (
    r"(?s)\S.*####[ \t]*([^#\s][^\n]{0,200})",
    r"(?s).*\\boxed ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})++)\}.{0,80}",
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
    r"-?\d(?:[.,]\d+)?E\+1\d": "a long number that a spreadsheet cut short",
    r"#[^\W_a-z]+(?:/0)?[!?]|#N/[AD]|#NV|#{3,}|Err:\d{3}": "a spreadsheet's error",
    r"(?s).*(?:\ufffd|[ÃÂ][\x80-¿]|â€).*|\?[? ]{3,}": "text saved in a wrong encoding",
}
_PLACEHOLDER = re.compile(
    r"(?i)[<\[({]*(?:(?-i:(?:TODO|FIXME|TBD)\b.*|nan|x{3,}|X{4,})|to-?do|t\.?b\.?[acd]|fixme|n/a"
    r"|placeholder|fill(?: me)? in|to be (?:determined|confirmed|added|decided|filled in)"
    r"|\?{1,3}|\.{3}|…|[-–—]+|lorem ipsum.*|(?:your )?answer(?: goes)? here"
    r"|(?<=[<\[{])(?:insert |your )?answer)[>\])}.]*"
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
    """What the gold seems to be, if not an answer, and what to do about it."""
    dated = re.search(r"(?i)^when\b|\bwh\w+ da(?:te|y)\b", question)
    if gold[0] == gold[-1] == "`" or (dated and re.fullmatch(rf"\d\d?-{_MONTH}", gold)):
        return None
    if _ABSTENTION.fullmatch(gold):
        return "an abstention. For that, write yes in a column `unanswerable`"
    if _PLACEHOLDER.fullmatch(gold):
        return "a placeholder. Fill in the answer, or mark the question as `unanswerable`"
    if gold.count(" ") > 7 and _SUM.search(gold) and re.search("[a-z]{3} [a-z]{2}", gold):
        return "a worked solution. End it with `#### RESULT`"
    cause = next((cause for shape, cause in _DAMAGE.items() if re.fullmatch(shape, gold)), None)
    if dated and re.fullmatch(r"[1-5]\d{4}", gold):
        cause = "a spreadsheet's number for a date"
    return cause and f"{cause}. Type it anew, in a cell that is formatted as text"
