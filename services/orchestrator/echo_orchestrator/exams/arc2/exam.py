"""ARC-AGI-2 as an `Exam`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from echo_core.relay import Model
from echo_core.sandbox import SandboxClient
from echo_orchestrator.exam import Charts, Exam, Foreseen, Prepared, with_plan
from echo_orchestrator.exams.arc2 import findings, gate, tasks, view
from echo_orchestrator.exams.arc2.findings import Findings
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.exams.arc2.play import foresee, judge, play, replies_in
from echo_orchestrator.exams.arc2.records import Record, Task
from echo_orchestrator.inputs import samples, templates
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import counted
from echo_orchestrator.services import Services


class ArcExam(Exam[ArcPlan, Task, Record, Record, Findings]):
    plan_type = ArcPlan
    item_type = Task
    record_type = Record
    findings_type = Findings
    pure_services = ("grader",)
    replay_services = ("sandbox",)
    flags = frozenset({"models", "data", "sample", "questions"})

    play = with_plan(play)
    judge = staticmethod(judge)
    replies = staticmethod(replies_in)
    find = with_plan(findings.find)
    decide = with_plan(gate.decide)
    conclude = with_plan(gate.conclude)
    describe = with_plan(view.describe)
    cases = staticmethod(view.cases)
    rows = staticmethod(view.rows)

    def prepare(self, options: Options, plan_dir: Path) -> Prepared[ArcPlan, Task]:
        plan = self.plan
        plan.require_arms(Arm)
        plan.require_model()
        bank = "own" if options.questions else plan.bank
        prompts = templates.complete(plan.prompts, Path(__file__).with_name("prompts.toml"))
        ready = plan.model_copy(update={"bank": bank, "prompts": prompts}).with_imports()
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

    def spread(self) -> str:
        return "sandbox"

    async def check(self, items: Sequence[Task], services: Services) -> None:
        if "sandbox" in self.services():
            await services[SandboxClient].boundary()

    def announce(self, items: Sequence[Task]) -> Sequence[str]:
        return [
            f"The forecast has every run of Pxk+ECHO make all its {counted(self.plan.k, 'call')}. "
            "One that verifies a program stops there."
        ]

    def pairs(self, items: Sequence[Task]) -> Mapping[str, int]:
        return {"tasks": len(items)} if self.plan.compares else {}

    def foresee(self, model: Model, item: Task) -> Sequence[Foreseen]:
        return foresee(self.plan, item)

    def draw(self, findings: Findings) -> Charts:
        from echo_orchestrator.exams.arc2 import charts

        return charts.draw(self.plan, findings)
