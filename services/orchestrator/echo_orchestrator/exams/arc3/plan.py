"""The plan of an ARC-AGI-3 exam."""

from typing import Literal

from pydantic import Field

from echo_core.games import MAX_ACTIONS, Explorer, Seed
from echo_core.messages import Message, Sha256
from echo_orchestrator.inputs.programs_plan import ProgramsPlan

MODEL_ARMS = ("llm", "cortex", "cortex-no-planner", "cortex-no-memory")
ARMS = (*Explorer, *MODEL_ARMS)


class Quotas(Message):
    """For one episode of a model. They last from program to program."""

    max_calls: int = Field(default=40, ge=1, le=100_000)
    """The calls to the model."""
    max_tokens: int = Field(default=8_000_000, ge=1)
    """Read and written, over all calls."""
    max_input_tokens: int | None = Field(default=None, ge=1)
    """Of a call. Left out, the window less the output, or a share of what `max_tokens` leaves."""
    max_output_tokens: int | None = Field(default=None, ge=1, le=1_000_000)
    """Of a call, thoughts included. Left out, it follows the window, from 1,024 to 16,384."""
    max_time_s: float = Field(default=12_000, gt=0)
    """The sum of the receipts' durations, so a call that has begun may overrun it."""


class Identity(Message):
    """What a calibration's model must be. It is checked before the first call."""

    spec: str
    """The model that this is about. Another model is not checked."""
    gguf_sha256: Sha256
    """The digest of its weights."""
    build: str | None = None
    """The build of llama.cpp that must serve it."""
    gpu_layers: int | None = Field(default=None, ge=0)
    """How many of its layers must be on a GPU."""
    context_tokens: int | None = Field(default=None, ge=1)
    """The least context that its server must have."""


class Thresholds(Message):
    beats: tuple[tuple[str, str], ...] = ()
    """Pairs of arms. Where both ran, the first must score higher, with no fewer levels."""
    first_level_actions: int | None = Field(default=None, ge=1)
    """Each episode of `cortex` must complete a level in fewer actions."""


class GamesPlan(ProgramsPlan):
    exam: Literal["arc3"]
    bank: Literal["bundled", "public", "own"] = "bundled"
    """The three bundled games, the 25 public ones, or others from `--games`."""
    games: tuple[str, ...] = ()
    """Ids, whole or up to the dash. Empty means all."""
    public_sha256: Sha256 | None = None
    """Of the digests of the public games that the plan was written for."""
    seeds: tuple[Seed, ...] = Field(default=(0, 1, 2), min_length=1)
    """Every arm plays each game once with each seed."""
    max_actions: int = Field(default=2000, ge=1, le=MAX_ACTIONS)
    """The budget of actions for one game."""
    max_levels: int | None = Field(default=None, ge=1)
    """A model's episode ends once it has completed this many."""
    quotas: Quotas = Quotas()
    """What a model may use in one episode."""
    identity: Identity | None = None
    """What the model must be. It is checked before the first call."""
    thresholds: Thresholds = Thresholds()
    """What the gate asks for."""

    @property
    def explorers(self) -> tuple[Explorer, ...]:
        return tuple(arm for arm in Explorer if not self.arms or arm in self.arms)

    @property
    def model_arms(self) -> tuple[str, ...]:
        chosen = tuple(arm for arm in MODEL_ARMS if not self.arms or arm in self.arms)
        return chosen if self.models else ()
