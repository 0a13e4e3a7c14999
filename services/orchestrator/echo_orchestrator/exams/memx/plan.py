"""The plan of a MEMORIA-X exam, and its items."""

from typing import Literal, Self

from pydantic import Field, model_validator

from echo_core.memx import Arm, Condition, FamilyName, Rules
from echo_core.messages import Count, Message
from echo_orchestrator.plan import Plan

CONDITIONS: tuple[Condition, ...] = ("A1", "A2")
DEVELOPED_ON = {
    *("LavaGapS7", "DoorKey-6x6", "Island", "LavaCrossingS9N1", "KeyCorridorS3R1"),
    *("Dynamic-Obstacles-6x6", "Dynamic-Obstacles-10x10", "Dynamic-Obstacles-16x16"),
    *("DistShift2", "UnlockPickup", "Shift"),
    *("LavaCrossingS11N5", "Pools", "BlockedUnlockPickup", "FourRooms", "Carpet", "Moat"),
}
"""The families that the improved arm played while it was written."""
Yardstick = Arm | Literal["worlds"]
"""An arm's count, or the number of worlds played."""


class Worlds(Message):
    """For macro-seed m, the seeds `first + step * m + i`, with i below `count`."""

    families: tuple[FamilyName, ...] = Field(min_length=1)
    """The families of worlds, by name."""
    first: Count
    """The first world's seed."""
    step: Count = 0
    """Added to the seeds for each later macro-seed."""
    family_step: Count = 0
    """Added for each later family, in training."""
    count: int = Field(ge=1, le=250)
    """How many worlds of each family a macro-seed has."""

    def seeds(self, macro_seed: int, family: int = 0) -> range:
        start = self.first + self.step * macro_seed + self.family_step * family
        return range(start, start + self.count)


class Stage(Message):
    """One split."""

    macro_seeds: int = Field(ge=1, le=100)
    """How often training and test are repeated. Each repeat is one case for the statistics."""
    worlds: Worlds
    """What every arm is examined on."""
    ceiling: Worlds
    """What the ceiling arm trains on."""
    films: tuple[FamilyName, ...] = ()
    """The families of which the report shows a film."""


class Claim(Message):
    """One part of a prediction, on counts summed for each macro-seed. Better is less, but for
    successes."""

    measure: Literal["successes", "harm", "waste"]
    """What is counted."""
    condition: Condition
    """Under A1 the ids of things are the same in every world, and under A2 they are not."""
    families: tuple[FamilyName, ...] = ()
    """Empty means all. A name that ends in * stands for all that begin so."""
    ratio: dict[Yardstick, float] = Field(default_factory=dict)
    """The subject's mean is at most this multiple of that count, or for successes at least."""
    beats: tuple[Arm, ...] = ()
    """Arms that the subject must beat in an exact one-sided Wilcoxon test."""


class Prediction(Message):
    id: str
    """Its name in the gate, such as `P1`."""
    text: str
    """The prediction in words, for the report."""
    subject: Arm = Arm.LEARNED
    """The arm that it is about."""
    claims: tuple[Claim, ...] = Field(min_length=1)
    """It holds if all of these do."""


class MemxPlan(Plan):
    exam: Literal["memx"]
    rules: Rules
    """The agent's rules in which the protocol's two amendments differ."""
    compared: tuple[Arm, ...] = Field(min_length=1)
    """The arms that run unless `arms` names others."""
    baselines_once: bool = False
    """Empty and random play once, and stand for every macro-seed."""
    training: Worlds
    """What the memories `learned` and `improved` are trained on."""
    orthogonal: Worlds
    """What the unrelated memory is trained on."""
    dev: Stage
    """The dev split."""
    test: Stage
    """The exam split."""
    alpha: float = Field(default=0.01, gt=0, lt=1)
    """The level of the tests, under Holm's correction within each prediction."""
    predictions: tuple[Prediction, ...] = Field(min_length=1)
    """The gate."""
    original: dict[str, str] = Field(default_factory=dict)
    """The first implementation's figures, by `split arm condition family`, to show beside ours."""

    @model_validator(mode="after")
    def _reused_baselines_need_the_same_worlds(self) -> Self:
        if self.baselines_once and (self.dev.worlds.step or self.test.worlds.step):
            raise ValueError("baselines_once needs worlds whose step is 0")
        return self

    @property
    def not_held_out(self) -> str | None:
        met = [family for family in self.stage.worlds.families if family in DEVELOPED_ON]
        subjects = {prediction.subject for prediction in self.predictions}
        if met and subjects & {Arm.IMPROVED, Arm.POLICY_ONLY}:
            return f"the improved arm was developed on {', '.join(met)}"
        return None

    @property
    def stage(self) -> Stage:
        return self.dev if self.split == "dev" else self.test

    @property
    def chosen_arms(self) -> tuple[Arm, ...]:
        return tuple(arm for arm in Arm if arm in (self.arms or self.compared))


class Item(Message):
    """The worlds of one family, for one macro-seed and condition. Every arm plays them."""

    macro_seed: int
    family: str
    condition: Condition
    seeds: tuple[int, ...]
