"""A task, and all that one model did with it."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from echo_core.grader import GridScore
from echo_core.grids import Grid
from echo_core.messages import Message, Usd
from echo_core.sandbox import MAX_INPUTS
from echo_orchestrator.exams.arc2.plan import Arm
from echo_orchestrator.fields import omitted_at

Event = Literal["grid", "program", "verified", "refuted", "refused", "unreadable", "cut_off"]


class Pair(Message):
    input: Grid
    output: Grid


class Task(Message):
    """Its test outputs reach the grader only."""

    id: str
    train: tuple[Pair, ...] = Field(min_length=1, max_length=MAX_INPUTS)
    test: tuple[Pair, ...] = Field(min_length=1, max_length=MAX_INPUTS)


class Step(Message):
    """One call to the model."""

    reply: str
    event: Event
    """`program`: read, and not checked. `verified` and `refuted`: by ECHO, on the examples.
    `refused`: by the static check, when ECHO wanted to run it."""
    code: str | None = None
    feedback: str = ""
    """What the model was told in return, or would have been after its last call."""


class Attempt(Message):
    """One run of one arm."""

    steps: tuple[Step, ...]
    outputs: tuple[Grid | None, ...]
    """What it submits, for each test input."""
    faults: tuple[str | None, ...]
    """For each test input, why it submits nothing."""
    error: str | None = None
    """A failed call or service, or only replies that were cut off."""
    refused: bool = omitted_at(False)
    """The static check refused the program that it submits."""
    cost_usd: Usd = Decimal(0)

    def count(self, *events: Event) -> int:
        return sum(step.event in events for step in self.steps)

    @property
    def verified(self) -> bool:
        return bool(self.count("verified"))


class Played(Message):
    attempts: tuple[Attempt, ...]
    score: GridScore | None = None
    """None until the grader has seen it."""

    @property
    def runs(self) -> list[tuple[Attempt, tuple[bool, ...]]]:
        """Each attempt, and on which test inputs it is right."""
        assert self.score
        return list(zip(self.attempts, self.score.right, strict=True))

    @property
    def solved(self) -> tuple[bool, ...]:
        assert self.score
        return self.score.solved

    @property
    def outcome(self) -> Literal["solved", "partly solved", "wrong", "nothing submitted", "error"]:
        if any(attempt.error for attempt in self.attempts):
            return "error"
        if any(self.solved):
            return "solved" if all(self.solved) else "partly solved"
        submitted = any(any(attempt.outputs) for attempt in self.attempts)
        return "wrong" if submitted else "nothing submitted"


class Record(Message):
    """One line of `records.jsonl`."""

    model: str
    task: Task
    arms: dict[Arm, Played]
    layers: tuple[tuple[str, ...], ...]
    """Each set of the sandbox's layers under which one of its programs ran."""
