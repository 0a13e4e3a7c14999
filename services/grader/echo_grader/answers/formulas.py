"""Mathematical answers: operators, order and brackets count, and notation does not."""

import re
import threading
import zlib
from fractions import Fraction
from functools import lru_cache
from typing import Any

from echo_core.grader import Graded
from echo_grader.answers.grades import SEVERAL, correct, incorrect
from echo_grader.answers.notation import in_symbols
from echo_grader.answers.numerals import numbers

MAX_CHARS = 200
MAX_BRACKETS = 24
"""A longer formula is only compared as it is written."""
DIGITS = 60
NO_NUMBER = "a formula"

_FUNCTIONS = r"sqrt|pi|(?:arc)?(?:sin|cos|tan)h?|log|ln|exp"
_RUN = re.compile(
    rf"(?:\\[A-Za-z]+|(?<![A-Za-z'])(?:{_FUNCTIONS}|(?!(?i:a[mnst]|b[ey]|[dgnst]o|[hmw]e|i[fnst]"
    r"|o[fnr]|up)\b|[aAI] [a-z]{2})[A-Za-z]{1,2})(?![A-Za-z'])|\.(?=\d)"
    r"|[-\d+*/^=<>!(){}\[\],|_\\&√∛∞×·÷±∪≈α-ωΓ-Ω ])++"
)
_OPERATION = re.compile(
    rf"[\\√∛π∞^÷×]|(?<![a-z])(?:{_FUNCTIONS})(?![a-z])|[\w)] ?(?:[+*=<>]|!=) ?[-=]? ?[\w(]"
    r"|\)!|\d!(?=.)|\d\(|\d[ixyz]\b|^[\[({].*,.*[\])}]$"
    r"|\d[a-z] ?[-/]|[a-z)] - [\w(]|\d - [a-z(]|\b[a-z][-/]\d|\d/[a-zA-Z]\b"
)
"""A dash or a slash between two numbers alone is a range, a score or a plain fraction."""
_SPELLINGS = (
    ("√ ?", "sqrt"),
    (r"(?<!\\)sqrt ?(?:\(((?:[^()]|\([^()]*\))*)\)|([\d.]+|\w))", r"\\sqrt{\1\2}"),
    (r"\\sqrt ?(\w)", r"\\sqrt{\1}"),
    (r"∛ ?(\w+)", r"\\sqrt[3]{\1}"),
    (rf"(?<![\\a-z])({_FUNCTIONS})(?![a-z])", r"\\\1 "),
    (r"\^(?:\(((?:[^()]|\([^()]*\))*)\)|(-?\d+(?:\.\d+)?))", r"^{\1\2}"),
    (r"\\[dt]?frac ?(\d)(\d)", r"\\frac{\1}{\2}"),
    (r"\\[dt]frac", r"\\frac"),
    ("π", r"\\pi "), ("∞", r"\\infty "), ("[×·]", "*"), ("÷", "/"), (r"\\cup", "∪"),
)  # fmt: skip
_SPOKEN = {"plus": "+", "minus": "-", "times": "×", "divided by": "/", "equals": "="}
_SPOKEN |= {"squared": "^2", "cubed": "^3", "square root of": "√", "infinity": "∞"}
_PARTS = re.compile(r"(^\\?[\[({](?=.*,)|,|[\])] ?∪ ?[\[(]|[<>!]=|[<>=])")
_KNOWN = re.compile(rf"\\(?:{_FUNCTIONS}|frac|binom|div|cot|sec|csc|[a-z]*(?:a|i|ho|au|mu))\b")
_PARSING = threading.Lock()


def _trimmed(run: str) -> str:
    run = re.sub(r"^[ ,=!)]+|[ ,=(\\]+$", "", run)
    return run.removesuffix(")") if run.count(")") > run.count("(") + run.count("[") else run


def grade(question: str, gold: str, answer: str) -> Graded | None:
    """None if the gold is no formula."""
    gold = gold.strip("$. ")
    if gold.startswith("O(") or not (_RUN.fullmatch(gold) and _OPERATION.search(gold)):
        return None
    answer = in_symbols(answer) if re.search("[<>]|!=", gold) else answer.replace(" over ", "/")
    answer = re.sub("|".join(_SPOKEN), lambda word: _SPOKEN[word[0]], answer.replace("$", ""))
    runs = [run for run in _RUN.finditer(answer) if re.search(r"[\d\\πa-z]", run[0])]
    runs = [run for run in runs if _OPERATION.search(run[0]) or re.search(r"\d", run[0])] or runs
    runs = [run for run in runs if _trimmed(run[0]) not in question] or runs
    if not runs or not _gives(_trimmed(runs[0][0]), gold):
        return incorrect("The reply's mathematics differs from the gold.")
    rival = runs[1:] and answer[runs[0].end() : runs[1].start()] == "or"
    if rival and not _gives(_trimmed(runs[1][0]), gold):
        return incorrect(f"{SEVERAL} results.")
    return correct("The reply's mathematics equals the gold.")


