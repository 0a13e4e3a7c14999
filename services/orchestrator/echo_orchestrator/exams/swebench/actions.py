"""Reads the one action in a reply, among its thoughts and the code that it quotes."""

import re
from dataclasses import dataclass
from typing import Literal

from echo_core import thoughts

_SHELLS = ("bash", "sh", "shell", "zsh")
_MAX_NESTING = 3
_MARK = re.compile(
    r"(?P<opening>(?m:^[ \t]*`{3,}[^`\n]*|(?<![`~])(?:`{3,}|~{3,})[\w+-]+[ \t]*)\n)"
    r"|(?<!`)`[^`\n]+`(?!`)"  # a tag in inline code is only talked about
    rf"|(?P<thinks>{thoughts.OPENS.pattern})|(?P<thought>{thoughts.CLOSES.pattern})"
)
_FENCE = re.compile(r"(?P<margin>[ \t]*)(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*["'\\]?(\w+)""")
_CLAIM = r"(?i:claim[\W_]{1,8}(?P<no>not[ _-]?)?fixed)"
_OWN_LINE = re.compile(
    rf"(?m)^ {{0,3}}(?:#+ )?[*_]*(?:(?P<check>CHECK)|{_CLAIM})[*_.!]*(?: *$| [-—(])"
)
_LAST_SENTENCE = re.compile(
    rf"(?:^|\n|[.!] ) {{0,3}}(?:#+ )?[*_`]*(?:(?P<check>(?i:check))|{_CLAIM})[*_`.!]*\s*\Z"
)


@dataclass(frozen=True)
class Action:
    kind: Literal["command", "check", "fixed", "not_fixed"]
    command: str = ""


@dataclass(frozen=True)
class _Block:
    language: str
    text: str


def read_action(reply: str) -> Action | None:
    """A command comes before a claim, which was written without having seen its output.

    Several commands are no action: nothing tells a draft that was dropped from a first step.
    """
    blocks, prose = _spoken(reply.replace("\r\n", "\n") + "\n")
    for language in _SHELLS:
        if commands := {block.text for block in blocks if block.language == language} - {""}:
            if len(commands) > 1:
                commands = {text for text in commands if not _bare_word(text)}
            return _in_block(commands.pop()) if len(commands) == 1 else None
    last = blocks[-1] if blocks and not prose[-1].strip() else None
    if last and (word := _bare_word(last.text)):
        return word
    said = _LAST_SENTENCE.search(prose[-1]) or [None, *_OWN_LINE.finditer("\n".join(prose))][-1]
    if said:
        return _word(said)
    # A block with no language is a quotation, unless the reply has no other and ends with it.
    lone = last and len(blocks) == 1 and last.text and not last.language
    return Action("command", blocks[0].text) if lone else None


def _in_block(text: str) -> Action:
    return _bare_word(text) or Action("command", text)


def _bare_word(text: str) -> Action | None:
    said = _LAST_SENTENCE.fullmatch(text)
    return _word(said) if said else None


def _word(said: re.Match[str]) -> Action:
    return Action("check" if said["check"] else "not_fixed" if said["no"] else "fixed")


def _spoken(reply: str) -> tuple[list[_Block], list[str]]:
    """The blocks outside all thoughts, and the prose around them. A tag in a block is its text."""
    blocks: list[_Block] = []
    prose, at = [""], 0
    while mark := _MARK.search(reply, at):
        prose[-1] += reply[at : mark.start()]
        at = mark.end()
        if mark["thinks"]:
            end = thoughts.CLOSES.search(reply, at)
            prose[-1] += "\n"
            at = end.end() if end else len(reply)
        elif mark["thought"]:  # the chat template opened it
            blocks, prose = [], [""]
        elif mark["opening"] and (found := _block(mark["opening"], reply[at:])):
            blocks.append(found[0])
            prose.append("")
            at += found[1]
        else:
            prose[-1] += mark[0]
    prose[-1] += reply[at:]
    return blocks, prose


def _block(opening: str, rest: str) -> tuple[_Block, int] | None:
    """The block that `rest` starts with and its length, or None if it is never closed."""
    opened = _FENCE.match(opening)
    assert opened
    margin, language = opened["margin"], opened["language"].lower()
    lines = rest.split("\n")
    depth, quoted_until = 1, -1
    for number, line in enumerate(lines):
        if number <= quoted_until:
            continue
        fence = _FENCE.fullmatch(line.rstrip())
        near = fence and len(fence["margin"]) < len(margin) + 4
        if fence and near and fence["fence"].startswith(opened["fence"]):
            depth += 1 if fence["language"] else -1
        elif language in _SHELLS and (here := _HERE_DOCUMENT.search(line)):
            ends = (n for n in range(number + 1, len(lines)) if lines[n].strip() == here[1])
            quoted_until = next(ends, -1)
        if depth > _MAX_NESTING:
            break
        if not depth:
            text = "\n".join(one.removeprefix(margin) for one in lines[:number]).strip()
            return _Block(language, text), len("\n".join(lines[: number + 1]))
    return None
