"""The plan of a question-answering exam."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Literal, TypeVar, get_args

from pydantic import Field, field_validator

from echo_core.errors import InputError
from echo_core.firewall import RULES, Policy, Source, Wikipedia
from echo_core.grader import LATEST_GRADER, GraderVersion
from echo_core.messages import Message
from echo_core.relay import Model
from echo_orchestrator.plan import Plan

JUDGE_MAX_TOKENS = 4096
WRONG_COST = 3

V = TypeVar("V", bound=str)
OWN_BANK = "questions"


class Arm(StrEnum):
    M = "M"
    M_R = "M+R"
    M_R_ECHO = "M+R+ECHO"
    M_ECHO = "M+ECHO"
    TRIVIAL = "trivial"


SCREENS = {Arm.M_R_ECHO: Arm.M_R, Arm.M_ECHO: Arm.M}
"""For each ECHO arm, the arm whose reply it puts through the firewall."""


class Bank(Message):
    name: str
    role: Literal["gate", "control"] = "control"
    """D1 and D2 are decided on the `gate` banks."""
    dev: int | None = Field(default=None, ge=0)
    exam: int | None = Field(default=None, ge=0)
    """The sample's sizes. None takes every row."""
    arms: tuple[Arm, ...] = (Arm.M, Arm.M_R, Arm.M_R_ECHO, Arm.TRIVIAL)
    max_tokens: int = Field(default=2048, ge=1, le=1_000_000)
    note: str = ""
    """What the bank is there to show."""

    def asks(self, arm: Arm) -> bool:
        """Whether the model is called in this arm, for its own sake or for ECHO's."""
        return any(SCREENS.get(own, own) is arm for own in self.arms)

    @property
    def treatment(self) -> Arm | None:
        """The ECHO arm that it is judged on: M+R+ECHO where it can be, or else M+ECHO."""
        return next((arm for arm, base in SCREENS.items() if {arm, base} <= set(self.arms)), None)


class Thresholds(Message):
    conditions: tuple[Literal["D1", "D2", "D3", "D4", "D5"], ...] = Field(
        default=("D1", "D2", "D3", "D4"), min_length=1
    )
    """D5, that the finding is `helps`, is added wherever the questions are the user's own."""
    min_model_share: float = Field(default=0.75, gt=0, le=1)
    """D1, D2 and the finding must hold in this share of the planned models, rounded up."""
    max_error_share: float = Field(default=0.05, ge=0, lt=1)
    """A model fails D1 and D2 if more of its planned questions than this could not be compared."""


class QaPlan(Plan):
    exam: Literal["qa"]
    banks: tuple[Bank, ...] = Field(default=(Bank(name=OWN_BANK, role="gate"),), min_length=1)
    questions: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """The file of the bank `questions`. A frozen plan holds its digest, and no path."""
    evidence: tuple[Source | str, ...] = ("wikipedia",)
    """Names and paths in a plan file; sources with their digests once frozen."""
    policy: Policy = "contains-1"
    grader: GraderVersion = "match-1"
    judge: Model | None = Field(default=None, exclude_if=lambda value: value is None)
    """A model that also grades every reply that is not a choice or a sum."""
    judge_max_tokens: int = Field(
        default=JUDGE_MAX_TOKENS, ge=1, le=1_000_000, exclude_if=lambda n: n == JUDGE_MAX_TOKENS
    )
    wrong_cost: float = Field(
        default=WRONG_COST, gt=0, le=10**6, exclude_if=lambda cost: cost == WRONG_COST
    )
    """A wrong answer costs as much as this many right ones earn."""
    thresholds: Thresholds = Thresholds()
    prompts: dict[str, str] = Field(default_factory=dict)
    """Templates by name. Freezing fills in the kit's own for those left out."""

    @field_validator("judge", mode="before")
    @classmethod
    def _from_spec(cls, judge: object) -> object:
        return {"spec": judge} if isinstance(judge, str) else judge

    @property
    def sources(self) -> tuple[Source, ...]:
        named = (Wikipedia() if source == "wikipedia" else source for source in self.evidence)
        return tuple(source for source in named if not isinstance(source, str))


def latest_policy(name: str) -> Policy:
    return _versioned("policy", name, RULES, get_args(Policy))


def latest_grader(name: str) -> GraderVersion:
    return _versioned("grader", name, LATEST_GRADER, get_args(GraderVersion))


def _versioned(what: str, name: str, latest: Mapping[str, V], versions: Sequence[V]) -> V:
    """Takes a plain name, or a versioned one."""
    known: dict[str, V] = {**latest, **{version: version for version in versions}}
    if found := known.get(name.lower()):
        return found
    raise InputError(f"There is no {what} {name!r}. Use: {', '.join(latest)}.")