def worked_out(text: str) -> str:
    """The text with each sum as its result: 57 for "57 = 3 × 19", and no number for 6π."""

    def result(run: re.Match[str]) -> str:
        formula = _trimmed(run[0])
        sides = [side.strip() for side in re.split("[=≈]", formula)]
        if not _OPERATION.search(formula) or (re.search(r"[<>]|, ", formula) and not sides[1:]):
            return run[0]
        lone = [side for side in sides if _is_number(side)]
        if not lone and (value := _rational(sides[-1])) is not None:
            lone = [str(value)]
        return run[0].replace(formula, lone[-1] if lone else NO_NUMBER)

    return _RUN.sub(result, text, count=100) if _OPERATION.search(text) else text


def _is_number(side: str) -> bool:
    found = numbers(side)
    unit = r"|%|(?![xyz]|pi)[A-Za-z]{1,2}(?:\^-?\d)?(?:[/ ][a-z]{1,2}(?:\^-?\d)?)?"
    opens = found and found[0].start == 0
    return bool(opens and re.fullmatch(unit, side[found[0].end :].strip()))


def _rational(formula: str) -> Fraction | None:
    """The value of a formula without unknowns, if it is a fraction of modest size."""
    value = None if re.search(r"(?<![a-z\\])[a-df-z]\b", formula) else _value(_latex(formula), 1)
    if value is None or not value.is_real or (value and abs(value) < 1e-100):
        return None
    near = Fraction(str(value)).limit_denominator(10**15)
    return near if abs(Fraction(str(value)) - near) < Fraction(1, 10 ** (DIGITS - 20)) else None


def _gives(said: str, gold: str) -> bool:
    """ "x = 2 + 1 = 3" gives 3, and so does "3" for the gold "x = 3"."""
    sides = re.split(r"(?<![<>!=])=(?!=)|\\in\b", said.partition("≈")[0])
    if named := re.fullmatch(r"[A-Za-z](?:\([a-z]\))? ?= ?([^=]+)", gold):
        return _same(said, gold) or (len(sides) == 1 and _same(said, named[1]))
    return _same(said, gold) or ("=" not in gold and _same(sides[-1], gold))


def _latex(formula: str) -> str:
    for pattern, replacement in _SPELLINGS:
        formula = re.sub(pattern, replacement, formula[: 10 * MAX_CHARS])
    return formula.strip()


def _same(one: str, other: str) -> bool:
    one, other = _latex(one), _latex(other)
    if one.replace(" ", "") == other.replace(" ", ""):
        return True
    (frame, terms), (wanted, golds) = _split(one), _split(other)
    if frame != wanted or len(terms) != len(golds):
        return False
    if frame.strip("{,}") == "" and frame:  # a set
        within = all(any(_equal(a, b) for b in golds) for a in terms)
        return within and all(any(_equal(a, b) for a in terms) for b in golds)
    if all(map(_equal, terms, golds)):
        return True
    if len(terms) != 2 or frame not in ("=", "!=", "<", "<="):
        return False
    gap, orders = "({})-({})".format, [golds] if "<" in frame else [golds, golds[::-1]]
    return any(_equal(gap(*terms), gap(*order)) for order in orders)


def _split(formula: str) -> tuple[str, list[str]]:
    """The brackets, commas and relations, and the terms between them. `>` is turned round."""
    body, closing = re.findall(r"(?s)(.*?)(\\?[\])}]|)$", formula)[0]
    listed = "," in formula and re.match(r"\\?[\[({]", formula)
    parts = _PARTS.split(body if listed else formula)
    frame = re.sub(r"[ \\]", "", "".join(parts[1::2] + [closing] * bool(listed)))
    terms = [term for term in parts[::2] if term.strip()][:20]
    return (frame.replace(">", "<"), terms[::-1]) if ">" in frame else (frame, terms)


def _equal(one: str, other: str) -> bool:
    if one.replace(" ", "") == other.replace(" ", ""):
        return True
    for sign in (1, -1) if "|" in one + other else (1,):
        a, b = _value(one, sign), _value(other, sign)
        if a is None or b is None or abs(a - b) > abs(b) * 10 ** (20 - DIGITS) + (not b) * 1e-50:
            return False
    return True


# Only math-verify's parser: its comparison needs a clock to stop, and takes 1e-7 for 2e-7.
@lru_cache(maxsize=256)
def _value(term: str, sign: int) -> Any:
    """At a fixed point for each unknown. None if the term cannot be read, or is too large."""
    too_long = len(term) > MAX_CHARS or len(re.findall(r"[(\[{|]", term)) > MAX_BRACKETS
    if too_long or re.search(r"[\\,]", _KNOWN.sub("", term)):
        return None
    import sympy
    from latex2sympy2_extended.latex2sympy2 import ConversionConfig, latex2sympy

    def at_the_point(part: Any) -> Any:
        if part.is_Symbol:
            return sign * sympy.Float(1 + zlib.crc32(part.name.encode()) / 2**32, DIGITS)
        if part.is_Atom:
            return (sympy.Rational(str(part)) if part.is_Float else part).evalf(DIGITS)
        value = part.func(*map(at_the_point, part.args)).evalf(DIGITS)
        if not abs(value) < 1e300:
            raise OverflowError
        return value

    cased = ConversionConfig(lowercase_symbols=False)
    try:
        with _PARSING, sympy.evaluate(False):
            tree = latex2sympy(term, conversion_config=cased)
        value = at_the_point(tree)
    except Exception:  # the parser raises nothing narrower
        return None
    return value if value.is_number and value.is_finite else None
