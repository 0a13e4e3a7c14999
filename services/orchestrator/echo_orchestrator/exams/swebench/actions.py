"""Reads the one action in a reply."""

import re
from dataclasses import dataclass
from typing import Literal

from echo_core import thoughts

_THINKING = re.compile(f"(?:{thoughts.OPENS.pattern}).*?(?:{thoughts.CLOSES.pattern})", re.DOTALL)
_FENCE = re.compile(r" {0,3}(`{3,})[ \t]*(\w*)[ \t]*\r?")
_SHELLS = ("", "bash", "sh", "shell", "console", "zsh")
_WORD = re.compile(
    r"[\W_]*(?:(?P<check>check)|claim[\W_]+(?:(?P<no>not[ _-]fixed)|fixed))[\W_]*", re.IGNORECASE
)


@dataclass(frozen=True)
class Action:
    kind: Literal["command", "check", "fixed", "not_fixed"]
    command: str = ""


def read_action(reply: str) -> Action | None:
    """The first command wins: what follows it was written without having seen its output."""
    word: Action | None = None
    fence, language, block = "", "", list[str]()
    for line in _THINKING.sub("", reply).split("\n"):
        mark = _FENCE.fullmatch(line)
        if not fence and mark:
            fence, language, block = mark[1], mark[2].lower(), []
        elif not fence:
            word = _word(line) or word
        elif mark and not mark[2] and len(mark[1]) >= len(fence):
            fence, text = "", "\n".join(block).strip()
            if said := _word(text):
                word = said
            elif text and language in _SHELLS:
                return Action("command", text)
        else:
            block.append(line.removesuffix("\r"))
    return word


def _word(line: str) -> Action | None:
    said = _WORD.fullmatch(line) if len(line) < 80 else None
    return said and Action("check" if said["check"] else "not_fixed" if said["no"] else "fixed")
