"""A mini-program or an action, read from a reply as models really write them."""

import re
import textwrap

from echo_core.games import CLICK, RESET, Action
from echo_orchestrator.inputs.fences import split_fences

_USES_ECHO = re.compile(r"\becho\.\w")
_IMPORTS_ECHO = re.compile(r"^ *import echo$", re.MULTILINE)
_DEFINES = re.compile(r"^(?:def +(\w++)|(\w++) *=(?!=))", re.MULTILINE)
_IMPORT = re.compile(r"^(?:from [\w.]++ )?import ([\w., ]++)", re.MULTILINE)
_CALLS = re.compile(r"\b(\w++)\(")
_INLINE = re.compile(r"`(echo\.\w[^`\n]*+)`")
_CODE = re.compile(
    r"\s|$|[#)\]}]|[\w.]++[(\[]|\w++(?:, *\w++)*+ *[-+*]?=|(?:from [\w.]++ )?import \w"
    r"|(?:def|class|for|while|if|elif|else|try|except|finally)\b.*:"
)

_GAP = r"""[\s*`"':=#_(\[]{0,12}"""
_CHOICE = re.compile(
    rf"\b(?:(?:action|act){_GAP}(?P<id>\d{{1,3}})(?!\d)|(?P<reset>reset)\b|click\b)", re.IGNORECASE
)
_NUMBER = r"-?\d{1,6}(?!\d)"
_ROW = re.compile(rf"\b(?:row|r|y){_GAP}({_NUMBER})", re.IGNORECASE)
_COLUMN = re.compile(rf"\b(?:column|col|c|x){_GAP}({_NUMBER})", re.IGNORECASE)
_PAIR = re.compile(rf"({_NUMBER})[\s,;]+({_NUMBER})")
_BARE = re.compile(r"\W*+(?:answer\W*+)?(\d)(?!\d)([\W\d]*+)", re.IGNORECASE)
_ALONE = re.compile(r"\W*+(?:action\W*+\d|click\W*+\d|reset)[\W\d]*+", re.IGNORECASE)
_PLACE_CHARS = 80


def read_program(reply: str) -> str | None:
    """The last block that uses `echo.`, with the blocks that it needs or that call it."""
    parts = [_IMPORTS_ECHO.sub("", part) for part in split_fences(reply)]
    blocks = [textwrap.dedent(block) for block in parts[1::2] if block.strip()]
    using = [at for at, block in enumerate(blocks) if _USES_ECHO.search(block)]
    if using:
        code = blocks[using[-1]]
        for later in blocks[using[-1] + 1 :]:
            if _defined(code) & set(_CALLS.findall(later)):
                code = f"{code}\n{later}"
        for earlier in reversed(blocks[: using[-1]]):
            if (_defined(earlier) - _defined(code)) & set(re.findall(r"\w+", code)):
                code = f"{earlier}\n{code}"
        code = _with_imports(code, blocks[: using[-1]])
    else:
        code = blocks[-1] if blocks else _unfenced(parts[0])
    return code.strip("\n") or None


def read_action(reply: str) -> Action | None:
    """The last choice. A click needs its place."""
    text = "\n".join(split_fences(reply)).strip()
    # A choice on a line of its own is the answer, and the prose around it only explains.
    alone = [line for line in text.split("\n") if _ALONE.fullmatch(line)]
    text = alone[-1] if alone else text
    for choice in reversed(list(_CHOICE.finditer(text))):
        number = RESET if choice["reset"] else int(choice["id"] or CLICK)
        rest = text[choice.end() : choice.end() + _PLACE_CHARS]
        if choice["id"] or choice["reset"] or _place(rest):
            return _action(number, rest)
    bare = _BARE.fullmatch(text.rpartition("\n")[2])
    return _action(int(bare[1]), bare[2]) if bare else None


def _action(number: int, rest: str) -> Action | None:
    if number != CLICK:
        return Action(number)
    place = _place(rest)
    return Action(CLICK, *place) if place else None


def _place(rest: str) -> tuple[int, int] | None:
    if (row := _ROW.search(rest)) and (column := _COLUMN.search(rest)):
        return int(row[1]), int(column[1])
    pair = _PAIR.search(rest)
    return (int(pair[1]), int(pair[2])) if pair else None


def _defined(code: str) -> set[str]:
    return {function or variable for function, variable in _DEFINES.findall(code)}


def _with_imports(code: str, earlier: list[str]) -> str:
    """Only the lines that it needs, since the rest of an earlier block may be a draft that acts."""
    used = set(re.findall(r"(?<![\w.])\w++(?=[.(\[])", re.sub("#.*", "", code)))
    for line in _IMPORT.finditer("\n".join(earlier)):
        if (_imported(line[0]) - _imported(code)) & used:
            code = f"{line[0]}\n{code}"
    return code


def _imported(code: str) -> set[str]:
    return set(re.findall(r"(\w++) *(?:,|$)", ",".join(_IMPORT.findall(code))))


def _unfenced(text: str) -> str:
    code = "\n".join(line for line in textwrap.dedent(text).split("\n") if _CODE.match(line))
    if _USES_ECHO.search(code):
        return textwrap.dedent(code)
    return "".join(_INLINE.findall(text)[-1:])
