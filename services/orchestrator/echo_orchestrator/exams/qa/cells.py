"""The cells of one row of a user's bank: text, lists, options and the letter of a choice."""

import ast
import json
import re
from collections.abc import Sequence
from string import ascii_uppercase

from echo_core.errors import InputError
from echo_core.messages import MAX_TEXT_CHARS

DECIMAL_COMMA = re.compile(r"[-−+]?[$€£]?(?:0,\d+|\d+,(?:\d{1,2}|\d{4,})|\d{4,},\d+)%?")
"""A number whose comma cannot be marking thousands."""

_NUMBER = re.compile(r"[-−+]?[$€£]?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+|/[1-9]\d*)?%?")
_THOUSANDS_OR_NOT = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}%?")
_ESCAPE = r"""\\(?:['"\\nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5}|U0010[0-9a-f]{4})"""
_REPR = re.compile(rf"""'(?:[^'\\\r\n\0]|{_ESCAPE})*+'|"(?:[^"\\\r\n\0]|{_ESCAPE})*+\"""")
_TEXT = f"(?:{_REPR.pattern})"
_PYTHON_LIST = re.compile(rf"\[\s*{_TEXT}(?:\s*,\s*{_TEXT})*+\s*\]")
_NUMPY_LIST = re.compile(rf"\[{_TEXT}(?:\s+{_TEXT})++\]")
_TRUTHS = dict.fromkeys(("yes", "y", "true", "1", "1.0", "x"), True)
_TRUTHS |= dict.fromkeys(("no", "n", "false", "0", "0.0"), False)
_LABELLED = re.compile(r"\(?([A-Za-z])[.):](?:\s+(.+))?", re.DOTALL)


def text(value: object, column: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"the {column} is not text. Write it as one string.")
    written = json.dumps(value) if isinstance(value, bool) else "" if value is None else str(value)
    if not (written := written.strip()):
        raise InputError(f"the {column} is missing or empty. Fill it in, or remove the row.")
    if len(written) > MAX_TEXT_CHARS:
        raise InputError(f"the {column} is over {MAX_TEXT_CHARS:,} characters. Shorten it.")
    return written


def is_filled(value: object) -> bool:
    return (value.strip() if isinstance(value, str) else value) not in (None, "", "[]", [])


def truth(value: object, column: str) -> bool | None:
    """None for an empty cell."""
    if not is_filled(value):
        return None
    if (said := str(value).strip().lower()) not in _TRUTHS:
        raise InputError(
            f"{said[:40]!r} under {column!r} is neither yes nor no. Write one of them."
        )
    return _TRUTHS[said]


def is_number(answer: str) -> bool:
    return bool(_NUMBER.fullmatch(answer))


def answers(cell: str) -> list[object]:
    """The accepted forms in a table's cell. `[0, 1]`, `|x|` and `P(A|B)` are one form each."""
    if (forms := quoted_list(cell, "answer")) is not None:
        return forms
    parts = cell.split("|")
    if len(parts) > 1 and all(p.strip() and p.count("(") == p.count(")") for p in parts):
        raise InputError(
            f"the answer {cell[:40]!r} may be one text or several. "
            'Write ["a", "b"] for several accepted forms, or ["a|b"] for one.'
        )
    # A spreadsheet is made to keep 007 by writing it as a formula.
    return [kept[1] if (kept := re.fullmatch(r'="([^"]*)"', cell)) else cell]


def aliases(value: object) -> list[object]:
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    if (forms := quoted_list(value, "aliases")) is not None:
        return forms
    if "|" not in value and re.search(r";|,\D", value):
        raise InputError(
            f"the aliases {value[:40]!r} may be one text or several. "
            'Write a|b or ["a", "b"] for several, or ["a, b"] for one.'
        )
    return list(re.split(r"\|" if "|" in value else "\n", value))


def options(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        value = quoted_list(value, "options") or list(
            value.split("|") if "|" in value else value.split("\n")
        )
    elif isinstance(value, dict):
        by_letter = {key.strip().upper(): option for key, option in value.items()}
        if sorted(by_letter) == list(ascii_uppercase[: len(value)]):
            value = [by_letter[letter] for letter in sorted(by_letter)]
    if not isinstance(value, list) or not 2 <= len(value) <= len(ascii_uppercase):
        raise InputError(
            'the options are no list of 2 to 26. Write them as red|green or ["red", "green"].'
        )
    texts = tuple(
        text(option, f"option {letter}")
        for letter, option in zip(ascii_uppercase, value, strict=False)
    )
    labelled = [found for option in texts if (found := _LABELLED.fullmatch(option)) and found[2]]
    if "".join(found[1].upper() for found in labelled) == ascii_uppercase[: len(texts)]:
        return tuple(found[2] for found in labelled)
    return texts


def letter(answer: object, offered: Sequence[str], *, numbered: bool) -> str:
    """The one option that an answer names. With `numbered` columns, 2 names the second."""
    given = text(answer, "answer")
    by_letter = dict(zip(ascii_uppercase, offered, strict=False))
    if not numbered and type(answer) is int and 0 <= answer <= len(offered):
        raise InputError(
            f"the answer {answer} may count from 0, count from 1, or be an option's text. "
            "Give the option's letter, or its text in quotes."
        )
    meant = {key for key, option in by_letter.items() if option == given} or {
        key for key, option in by_letter.items() if option.casefold() == given.casefold()
    }
    meant |= {given.upper()} & by_letter.keys()
    if numbered:
        meant |= {key for place, key in enumerate(by_letter, 1) if str(place) == given}
    if not meant and (found := _LABELLED.fullmatch(given)):
        option = by_letter.get(key := found[1].upper())
        if option and (found[2] or option).casefold() == option.casefold():
            return key
    if not meant:
        raise InputError(f"the answer {given[:40]!r} is no option. Give its letter or its text.")
    first, *others = sorted(meant)
    if others:
        raise InputError(
            f"the answer {given[:40]!r} may mean option {first} or option {others[0]}. "
            f"Write ({first}) or ({others[0]})."
        )
    return first


def number(answer: str, *, semicolons: bool) -> str:
    """Spreadsheets save with semicolons where the comma marks decimals."""
    if semicolons and DECIMAL_COMMA.fullmatch(answer):
        return answer.replace(",", ".")
    if semicolons and _THOUSANDS_OR_NOT.fullmatch(answer):
        raise InputError(
            f"in a file with semicolons, {answer} may have decimals or thousands. "
            "Add a 0 after decimals, or leave out the mark of thousands."
        )
    if not is_number(answer):
        raise InputError("the answer is no number. Write it like 1234.5, or use the kind `short`.")
    return answer


def with_commas(cell: str) -> str:
    """NumPy prints a list of texts without them."""
    return f"[{', '.join(_REPR.findall(cell))}]" if _NUMPY_LIST.fullmatch(cell) else cell


def quoted_list(cell: str, column: str) -> list[object] | None:
    """A list of quoted texts, as JSON or pandas writes one. None if the cell is no such list."""
    if not re.match(r"""\[\s*["'“‘]""", cell):
        return None
    try:
        return list(json.loads(cell, parse_float=str))
    except (ValueError, RecursionError) as error:
        if len(cell) <= MAX_TEXT_CHARS and _PYTHON_LIST.fullmatch(cell):
            return [ast.literal_eval(one) for one in _REPR.findall(cell)]
        raise InputError(
            f'the list under {column!r} is broken JSON. Write ["a", "b"], with straight quotes.'
        ) from error
