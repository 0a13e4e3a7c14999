"""The plan of a SWE-bench exam."""

from decimal import Decimal
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import Field

from echo_core.messages import MAX_TEXT_CHARS, Message, Usd, format_usd
from echo_orchestrator.fields import omitted_at
from echo_orchestrator.plan import Plan

BankName = Literal["verified", "sdist", "practice"]


class Arm(StrEnum):
    AGENT = "agent"
    ECHO = "agent+ECHO"


class AgentLimits(Message):
    """The limits of one episode. Both arms have the same."""

    max_steps: int = Field(default=250, ge=1, le=500)
    """The model's replies. This limit, like those on time and cost, leaves one more for a claim."""
    max_tokens: int = Field(default=16_384, ge=1, le=1_000_000)
    """The output limit of one reply."""
    max_output_chars: int = Field(default=10_000, ge=100, le=MAX_TEXT_CHARS)
    """A command's output is shortened to this."""
    max_issue_chars: int = Field(default=30_000, ge=100, le=MAX_TEXT_CHARS)
    """The issue's statement is shortened to this."""
    max_history_chars: int = Field(default=200_000, ge=100)
    """Past this, the older half leaves the prompt. A character counts by its bytes in UTF-8."""
    command_timeout_s: float = Field(default=120, gt=0, le=1800)
    """The time for one command."""
    max_time_s: float = Field(default=3600, gt=0)
    """The time for the episode, ECHO's checks included."""
    max_cost_usd: Usd = Field(default=Decimal("0.5"), gt=0)
    """The episode ends once it has cost this much. Only `--budget-usd` is a hard cap."""
    max_cost_usd_for: dict[str, Annotated[Usd, Field(gt=0)]] = omitted_at({})
    """In place of `max_cost_usd`, by spec: the same money buys a dear model fewer steps."""


class Thresholds(Message):
    max_resolved_loss: float = Field(default=0.05, ge=0, le=1)
    """The share of the issues by which ECHO may resolve fewer."""
    max_error_share: float = Field(default=0.1, ge=0, lt=1)
    """A model fails if more of its planned issues than this could not be compared."""


class SwePlan(Plan):
    exam: Literal["swebench"]
    bank: BankName = "verified"
    """SWE-bench Verified, six of its instances built from sdists, or two bundled repositories."""
    dev_size: int = Field(default=5, ge=0)
    """How many instances of `verified` the dev split draws."""
    exam_size: int = Field(default=20, ge=0)
    """How many the exam split draws. The other banks are taken whole."""
    agent: AgentLimits = AgentLimits()
    """The limits of one episode. Both arms have the same."""
    harness_timeout_s: int = Field(default=1800, ge=1, le=7200)
    """The time that the tests of one patch may take."""
    network_for: tuple[str, ...] = omitted_at(())
    """The instances whose patches are graded with a network: ids, with `*` for any text."""
    thresholds: Thresholds = Thresholds()
    """What the gate asks for."""
    prompts: dict[str, str] = Field(default_factory=dict)
    """Templates by name, in place of those in the exam's `prompts.toml`."""

    @property
    def chosen_arms(self) -> tuple[Arm, ...]:
        return tuple(arm for arm in Arm if not self.arms or arm in self.arms)

    @property
    def compares(self) -> bool:
        """Whether both arms are played."""
        return len(self.chosen_arms) == len(Arm)

    def for_model(self, spec: str) -> Self:
        limit_usd = self.agent.max_cost_usd_for.get(spec, self.agent.max_cost_usd)
        agent = self.agent.model_copy(update={"max_cost_usd": limit_usd})
        return self.model_copy(update={"agent": agent})

    @property
    def cost_limits(self) -> str:
        """In words, in the order of the models."""
        limits = [format_usd(self.for_model(m.spec).agent.max_cost_usd) for m in self.models]
        if len(set(limits)) > 1:
            return f"{' / '.join(limits)} USD (by model)"
        return f"{limits[0] if limits else format_usd(self.agent.max_cost_usd)} USD"

    def has_network(self, instance_id: str) -> bool:
        return any(fnmatchcase(instance_id, pattern) for pattern in self.network_for)
