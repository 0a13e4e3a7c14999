"""MEMORIA-X as an `Exam`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from echo_core.errors import InputError
from echo_core.memx import Arm, Families, MemxClient
from echo_core.relay import Model
from echo_orchestrator.exam import Context, Exam, Prepared, with_plan
from echo_orchestrator.exams.memx import charts, findings, gate, play, view
from echo_orchestrator.exams.memx.findings import Findings
from echo_orchestrator.exams.memx.plan import CONDITIONS, Item, MemxPlan
from echo_orchestrator.exams.memx.play import Memories, Record
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.ledger.ledger import Ledger
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import counted
from echo_orchestrator.services import Services


class MemxExam(Exam[MemxPlan, Item, Record, Record, Findings]):
    plan_type = MemxPlan
    item_type = Item
    record_type = Record
    findings_type = Findings
    replay_services = ("memx",)
    flags = frozenset({"banks"})

    find = with_plan(findings.find)
    decide = with_plan(gate.decide)
    conclude = staticmethod(gate.conclude)
    describe = with_plan(view.describe)
    draw = staticmethod(charts.draw)
    cases = staticmethod(view.cases)
    rows = staticmethod(view.rows)
    exports = staticmethod(view.exports)

    def __init__(self, plan: MemxPlan) -> None:
        self.plan = plan
        self._trainings: WeakKeyDictionary[Ledger, asyncio.Task[Memories]] = WeakKeyDictionary()

    def prepare(self, options: Options, plan_dir: Path) -> Prepared[MemxPlan, Item]:
        plan, stage, changes = self.plan, self.plan.stage, []
        plan.require_arms(Arm)
        if plan.models:
            raise InputError("MEMORIA-X uses no language model. Take `models` out of the plan.")
        families = tuple(dict.fromkeys(options.banks)) or stage.worlds.families
        if families != stage.worlds.families:
            changes.append(changed("families", families, stage.worlds.families))
            worlds = stage.worlds.model_copy(update={"families": families})
            stage = stage.model_copy(update={"worlds": worlds})
            plan = plan.model_copy(update={"dev" if plan.split == "dev" else "test": stage})
        items = [
            Item(macro_seed=m, family=family, condition=condition, seeds=seeds)
            for m in range(1, stage.macro_seeds + 1)
            for seeds in [tuple(stage.worlds.seeds(m)[: plan.limit])]
            for family in families
            for condition in CONDITIONS
        ]
        return Prepared(plan, items, changes)

    def services(self) -> set[str]:
        return {"memx"}

    def spread(self) -> str:
        return "memx"

    async def check(self, items: Sequence[Item], services: Services) -> None:
        plan = self.plan
        used = (plan.training, plan.orthogonal, plan.stage.worlds, plan.stage.ceiling)
        families = tuple(family for worlds in used for family in worlds.families)
        await services[MemxClient].check(Families(families=families))

    def announce(self, items: Sequence[Item]) -> Sequence[str]:
        episodes = len(self.plan.chosen_arms) * sum(len(item.seeds) for item in items)
        return [f"{counted(episodes, 'episode')}, with no model and no network."]

    def players(self) -> Sequence[None]:
        return (None,)

    async def play(self, model: Model | None, item: Item, context: Context) -> Record:
        if context.ledger not in self._trainings:
            training = asyncio.create_task(play.train_all(self.plan, context))
            self._trainings[context.ledger] = training
        return await play.play(self.plan, item, await self._trainings[context.ledger], context)

    async def judge(self, plays: Sequence[Record], services: Services) -> list[Record]:
        return list(plays)
