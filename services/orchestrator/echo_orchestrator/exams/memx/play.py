"""Train, freeze the hashes, then examine."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from pydantic import Field, TypeAdapter

from echo_core.memx import (
    Answer,
    Arm,
    Assignment,
    Batch,
    Episodes,
    Film,
    MemxClient,
    Trained,
    Training,
    World,
)
from echo_core.messages import Failed, Message, Outcome
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.memx.plan import Item, MemxPlan, Worlds
from echo_orchestrator.ledger.ledger import NotReached

SOURCES = {
    **dict.fromkeys((Arm.LEARNED, Arm.SHUFFLED, Arm.NO_BOUND, Arm.NO_MOTION), Arm.LEARNED),
    **{arm: arm for arm in (Arm.ORTHOGONAL, Arm.CEILING, Arm.IMPROVED)},
}
"""For each arm that has a stored memory, the training that it comes from."""
FILMED = (Arm.EMPTY, Arm.LEARNED, Arm.IMPROVED)

TRAINED: TypeAdapter[Trained | Failed] = TypeAdapter(Trained | Failed)
PLAYED: TypeAdapter[Episodes | Failed] = TypeAdapter(Episodes | Failed)

T = TypeVar("T", bound=Outcome)
Memories = Mapping[str, Trained]


class Counts(Message):
    endings: str
    waste: int | None
    queries: int
    answers: dict[Answer, int]
    film: Film | None = None


class Record(Message):
    item: Item
    arms: dict[Arm, Counts]
    memories: dict[str, Trained] = Field(default_factory=dict)
    """The macro-seed's memories, in its first record only."""


def memory_name(arm: Arm, macro_seed: int) -> str:
    return f"{SOURCES[arm]}-{macro_seed}"


async def train_all(plan: MemxPlan, context: Context) -> Memories:
    """Every memory is on record, with its hash, before the first episode of the exam."""
    sources = dict.fromkeys(SOURCES[arm] for arm in plan.chosen_arms if arm in SOURCES)
    wanted = [(arm, m) for m in range(1, plan.stage.macro_seeds + 1) for arm in sources]
    done = await asyncio.gather(
        *(_train(plan, *one, context) for one in wanted), return_exceptions=True
    )
    memories = {}
    for (arm, macro_seed), trained in zip(wanted, done, strict=True):
        if isinstance(trained, BaseException):
            raise trained
        memories[memory_name(arm, macro_seed)] = trained
    return memories


def training_for(plan: MemxPlan, arm: Arm, macro_seed: int) -> Training:
    special = {Arm.ORTHOGONAL: plan.orthogonal, Arm.CEILING: plan.stage.ceiling}
    worlds = _interleaved(special.get(arm, plan.training), macro_seed)
    return Training(rules=plan.rules, improved=arm == Arm.IMPROVED, worlds=worlds)


async def _train(plan: MemxPlan, arm: Arm, macro_seed: int, context: Context) -> Trained:
    training = training_for(plan, arm, macro_seed)
    key = f"train/{memory_name(arm, macro_seed)}"
    return await _once(
        context, key, training, lambda: context.services[MemxClient].train(training), TRAINED
    )


async def _once(
    context: Context,
    key: str,
    request: Message,
    work: Callable[[], Awaitable[T | Failed]],
    outcomes: TypeAdapter[T | Failed],
) -> T:
    """No result is left out: a failure leaves its item unplayed, for a resume."""
    done = await context.once(
        key, request, work, outcomes, account="memx", deterministic=True, incidental={"libraries"}
    )
    if isinstance(done.outcome, Failed):
        raise NotReached(key)
    return done.outcome


def _interleaved(worlds: Worlds, macro_seed: int) -> tuple[World, ...]:
    return tuple(
        World(family=family, seed=worlds.seeds(macro_seed, k)[i])
        for i in range(worlds.count)
        for k, family in enumerate(worlds.families)
    )


async def play(plan: MemxPlan, item: Item, memories: Memories, context: Context) -> Record:
    arms = {arm: await _batch(plan, item, arm, memories, context) for arm in plan.chosen_arms}
    first = item.condition == "A1" and item.family == plan.stage.worlds.families[0]
    own = {name: m for name, m in memories.items() if name.endswith(f"-{item.macro_seed}")}
    return Record(item=item, arms=arms, memories=own if first else {})


async def _batch(
    plan: MemxPlan, item: Item, arm: Arm, memories: Memories, context: Context
) -> Counts:
    reused = plan.baselines_once and arm in (Arm.EMPTY, Arm.RANDOM)
    macro_seed = 1 if reused else item.macro_seed
    memory = memories[memory_name(arm, macro_seed)].memory if arm in SOURCES else None
    filmed = arm in FILMED and item.family in plan.stage.films and item.condition == "A1"
    batch = Batch(
        rules=plan.rules,
        arm=arm,
        family=item.family,
        condition=item.condition,
        macro_seed=macro_seed,
        seeds=item.seeds,
        memory_sha256=memory.sha256 if memory else None,
        film=filmed and macro_seed == 1,
    )
    assignment = Assignment(batch=batch, memory_lines=memory.lines if memory else "")
    key = f"{item.family}/{item.condition}/{arm}/{macro_seed}"
    played = await _once(
        context, key, batch, lambda: context.services[MemxClient].play(assignment), PLAYED
    )
    return Counts(
        endings=played.endings,
        waste=played.waste,
        queries=played.queries,
        answers=played.answers,
        film=played.film if item.macro_seed == 1 else None,
    )
