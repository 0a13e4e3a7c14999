"""The finding: whether ECHO helped, decided by a test and apart from the gate."""

from collections.abc import Mapping
from enum import StrEnum
from fractions import Fraction
from math import ceil

from pydantic import Field

from echo_core.messages import Message
from echo_orchestrator import statistics
from echo_orchestrator.report.text import counted, listed


class Effect(StrEnum):
    HELPS = "helps"
    UNCLEAR = "no clear effect"
    HURTS = "hurts"


class Finding(Message):
    effect: Effect
    text: str
    """One sentence, with what was gained and what it cost."""
    by_model: dict[str, Effect] = Field(default_factory=dict)

    @classmethod
    def of(cls, effect: Effect, balance: str, who: str = "ECHO") -> "Finding":
        """`balance` is a clause that says what was gained and what it cost."""
        if effect is Effect.UNCLEAR:
            return cls.untested(f"{balance}, which does not settle it either way", who)
        return cls(effect=effect, text=f"{who} {effect}: {balance}.")

    @classmethod
    def untested(cls, why: str, who: str = "ECHO") -> "Finding":
        return cls(effect=Effect.UNCLEAR, text=f"{who} shows {Effect.UNCLEAR}: {why}.")

    @classmethod
    def overall(
        cls, by_model: Mapping[str, Effect], share: float, balance: str, who: str = "ECHO"
    ) -> "Finding":
        """The one clear effect that this share of the planned models has, if there is one."""
        effects, needed = list(by_model.values()), models_needed(share, len(by_model))
        clear = {one: n for one in (Effect.HELPS, Effect.HURTS) if (n := effects.count(one))}
        reached = [one for one, count in clear.items() if count >= needed]
        if clear and len(effects) > 1:
            split = listed([f"{one} {count}" for one, count in clear.items()])
            balance += f" (it {split} of {counted(len(effects), 'model')})"
        whole = cls.of(reached[0] if len(reached) == 1 else Effect.UNCLEAR, balance, who)
        return whole.model_copy(update={"by_model": dict(by_model)})


def models_needed(share: float, planned: int) -> int:
    return max(1, ceil(Fraction(str(share)) * planned))


def tested(p_value: float, lead: float) -> Effect:
    """From a two-sided test, and by how much the treatment leads its control."""
    if p_value > statistics.ALPHA or not lead:
        return Effect.UNCLEAR
    return Effect.HELPS if lead > 0 else Effect.HURTS


def paired(better: int, worse: int) -> Effect:
    return tested(statistics.paired_p(better, worse), better - worse)


def confirmed(seen: Effect, at_worst: Effect) -> Effect:
    """`helps` stands only if it survives the dropped items, counted against ECHO."""
    return Effect.UNCLEAR if seen is Effect.HELPS and at_worst is not Effect.HELPS else seen


def net(mistakes: Effect, successes: Effect, *, all_lost: bool) -> Effect:
    """Where the main measure counts mistakes, doing nothing would win it. So a clear loss of
    successes cancels a gain, as does the loss of all. Without a gain, a clear loss hurts."""
    if mistakes is Effect.HELPS:
        return Effect.UNCLEAR if all_lost or successes is Effect.HURTS else mistakes
    return Effect.HURTS if successes is Effect.HURTS else mistakes
