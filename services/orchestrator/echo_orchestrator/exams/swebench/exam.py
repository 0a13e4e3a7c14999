"""SWE-bench as an `Exam`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import get_args

from echo_core.errors import InputError
from echo_core.relay import Model, Quote
from echo_orchestrator.exam import Cost, Exam, Prepared, with_plan
from echo_orchestrator.exams.swebench import banks, charts, costs, findings, gate, images, view
from echo_orchestrator.exams.swebench.findings import Findings
from echo_orchestrator.exams.swebench.plan import Arm, BankName, SwePlan
from echo_orchestrator.exams.swebench.play import play, replies_in
from echo_orchestrator.exams.swebench.records import Item, Record
from echo_orchestrator.inputs import samples, templates
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import counted
from echo_orchestrator.services import Services


class SweExam(Exam[SwePlan, Item, Record, Record, Findings]):
    plan_type = SwePlan
    item_type = Item
    record_type = Record
    findings_type = Findings
    flags = frozenset({"models", "banks", "data", "sample"})
    caches = True
    former_exports = ("predictions.jsonl",)

    play = with_plan(play)
    replies = staticmethod(replies_in)
    find = with_plan(findings.find)
    decide = with_plan(gate.decide)
    conclude = with_plan(gate.conclude)
    describe = with_plan(view.describe)
    draw = with_plan(charts.draw)
    cases = staticmethod(view.cases)
    rows = staticmethod(view.rows)
    exports = staticmethod(view.exports)

    def prepare(self, options: Options, plan_dir: Path) -> Prepared[SwePlan, Item]:
        plan = self.plan
        known = get_args(BankName)
        if len(options.banks) > 1 or not set(options.banks) <= set(known):
            raise InputError(f"Name one --bank of: {', '.join(known)}.")
        plan.require_arms(Arm)
        plan.require_model()
        bank = options.banks[0] if options.banks else plan.bank
        prompts = templates.complete(plan.prompts, Path(__file__).with_name("prompts.toml"))
        ready = plan.model_copy(update={"bank": bank, "prompts": prompts})
        loaded = banks.load(ready, data_dir=options.data, sample=options.sample)
        changes = [changed("bank", [bank], [plan.bank])] if bank != plan.bank else []
        if options.sample:
            changes.append(samples.change(options.sample))
        if loaded.declarations:
            changes.append("data: the instances are not from the pinned file")
        items = loaded.items[: plan.limit]
        return Prepared(ready, items, changes, loaded.declarations, {bank: loaded.sha256})

    def identity(self, item: Item) -> object:
        return item.id

    def services(self) -> set[str]:
        guard = {"guard"} if Arm.ECHO in self.plan.chosen_arms else set()
        return {"relay", "workspace", "harness", *guard}

    def announce(self, items: Sequence[Item]) -> Sequence[str]:
        agent = self.plan.agent
        return [
            *images.announce(self.plan.bank, items),
            f"An episode ends after {counted(agent.max_steps, 'reply')}, or one reply after it "
            f"has cost {self.plan.cost_limits} or taken {agent.max_time_s:,.0f} s.",
            "The expected cost is that of a strong agent's episodes under these limits, with "
            f"{costs.CACHED_SHARE:.0%} of the input cached where the model has a price for that. "
            "The worst case has every episode run to a limit, with nothing cached.",
        ]

    def fetch(self, read_items: Callable[[], Sequence[Item]]) -> None:
        images.fetch(self.plan.bank, read_items())

    def tidy(self, read_items: Callable[[], Sequence[Item]]) -> None:
        images.tidy(self.plan.bank, read_items())

    def obstacles(self, items: Sequence[Item]) -> None:
        images.check_machine(self.plan.bank, items)

    def pairs(self, items: Sequence[Item]) -> Mapping[str, int]:
        return {"issues": len(items)} if self.plan.compares else {}

    def players(self) -> Sequence[Model | None]:
        """None checks every instance's gold and empty patch, before any model is called."""
        return (None, *self.plan.all_models)

    def foresee_episodes(self, model: Model, item: Item, quote: Quote) -> Sequence[Cost]:
        cost = costs.of_episode(self.plan.for_model(model.spec), item.problem_statement, quote)
        return [cost] * len(self.plan.chosen_arms)

    def provenance(self, findings: Findings) -> Mapping[str, object]:
        return {"graders": [f"swebench {grader}" for grader in findings.harness]}

    async def judge(self, plays: Sequence[Record], services: Services) -> list[Record]:
        return list(plays)
