"""What must stand in a reply letter for letter: names in code, versions, formulas and symbols."""

import re
from functools import lru_cache

from echo_core.grader import Graded
from echo_grader.answers.grades import SEVERAL, correct, incorrect
from echo_grader.answers.notation import UNSPACED, in_symbols
from echo_grader.answers.words import FILLER, fold, words

_CODE = re.compile(
    r"</?[a-z]\w*[^<>]*>|--?[A-Za-z][\w-]*|\[\d+\]|[^\w\s]{1,3}"  # <b>, --all, [7], ==
    r"|v?\d+(?:\.\d+){2,}(?<!\.\d{4})(?:-\w+)?"  # 2.4.17, but no date
    r"|(?!\.\.\w|\.{3})(?:[*$.@#~/]+[A-Za-z][\w./*-]*"  # *.tmp, $HOME, /etc/hosts
    r"|(?=\S*(?:[a-z]{2}[A-Z_]|[A-Z]_[A-Z]|_[a-z]|\w\w\.[a-z]{2}|::|\w\[|\(\)$))"
    r"(?![A-Z][a-z]+[A-Z])[\w.:/\[\]@-]+(?:\(\))?)",  # max_size and json.loads, but no McAdam
    re.ASCII,
)
_MIXED = re.compile(r"(?=\w*\d)(?:[A-Z][a-z]?\d*){2,}")
"""H2O and C6H12O6, whose letters and digits say nothing in another order."""
_ASKS_FOR_CODE = re.compile(
    r"(?i)\b(?:which|what) (?:[\w+#-]+ ){0,2}(?:function|command|flag|variable|keyword|operator"
    r"|module|parameter|argument|attribute|exception|system call|built-in)\b(?! of| in the)"
)
_ASKS_FOR_VERSION = re.compile(
    r"(?i:\b(?:version|release|firmware|kernel|(?:which|what) (?:section|clause|chapter|verse))\b)"
    r"|\b[Ww]hich [A-Z]\w+ (?:does|do|is|did)\b"
)
_RELATION = re.compile(r"(?<![<>=!-])(?:[<>]=?|[!=]==?)(?![<>=])")
_NOTATION = re.compile(r"[=^\\∀-⋿~¬]|[\w)] ?[*+] ?[a-z(]\b|\] ?[<>]|\b\w\w? [<>] \w|\d′|\bO\(")
_SIGN = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[^\w\s.,{}*×·\\]")
_ATTACHED = re.compile(f"[{UNSPACED}\u0590-\u06ff]")


def as_written(gold: str, answer: str) -> Graded | None:
    """A gold in a notation that no other rule reads must stand in the reply sign for sign."""
    if not _NOTATION.search(gold) or len(re.findall(r"(?<!\\)\b[A-Za-z]{4,}", gold)) > 2:
        return None
    right, said = (" ".join(_SIGN.findall(fold(text).replace("$", ""))) for text in (gold, answer))
    if re.search(rf"(?<![-+/^~¬] )(?<!\S){re.escape(right)}(?!\S| [-+/^=<>∧∨⊃])", said):
        return correct("The reply gives the gold answer exactly.")
    return incorrect("The reply's notation differs from the gold's.")


def grade(question: str, gold: str, answer: str) -> Graded | None:
    """None if the reply has all that must be exact, and the gold has more to compare."""
    if _ATTACHED.search(gold):
        return _within_a_run("".join(words(gold)), "".join(words(answer)))
    called = bool(re.fullmatch(r"[\w.]+\(\)", answer))
    patterns, whole = _patterns("Which function?" if called else question, gold)
    for pattern in patterns:
        if not (given := pattern.search(answer)):
            return incorrect("A name, version or symbol in the gold is not in the reply exactly.")
        rest = pattern.sub("\0", answer)
        if whole and re.search(r"\0\W{0,3} or [^\0]|[^\0] or \W?\0", rest) and len(rest) < 80:
            return incorrect(f"{SEVERAL} guesses.")
        cited = given[0].startswith("[") and set(words(rest)) - set(words(question)) - FILLER
        if whole and cited and "[" in rest:
            return incorrect("The reply has the gold only as a citation.")
    if whole:
        return correct("The reply gives the gold answer exactly.")
    wanted = _RELATION.findall(gold) if re.search(r"[a-z]{3}.*[<>=]", gold) else []
    if wanted and not patterns and wanted != _RELATION.findall(in_symbols(answer))[: len(wanted)]:
        return incorrect("The reply's comparison differs from the gold's.")
    return None


def _within_a_run(gold: str, answer: str) -> Graded | None:
    """For scripts whose words stand without spaces, or with particles attached."""
    if not gold or gold not in answer:
        return None
    if re.search(rf"(?<![\d或])(?<!不是){re.escape(gold)}(?![\d或]|还是|では)", answer):
        return correct("The reply gives the gold answer.")
    return incorrect("The reply denies the gold, or has it only within something else.")


@lru_cache(maxsize=1024)
def _patterns(question: str, gold: str) -> tuple[list[re.Pattern[str]], bool]:
    """One for each exact part, and whether that is the whole gold."""
    parts = [gold] if _CODE.fullmatch(gold) else [p.strip("\"',;") for p in gold.split()[:30]]
    code = bool(_ASKS_FOR_CODE.search(question))
    version = re.fullmatch(r"v?\d+\.\d+", gold) and not re.search(r"(?i)\bhow\b", question)
    if (code and re.fullmatch(r"[A-Za-z]\w*", gold)) or (
        version and (gold[0] == "v" or _ASKS_FOR_VERSION.search(question))
    ):
        return [_exactly(gold, cased=False)], True
    if re.fullmatch("[A-Z][a-z]", gold) and "symbol" in question:  # Co is not CO
        return [re.compile(rf"\b(?:{gold}|{gold.lower()})\b")], True
    exact = [p for p in parts if _CODE.fullmatch(p) and (len(parts) == 1 or re.search(r"\w", p))]
    exact = [part for part in exact if len(parts) == 1 or part not in question]
    patterns = [_exactly(part, cased=code or part[0] == "-") for part in exact]
    if _MIXED.fullmatch(gold):
        runs = r"[ _{}-]{0,2}".join(re.findall(r"\d+|\D+", fold(gold)))
        patterns.append(re.compile(rf"(?i)(?<![a-z\d]){runs}(?![a-z\d+-])"))
    return patterns, len(patterns) == len(parts) == 1


def _exactly(part: str, *, cased: bool) -> re.Pattern[str]:
    if not re.search(r"\w", part):
        return re.compile(rf"(?:^|(?<=[\s\"'(])){re.escape(part)}(?=[\s\"')]|[.,](?:\s|$)|$)")
    if number := re.fullmatch(r"v?(\d+(?:\.\d+)+?)(?:\.0)?", part):
        return re.compile(rf"(?<![\d.]){re.escape(number[1])}(?:\.0)?(?!\.?\d|-[a-z]+\d)")
    start = r"(?<![\w-])" if part[0] != "." else ""
    name = re.escape(part.removesuffix("()"))
    return re.compile(rf"{start}{name}(?![\w\[]|[.-]\w)", 0 if cased else re.I)
