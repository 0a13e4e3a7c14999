"""The grader's messages and client."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from echo_core.client import ServiceClient, batches
from echo_core.grids import Grid
from echo_core.messages import MAX_BATCH, MAX_TEXT_CHARS, Count, Message
from echo_core.rule_names import todays

GraderVersion = Annotated[
    Literal["match-2", "includes-2"], BeforeValidator(lambda name: todays(name, LATEST_GRADER))
]
LATEST_GRADER: dict[str, GraderVersion] = {"match": "match-2", "includes": "includes-2"}

UNANSWERABLE = "(unanswerable)"
"""Stands in the place of such a question's gold."""

Kind = Literal["short", "choice", "number"]
Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS)]


class Grade(StrEnum):
    CORRECT = "correct"
    INCORRECT = "incorrect"
    NOT_ATTEMPTED = "not_attempted"


class Attempt(Message):
    """A model's whole reply to a question, with no gold answer."""

    question: Text
    answer: Text
    kind: Kind = "short"
    options: tuple[Text, ...] = Field(default=(), max_length=26)


class Case(Attempt):
    gold: tuple[Text, ...] = Field(min_length=1, max_length=1000)
    """Any one of these is right. For a choice: the option's letter, or else its text."""
    unanswerable: bool = Field(default=False, exclude_if=lambda value: not value)
    """Any answer is incorrect, whatever the gold says."""


class Reading(Message):
    """The final answer in a reply: for a choice, the option's text. None if it gives none."""

    answer: str | None
    sentence: str = ""
    """The one that a short answer was cut from, if that says more."""
    statement: str = Field(default="", exclude_if=lambda text: not text)
    """All that the reply says in the end, without thoughts and markup, if that says more."""


class Graded(Message):
    grade: Grade
    reason: str


class Attempts(Message):
    grader: GraderVersion = "match-2"
    attempts: tuple[Attempt, ...] = Field(max_length=MAX_BATCH)


class Readings(Message):
    readings: tuple[Reading, ...]


class Cases(Message):
    grader: GraderVersion = "match-2"
    cases: tuple[Case, ...] = Field(max_length=MAX_BATCH)


class Grades(Message):
    grades: tuple[Graded, ...]


class GridCase(Message):
    """One ARC task: its test outputs, and what each attempt submitted for each of them."""

    gold: tuple[Grid, ...] = Field(min_length=1, max_length=100)
    attempts: tuple[tuple[Grid | None, ...], ...] = Field(max_length=2)


class GridScore(Message):
    right: tuple[tuple[bool, ...], ...]
    """For each attempt, for each test output."""
    solved: tuple[bool, ...]
    """For each test output: some attempt matches it exactly."""


class GridCases(Message):
    cases: tuple[GridCase, ...] = Field(max_length=MAX_BATCH)


class GridScores(Message):
    scores: tuple[GridScore, ...]


class LevelCase(Message):
    """One play of an ARC-AGI-3 game."""

    baseline_actions: tuple[Count, ...] = Field(min_length=1, max_length=MAX_BATCH)
    actions: tuple[Count, ...] = Field(max_length=MAX_BATCH)
    """For each level that was completed."""


class LevelCases(Message):
    cases: tuple[LevelCase, ...] = Field(max_length=MAX_BATCH)


class LevelScores(Message):
    scores: tuple[float, ...]
    """From 0 to 100."""


class GraderClient(ServiceClient):
    name = "grader"

    async def read(self, grader: GraderVersion, attempts: Sequence[Attempt]) -> list[Reading]:
        readings: list[Reading] = []
        for batch in batches(attempts):
            request = Attempts(grader=grader, attempts=batch)
            readings += (await self.post("/v1/read", request, Readings)).readings
        return readings

    async def grade(self, grader: GraderVersion, cases: Sequence[Case]) -> list[Graded]:
        grades: list[Graded] = []
        for batch in batches(cases):
            request = Cases(grader=grader, cases=batch)
            grades += (await self.post("/v1/grade", request, Grades)).grades
        return grades

    async def score_grids(self, cases: Sequence[GridCase]) -> list[GridScore]:
        scores: list[GridScore] = []
        for batch in batches(cases):
            scores += (await self.post("/v1/grids", GridCases(cases=batch), GridScores)).scores
        return scores

    async def score_levels(self, cases: Sequence[LevelCase]) -> list[float]:
        scores: list[float] = []
        for batch in batches(cases):
            scores += (await self.post("/v1/levels", LevelCases(cases=batch), LevelScores)).scores
        return scores
