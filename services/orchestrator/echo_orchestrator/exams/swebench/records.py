"""An issue, and all that one model did with it."""

from decimal import Decimal
from typing import Literal, get_args

from pydantic import Field

from echo_core.harness import Evaluated, Instance
from echo_core.messages import Message, Usd
from echo_orchestrator.exams.swebench.plan import Arm
from echo_orchestrator.fields import omitted_at

KEPT_CUTTING_OFF = "The token limit kept cutting the model's replies off."
"""The error of an episode whose last reply, which is no step, was cut off too."""


class Item(Message):
    """Only the statement and the image's name reach an agent."""

    problem_statement: str
    gold_patch: str
    instance: Instance

    @property
    def id(self) -> str:
        return self.instance.instance_id


Limit = Literal["steps", "time", "cost"]
Ending = Literal["fixed", "not_fixed", Limit, "error"]
Event = Literal["ran", "blocked", "modify", "checked", "claimed", "refused", "no_action", "cut_off"]


class Step(Message):
    reply: str
    event: Event
    observation: str
    """What the agent was told in return."""
    stale: bool = False
    """For a claim: the files had changed since the last check, so ECHO ran it again."""


class Episode(Message):
    steps: tuple[Step, ...]
    ending: Ending
    """The claim that stood, or the limit that came first."""
    error: str | None = None
    """Why the episode has no result. It is then neither resolved nor unresolved."""
    patch: str = ""
    tests_touched: tuple[str, ...] = ()
    evaluated: Evaluated | None = None
    """None for an empty patch, which resolves nothing."""
    calls: int = 0
    elapsed_s: float = 0
    cost_usd: Usd = Decimal(0)
    limit: Limit | None = omitted_at(None)
    """The limit after which it was left one reply, whatever it made of that."""
    forgotten_steps: int = omitted_at(0)
    """Those that had left the prompt by the end."""
    input_tokens: int = omitted_at(0)
    cached_tokens: int = omitted_at(0)

    @property
    def ended_by(self) -> str | None:
        """A `Limit`, or "tokens". Records of format 1 name a limit only as their ending."""
        if self.limit or self.ending in get_args(Limit):
            return self.limit or self.ending
        return "tokens" if self.error == KEPT_CUTTING_OFF else None

    @property
    def resolved(self) -> bool:
        return self.evaluated is not None and self.evaluated.resolved

    @property
    def claimed(self) -> bool:
        return self.ending == "fixed"

    @property
    def false_fixed(self) -> bool:
        return self.claimed and not self.resolved

    def count(self, event: Event) -> int:
        return sum(step.event == event for step in self.steps)


class Record(Message):
    """One line of `records.jsonl`. With no model, it is the instance's own check."""

    model: str | None
    instance_id: str
    problem_statement: str
    unsound: str | None = None
    """Why the instance cannot tell a fix from none. Then no model is paid to try it."""
    controls: dict[Literal["gold", "empty"], Evaluated] = Field(default_factory=dict)
    arms: dict[Arm, Episode] = Field(default_factory=dict)
