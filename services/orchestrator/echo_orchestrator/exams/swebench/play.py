"""One issue: first the proof that it can be graded, then each arm's episode and its grade."""

import contextlib
from collections.abc import Iterator
from typing import Literal

from echo_core.harness import EVALUATED, Evaluated, Evaluation, HarnessClient
from echo_core.messages import Failed
from echo_core.relay import Model
from echo_orchestrator.exam import Context, Foreseen
from echo_orchestrator.exams.swebench.agent import Agent, call_key, opening
from echo_orchestrator.exams.swebench.plan import Arm, SwePlan
from echo_orchestrator.exams.swebench.records import Episode, Item, Record
from echo_orchestrator.exams.swebench.tools import Desk

EXPECTED_STEP_CHARS = 2000
EXPECTED_TOKENS = 400
OFFLINE = (
    "It was graded without a network, which its tests may need. To allow one, name the instance "
    "in the plan's `network_for`."
)


async def play(plan: SwePlan, model: Model | None, item: Item, context: Context) -> Record:
    controls, unsound = await _controls(plan, item, context)
    arms: dict[Arm, Episode] = {}
    if model and unsound:
        arms = dict.fromkeys(plan.chosen_arms, Episode(steps=(), ending="error", error=unsound))
    elif model:
        paid = not context.quote(model).price.free
        async with context.ledger.room(plan.agent.max_cost_usd * len(plan.chosen_arms) * paid):
            for arm in plan.chosen_arms:
                arms[arm] = await _episode(plan, model, arm, item, controls["gold"], context)
    return Record(
        model=model.spec if model else None,
        instance_id=item.id,
        problem_statement=item.problem_statement,
        unsound=unsound,
        controls={} if model else controls,
        arms=arms,
    )


def foresee(plan: SwePlan, item: Item) -> list[Foreseen]:
    """Every episode at its full number of steps."""
    limits = plan.agent
    fixed_bytes = sum(len(turn.content.encode()) for turn in opening(plan, item.problem_statement))
    return [
        Foreseen(
            input_bytes=fixed_bytes + min(step * EXPECTED_STEP_CHARS, limits.max_history_chars),
            max_tokens=limits.max_tokens,
            expected_tokens=EXPECTED_TOKENS,
        )
        for _ in plan.chosen_arms
        for step in range(limits.max_steps)
    ]


def replies_in(record: Record) -> Iterator[tuple[str, str]]:
    for arm, episode in record.arms.items():
        for number, step in enumerate(episode.steps, 1):
            yield call_key(_key(record.instance_id, arm, record.model), number), step.reply


def _key(instance_id: str, arm: Arm, model: str | None) -> str:
    return f"{instance_id}/{arm}/{model}"


async def _controls(
    plan: SwePlan, item: Item, context: Context
) -> tuple[dict[Literal["gold", "empty"], Evaluated], str | None]:
    gold = await _evaluate(plan, item, "gold", item.gold_patch, context)
    if isinstance(gold, Failed):
        return {}, f"The gold patch could not be graded. {gold.message}"
    empty = await _evaluate(plan, item, "empty", "", context)
    if isinstance(empty, Failed):
        return {"gold": gold}, f"The empty patch could not be graded. {empty.message}"
    unsound = None
    if not gold.resolved:
        unsound = "The gold patch does not resolve this instance here."
        unsound += f" {OFFLINE}" if gold.offline else ""
    elif empty.resolved:
        unsound = "This instance counts as resolved with no patch at all."
    return {"gold": gold, "empty": empty}, unsound


async def _episode(
    plan: SwePlan, model: Model, arm: Arm, item: Item, gold: Evaluated, context: Context
) -> Episode:
    key = _key(item.id, arm, model.spec)
    async with contextlib.aclosing(Desk(key, item.instance.image, plan.agent, context)) as desk:
        episode = await Agent(plan, model, arm, key, desk, context).work_on(item.problem_statement)
    if episode.error or not episode.patch:
        return episode
    graded = await _evaluate(plan, item, f"{arm}/{model.spec}", episode.patch, context)
    if isinstance(graded, Failed):
        return episode.model_copy(update={"error": graded.message})
    if graded.offline and not (gold.offline or graded.resolved):  # the control vouches for nothing
        return episode.model_copy(update={"error": f"The patch failed its tests. {OFFLINE}"})
    return episode.model_copy(update={"evaluated": graded})


async def _evaluate(
    plan: SwePlan, item: Item, whose: str, patch: str, context: Context
) -> Evaluated | Failed:
    evaluation = Evaluation(
        instance=item.instance,
        patch=patch,
        timeout_s=plan.harness_timeout_s,
        network=plan.has_network(item.id),
    )
    done = await context.once(
        f"{item.id}/{whose}/grade",
        evaluation,
        lambda: context.services[HarnessClient].evaluate(evaluation),
        EVALUATED,
        account="the harness",
    )
    return done.outcome
