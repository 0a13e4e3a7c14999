"""What a model is shown: the protected blocks, and as many earlier turns as fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from echo_core.games import Observation
from echo_core.relay import Turn
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.inputs.templates import fill

PROMPTS = Path(__file__).with_name("prompts.toml")
COLOURS = "qrstuvwxyzabcdef"
"""Letters, because a digit costs a whole token and would read as a run's length."""

_LETTERS = str.maketrans("0123456789abcdef", COLOURS)
_RUN = re.compile(r"(.)\1{2,}")


@dataclass(frozen=True)
class Past:
    sent: str
    feedback: str


def situation(plan: GamesPlan, observation: Observation, actions: int) -> str:
    """The whole frame, without loss."""
    lettered = [row.translate(_LETTERS) for row in observation.frame]
    ids = {row: _row_id(number) for number, row in enumerate(dict.fromkeys(lettered))}
    used = set("".join(ids))
    return fill(
        plan.prompts["frame"],
        colours=" ".join(f"{c}={number}" for number, c in enumerate(COLOURS) if c in used),
        rows="\n".join(f"{id_} {_RUN.sub(_shortened, row)}" for row, id_ in ids.items()),
        order=" ".join(ids[row] for row in lettered),
        state=observation.state,
        levels=observation.levels,
        left=plan.max_actions - actions,
        available=", ".join(map(str, observation.available)),
    )


def messages(
    plan: GamesPlan, rules: str, past: Sequence[Past], present: Sequence[str], evicted: int
) -> tuple[Turn, Turn]:
    """The last feedback stays even when the turn that it answers is evicted."""
    blocks = []
    for number, turn in enumerate(past, 1):
        if number > evicted:
            blocks.append(fill(plan.prompts["earlier"], number=number, sent=turn.sent))
        if number > evicted or number == len(past):
            blocks.append(fill(plan.prompts["feedback"], number=number, feedback=turn.feedback))
    content = "\n\n".join(filter(None, [*blocks, *present]))
    return Turn(role="system", content=rules), Turn(role="user", content=content)


def clipped(text: str, max_bytes: int) -> str:
    """Its two ends: a loop's last line matters as much as its first."""
    data, half = text.encode(), max_bytes // 2
    if len(data) <= max_bytes:
        return text
    head, tail = (end.decode(errors="ignore") for end in (data[:half], data[len(data) - half :]))
    return f"{head}[{len(data) - 2 * half} bytes cut]{tail}"


def _row_id(number: int) -> str:
    """A to Z, then AA to BL."""
    lap, letter = divmod(number, 26)
    return ("", "A", "B")[lap] + chr(ord("A") + letter)


def _shortened(run: re.Match[str]) -> str:
    return f"{run[1]}{len(run[0])}"
