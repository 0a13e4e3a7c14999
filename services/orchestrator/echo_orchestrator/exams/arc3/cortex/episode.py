"""One episode of a model: a call and what comes of it, until the win or the first limit."""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import NoReturn

from echo_core.relay import Model
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.arc3.cortex import prompts
from echo_orchestrator.exams.arc3.cortex.caller import Caller, call_key
from echo_orchestrator.exams.arc3.cortex.effects import Effects
from echo_orchestrator.exams.arc3.cortex.players import Chooser, Player, Programmer, Result
from echo_orchestrator.exams.arc3.cortex.referee import Referee
from echo_orchestrator.exams.arc3.cortex.room import Room
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.records import Episode, Item, Record, Turn
from echo_orchestrator.exams.arc3.world import Over
from echo_orchestrator.inputs.templates import fill


def replies_in(record: Record) -> Iterator[tuple[str, str]]:
    for arm, episode in record.arms.items():
        for number, turn in enumerate(episode.turns, 1):
            yield call_key(_key(record.item, arm, record.model), number), turn.reply


def _key(item: Item, arm: str, model: str | None) -> str:
    return f"{item.id}/{arm}/{model}"


async def play(plan: GamesPlan, model: Model, arm: str, item: Item, context: Context) -> Episode:
    room = Room.of(plan.quotas, model, context.quote(model))
    effects = Effects(_key(item, arm, model.spec), context, plan.quotas.max_time_s)
    referee, caller = Referee(plan, item, effects), Caller(model, room, effects)
    programmer: Programmer | None = None
    turns: list[Turn] = []
    async with contextlib.aclosing(referee):
        try:
            await referee.open()
            programmer = None if arm == "llm" else Programmer(plan, arm, referee, effects)
            await _take_turns(plan, programmer or Chooser(plan, referee), referee, caller, turns)
        except Over as over:
            ending, why = over.ending, str(over)
    return Episode(
        actions=tuple(referee.actions),
        level_ends=tuple(referee.level_ends),
        changes=tuple(referee.changes),
        ending=ending,
        error=why if ending in ("error", "context") else None,
        memory=programmer.api.counts() if programmer else {},
        turns=tuple(turns),
        facts=tuple(programmer.api.facts) if programmer else (),
        tokens=caller.tokens,
        input_limit=None if plan.quotas.max_input_tokens else caller.room.input_tokens,
        too_long=caller.too_long,
        cost_usd=effects.cost_usd,
        film=referee.film(),
        layers=programmer.layers if programmer else (),
    )


async def _take_turns(
    plan: GamesPlan, player: Player, referee: Referee, caller: Caller, turns: list[Turn]
) -> NoReturn:
    past: list[prompts.Past] = []
    while True:
        referee.require_open()
        situation = prompts.situation(plan, referee.observation, len(referee.actions))
        present = [*player.notes(caller.paced), situation, player.question]
        said = await caller.ask(partial(prompts.messages, plan, player.rules, past, present))
        if said.cut_off:
            result = Result("cut_off", fill(plan.prompts["cut_off"]))
        else:
            result = await player.take(said.text, len(turns) + 1, caller.paced)
        past.append(prompts.Past(result.sent, result.feedback))
        turns.append(
            Turn(
                context_tokens=said.context_tokens,
                evicted=said.evicted,
                reply=said.text,
                status=result.status,
                feedback=result.feedback,
                actions=len(referee.actions),
                events=result.events,
            )
        )
        # A limit is met again at the top, where a win comes before it.
        if result.over and result.over.ending == "error":
            raise result.over
