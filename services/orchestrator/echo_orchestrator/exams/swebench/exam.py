"""SWE-bench as an `Exam`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from echo_core.errors import InputError
from echo_core.relay import Model
from echo_orchestrator.exam import Context, Exam, Foreseen, Prepared, Row
from echo_orchestrator.exams.swebench import banks, findings, gate, images, play, view
from echo_orchestrator.exams.swebench.findings import Findings
from echo_orchestrator.exams.swebench.plan import Arm, BankName, SwePlan
from echo_orchestrator.exams.swebench.records import Item, Record
from echo_orchestrator.inputs import samples, templates
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.options import Options
from echo_orchestrator.report.finding import Finding
from echo_orchestrator.report.summary import Condition
from echo_orchestrator.report.view import Case, View
from echo_orchestrator.services import Services

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SweExam(Exam[SwePlan, Item, Record, Record, Findings]):
    plan_type = SwePlan
    item_type = Item
    record_type = Record
    findings_type = Findings
    flags = frozenset({"models", "banks", "data", "sample"})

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
            f"The forecast has each episode take all its {agent.max_steps} steps, with outputs of "
            f"usual length. An episode also ends once it has cost {agent.max_cost_usd} USD.",
        ]

    def fetch(self, read_items: Callable[[], Sequence[Item]]) -> None:
        images.fetch(self.plan.bank, read_items())

    def tidy(self, read_items: Callable[[], Sequence[Item]]) -> None:
        images.tidy(self.plan.bank, read_items())

    def obstacles(self, items: Sequence[Item]) -> None:
        images.check_machine(self.plan.bank, items)

    def pairs(self, items: Sequence[Item]) -> Mapping[str, int]:
        return {"issues": len(items)} if len(self.plan.chosen_arms) == len(Arm) else {}

    def players(self) -> Sequence[Model | None]:
        """None checks every instance's gold and empty patch, before any model is called."""
        return (None, *self.plan.models, *self.plan.dev_models)

    def foresee(self, model: Model, item: Item) -> Sequence[Foreseen]:
        return play.foresee(self.plan, item)

    async def play(self, model: Model | None, item: Item, context: Context) -> Record:
        return await play.play(self.plan, model, item, context)

    async def judge(self, plays: Sequence[Record], services: Services) -> list[Record]:
        return list(plays)

    def replies(self, record: Record) -> Iterator[tuple[str, str]]:
        return play.replies_in(record)

    def find(self, items: Sequence[Item], records: Sequence[Record]) -> Findings:
        return findings.find(self.plan, items, records)

    def decide(self, found: Findings, /, *, rebuilt: bool) -> list[Condition]:
        return gate.decide(self.plan, found, rebuilt=rebuilt)

    def conclude(self, found: Findings, /) -> Finding:
        return gate.conclude(self.plan, found)

    def describe(self, findings: Findings) -> View:
        return view.describe(self.plan, findings)

    def cases(self, records: Sequence[Record]) -> Iterator[Case]:
        return view.cases(records)

    def exports(self, records: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
        return view.exports(records)

    def rows(self, record: Record) -> Iterator[Row]:
        return view.rows(record)

    def draw(self, findings: Findings) -> Mapping[str, "Figure"]:
        from echo_orchestrator.exams.swebench import charts

        return charts.draw(findings)
