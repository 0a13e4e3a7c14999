"""The plan of an ARC-AGI-2 exam."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from echo_core.messages import Message
from echo_orchestrator.inputs.programs_plan import ProgramsPlan

BankName = Literal["arc-agi-2", "practice", "own"]


class Arm(StrEnum):
    M = "M"
    P = "P"
    PXK = "Pxk"
    ECHO = "Pxk+ECHO"


class Thresholds(Message):
    min_model_share: float = Field(default=0.75, gt=0, le=1)
    """In this share of the models, Pxk+ECHO must score above Pxk."""
    max_error_share: float = Field(default=0.05, ge=0, lt=1)
    """A model fails if more of its planned tasks than this could not be compared."""


class ArcPlan(ProgramsPlan):
    exam: Literal["arc2"]
    bank: BankName = "arc-agi-2"
    """The public tasks, the three bundled ones, or those of `--questions`."""
    dev_size: int | None = Field(default=20, ge=1)
    """How many of the training tasks the dev split draws."""
    exam_size: int | None = Field(default=None, ge=1)
    """How many of the evaluation tasks the exam split draws. Left out, it takes all."""
    k: int = Field(default=4, ge=1, le=16)
    """The calls that one run of Pxk or Pxk+ECHO may make."""
    attempts: Literal[1, 2] = 2
    """Independent runs of each arm: pass@1 or pass@2."""
    second_temperature: float = Field(default=0.7, ge=0, le=2)
    """The least for the second run, which at temperature 0 would only repeat the first."""
    max_tokens: int = Field(default=8192, ge=1, le=1_000_000)
    """The output limit of one reply."""
    thresholds: Thresholds = Thresholds()
    """What the gate asks for."""

    @property
    def chosen_arms(self) -> tuple[Arm, ...]:
        return tuple(arm for arm in Arm if not self.arms or arm in self.arms)

    @property
    def compares(self) -> bool:
        """Whether both arms that the gate rests on are played."""
        return {Arm.PXK, Arm.ECHO} <= set(self.chosen_arms)
