"""ARC-AGI-2 as an `Exam`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from echo_core.relay import Model
from echo_core.sandbox import SandboxClient
from echo_orchestrator.exam import Context, Exam, Foreseen, Prepared, Row
from echo_orchestrator.exams.arc2 import findings, gate, play, tasks, view
from echo_orchestrator.exams.arc2.findings import Findings
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.exams.arc2.records import Record, Task
from echo_orchestrator.inputs import samples, templates
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.options import Options
from echo_orchestrator.report.finding import Finding
from echo_orchestrator.report.summary import Condition
from echo_orchestrator.report.view import Case, View
from echo_orchestrator.services import Services

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ArcExam(Exam[ArcPlan, Task, Record, Record, Findings]):
    plan_type = ArcPlan
    item_type = Task
    record_type = Record
    findings_type = Findings
    pure_services = ("grader",)
    replay_services = ("sandbox",)
    flags = frozenset({"models", "data", "sample", "questions"})

    def prepare(self, options: Options, plan_dir: Path) -> Prepared[ArcPlan, Task]:
        plan = self.plan
        plan.require_arms(Arm)
        plan.require_model()
        bank = "own" if options.questions else plan.bank
        prompts = templates.complete(plan.prompts, Path(__file__).with_name("prompts.toml"))
        ready = plan.model_copy(update={"bank": bank, "prompts": prompts})
        loaded = tasks.load(
            ready, data_dir=options.data, sample=options.sample, questions=options.questions
        )
        changes = []
        if options.questions:
            changes.append(changed("tasks", [options.questions.resolve().name], [plan.bank]))
        if options.sample:
            changes.append(samples.change(options.sample))
        if loaded.declarations:
            changes.append("data: the tasks are not the pinned ones")
        items = loaded.items[: plan.limit]
        return Prepared(ready, items, changes, loaded.declarations, {bank: loaded.sha256})

    def identity(self, item: Task) -> object:
        return sorted(pair.input for pair in item.test)

    def services(self) -> set[str]:
        return {"relay", "grader"} | ({"sandbox"} if self.plan.chosen_arms != (Arm.M,) else set())

    async def check(self, items: Sequence[Task], services: Services) -> None:
        if "sandbox" in self.services():
            await services[SandboxClient].boundary()

    def announce(self, items: Sequence[Task]) -> Sequence[str]:
        return [
            f"The forecast has every run of Pxk+ECHO make all its {self.plan.k} calls. One that "
            "verifies a program stops there."
        ]

    def pairs(self, items: Sequence[Task]) -> Mapping[str, int]:
        return {"tasks": len(items)} if {Arm.PXK, Arm.ECHO} <= set(self.plan.chosen_arms) else {}

    def foresee(self, model: Model, item: Task) -> Sequence[Foreseen]:
        return play.foresee(self.plan, item)

    async def play(self, model: Model | None, item: Task, context: Context) -> Record:
        assert model
        return await play.play(self.plan, model, item, context)

    async def judge(self, plays: Sequence[Record], services: Services) -> list[Record]:
        return await play.judge(plays, services)

    def replies(self, record: Record) -> Iterator[tuple[str, str]]:
        return play.replies_in(record)

    def find(self, items: Sequence[Task], records: Sequence[Record]) -> Findings:
        return findings.find(self.plan, items, records)

    def decide(self, found: Findings, /, *, rebuilt: bool) -> list[Condition]:
        return gate.decide(self.plan, found, rebuilt=rebuilt)

    def conclude(self, found: Findings, /) -> Finding:
        return gate.conclude(self.plan, found)

    def describe(self, findings: Findings) -> View:
        return view.describe(self.plan, findings)

    def cases(self, records: Sequence[Record]) -> Iterator[Case]:
        return view.cases(records)

    def rows(self, record: Record) -> Iterator[Row]:
        return view.rows(record)

    def draw(self, findings: Findings) -> Mapping[str, "Figure"]:
        from echo_orchestrator.exams.arc2 import charts

        return charts.draw(findings)
