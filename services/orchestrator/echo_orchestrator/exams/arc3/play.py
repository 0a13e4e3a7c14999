"""One game and seed: each arm's episode, and then its score."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import islice, pairwise

from pydantic import TypeAdapter

from echo_core.games import Explored, Explorer, GamesClient, Solo
from echo_core.grader import GraderClient, LevelCase
from echo_core.messages import Failed
from echo_core.relay import Model
from echo_orchestrator import statistics
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.arc3 import cortex
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.records import Episode, Item, Record
from echo_orchestrator.services import Services

EXPLORED: TypeAdapter[Explored | Failed] = TypeAdapter(Explored | Failed)


async def play(plan: GamesPlan, model: Model | None, item: Item, context: Context) -> Record:
    if model is None:
        arms = {str(arm): await _explore(plan, arm, item, context) for arm in plan.explorers}
    else:
        calls = cortex.foresee(plan, model, context.quote(model))
        async with context.ledger.room(sum((call.worst_usd for call in calls), Decimal(0))):
            arms = {a: await cortex.play(plan, model, a, item, context) for a in plan.model_arms}
    return Record(model=model.spec if model else None, item=item, arms=arms)


async def _explore(plan: GamesPlan, arm: Explorer, item: Item, context: Context) -> Episode:
    solo = Solo(
        game=item.game,
        seed=item.seed,
        explorer=arm,
        max_actions=plan.max_actions,
        film=item.seed == plan.seeds[0] and (arm == Explorer.ECHO or len(plan.explorers) == 1),
    )
    explored = await context.once(
        f"{item.id}/{arm}",
        solo,
        lambda: context.services[GamesClient].explore(solo),
        EXPLORED,
        account="the games",
        deterministic=True,
        incidental={"libraries", "film", "fault"},
    )
    if isinstance(done := explored.outcome, Failed):
        return Episode(actions=(), level_ends=(), changes=(), ending="error", error=done.message)
    return Episode(
        actions=done.actions,
        level_ends=done.level_ends,
        changes=done.changes,
        ending="error" if done.fault else "won" if done.won else "actions",
        error=done.fault,
        memory=done.memory,
        film=done.film,
    )


async def judge(plays: Sequence[Record], services: Services) -> list[Record]:
    cases = [
        _case(record.item, episode.level_ends[: level + 1])
        for record in plays
        for episode in record.arms.values()
        for level in range(len(episode.level_ends))
    ]
    scores = map(statistics.rounded, await services[GraderClient].score_levels(cases))

    def scored(episode: Episode) -> Episode:
        so_far = tuple(islice(scores, len(episode.level_ends)))
        score = so_far[-1] if so_far else 0.0
        return episode.model_copy(update={"score": score, "level_scores": so_far})

    return [
        record.model_copy(update={"arms": {arm: scored(e) for arm, e in record.arms.items()}})
        for record in plays
    ]


def _case(item: Item, level_ends: Sequence[int]) -> LevelCase:
    """As in the SDK, a level that the metadata gives no baseline for earns nothing."""
    baselines = item.game.baseline_actions
    actions = tuple(end - start for start, end in pairwise((0, *level_ends)))
    return LevelCase(baseline_actions=baselines, actions=actions[: len(baselines)])
