"""The messages and client of the MEMORIA-X service."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from echo_core.client import ServiceClient
from echo_core.messages import MAX_BATCH, Count, Message, Outcome, Sha256

Condition = Literal["A1", "A2"]
"""A1: one secret labelling everywhere. A2: a fresh one for each family and seed."""
Answer = Literal["PASS", "NOOP", "HURT", "GOAL", "PICK", "OPEN"]
PerMille = Annotated[int, Field(ge=0, le=1000)]
FamilyName = Annotated[str, Field(max_length=64)]


class Arm(StrEnum):
    LEARNED = "learned"
    EMPTY = "empty"
    RANDOM = "random"
    MARGINAL = "marginal"
    SHUFFLED = "shuffled"
    ORTHOGONAL = "orthogonal"
    CEILING = "ceiling"
    NO_BOUND = "no-bound"
    NO_MOTION = "no-motion"
    IMPROVED = "improved"
    POLICY_ONLY = "policy-only"


class Rules(Message):
    """The rules of the agent in which the protocol's two amendments differ."""

    opening_turn: bool = True
    """One left turn first, to reveal what moves."""
    movers_have_size: bool = False
    """Whether the look of a moving thing includes its size."""
    marginal_rates: dict[Answer, PerMille] = Field(default_factory=dict)
    """How often the arm `marginal` gives each answer, in thousandths."""
    marginal_by_world: bool = True
    """Whether marginal's coin also depends on the macro-seed and the world."""


class World(Message):
    family: FamilyName
    seed: Count


class Training(Message):
    """Episodes under A1, in order, each played on the memory that the earlier ones left."""

    rules: Rules = Rules()
    improved: bool = False
    worlds: tuple[World, ...] = Field(min_length=1, max_length=MAX_BATCH)


class Memory(Message):
    lines: str = Field(max_length=8 * 2**20)
    """Hash-chained JSON Lines: what each training episode added."""
    sha256: Sha256


class Trained(Outcome):
    outcome: Literal["trained"] = "trained"
    memory: Memory
    libraries: dict[str, str]


class Batch(Message):
    """One arm on some worlds of one family. Memories stay frozen."""

    rules: Rules = Rules()
    arm: Arm
    family: FamilyName
    condition: Condition
    macro_seed: Count
    seeds: tuple[Count, ...] = Field(min_length=1, max_length=MAX_BATCH)
    memory_sha256: Sha256 | None = None
    film: bool = False
    """Also return the first episode's frames."""


class Assignment(Message):
    batch: Batch
    memory_lines: str = Field(default="", max_length=8 * 2**20)


class Frame(Message):
    position: int
    heading: int
    changes: dict[int, str]
    """The cells that differ from the frame before, by their place in reading order."""


class Film(Message):
    width: int
    height: int
    frames: tuple[Frame, ...]
    ending: str
    steps: int


class Episodes(Outcome):
    outcome: Literal["played"] = "played"
    endings: str
    """A letter an episode: Success, Harm or Timeout."""
    waste: int | None
    """Attempts that did nothing. Undefined for the random arm."""
    actions: tuple[str, ...]
    """For each episode, a digit a step."""
    trace_sha256: Sha256
    """Of everything that the agent saw."""
    queries: int
    """Distinct questions put to the memory, counted in each episode."""
    answers: dict[Answer, int]
    film: Film | None = None


class Families(Message):
    families: tuple[FamilyName, ...] = Field(max_length=MAX_BATCH)


class MemxClient(ServiceClient):
    name = "memx"

    async def check(self, families: Families) -> None:
        await self.post("/v1/check", families, Families)

    async def train(self, training: Training) -> Trained:
        return await self.post("/v1/train", training, Trained)

    async def play(self, assignment: Assignment) -> Episodes:
        return await self.post("/v1/play", assignment, Episodes)
