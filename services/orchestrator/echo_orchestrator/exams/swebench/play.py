"""One issue: first the proof that it can be graded, then each arm's episode and its grade."""

import contextlib
from collections.abc import Iterator
from typing import Literal

from echo_core.harness import EVALUATED, FAULTS, Evaluated, Evaluation, HarnessClient
from echo_core.messages import Failed
from echo_core.relay import Model
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.swebench import costs
from echo_orchestrator.exams.swebench.agent import Agent, call_key
from echo_orchestrator.exams.swebench.plan import Arm, SwePlan
from echo_orchestrator.exams.swebench.records import Episode, Item, Record
from echo_orchestrator.exams.swebench.tools import Tools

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
        plan = plan.for_model(model.spec)
        worst_usd = costs.worst_usd(plan, item.problem_statement, context.quote(model).price)
        async with context.ledger.room(worst_usd * len(plan.chosen_arms)):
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
        unsound += f" {FAULTS[gold.fault]}" if gold.fault else ""
        unsound += f" {OFFLINE}" if gold.offline else ""
    elif empty.resolved:
        unsound = "This instance counts as resolved with no patch at all."
    return {"gold": gold, "empty": empty}, unsound


async def _episode(
    plan: SwePlan, model: Model, arm: Arm, item: Item, gold: Evaluated, context: Context
) -> Episode:
    key = _key(item.id, arm, model.spec)
    async with contextlib.aclosing(Tools(key, item.instance.image, plan.agent, context)) as tools:
        episode = await Agent(plan, model, arm, key, tools, context).work_on(item.problem_statement)
    if episode.error or not episode.patch:
        return episode
    graded = await _grade(plan, item, f"{arm}/{model.spec}", episode.patch, context)
    if isinstance(graded, Failed):
        return episode.model_copy(update={"error": graded.message})
    if graded.offline and not (gold.offline or graded.resolved):  # the control vouches for nothing
        return episode.model_copy(update={"error": f"The patch failed its tests. {OFFLINE}"})
    return episode.model_copy(update={"evaluated": graded})


async def _grade(
    plan: SwePlan, item: Item, whose: str, patch: str, context: Context
) -> Evaluated | Failed:
    """A broken test run is the patch's doing if it breaks again, and the gold patch's does not."""
    graded = await _evaluate(plan, item, whose, patch, context)
    if isinstance(graded, Evaluated) and graded.fault:
        graded = await _evaluate(plan, item, f"{whose}/again", patch, context)
    if isinstance(graded, Failed) or not graded.fault:
        return graded
    gold = await _evaluate(plan, item, f"{whose}/gold", item.gold_patch, context)
    if isinstance(gold, Evaluated) and gold.resolved:
        return graded
    message = f"{FAULTS[graded.fault]} The gold patch then failed too, so the machine may be why."
    return Failed(cause=graded.fault, message=message, remedy="skip")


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
