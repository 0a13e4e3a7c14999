"""The part of a sealed run that `calibrate` or `compare` is asked to study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from echo_core.errors import InputError
from echo_core.firewall import VERIFIERS
from echo_core.relay import Model
from echo_core.suggestions import did_you_mean
from echo_orchestrator.exams.qa import cells
from echo_orchestrator.exams.qa.findings import Findings
from echo_orchestrator.exams.qa.plan import LABELS, Bank, QaPlan, policy_named
from echo_orchestrator.exams.qa.records import Record
from echo_orchestrator.exams.qa.selective import marks
from echo_orchestrator.exams.qa.selective.replies import Reply, replies
from echo_orchestrator.inputs.faults import located
from echo_orchestrator.inputs.rows import no_column, read_table
from echo_orchestrator.report.summary import Summary
from echo_orchestrator.report.text import counted, folded, listed, names_of, short_names, some
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import seal
from echo_orchestrator.runs.sealed import SealedRun


@dataclass(frozen=True)
class Studied:
    run: files.Run
    plan: QaPlan
    summary: Summary
    findings: Findings
    banks: Sequence[Bank]
    models: Sequence[Model]
    replies: Sequence[Reply]

    @classmethod
    def open(cls, folder: Path, banks: Sequence[str], models: Sequence[str]) -> Self:
        """By default the gate's banks and the planned models. Names that it lacks are skipped."""
        run = SealedRun.open(folder).run
        if not isinstance(plan := run.exam.plan, QaPlan):
            raise InputError(f"{folder} is a run of {plan.exam}. Name one that asked questions.")
        if plan.renumbered(run.frozen.plan):
            raise InputError(
                f"{folder} was scored by an earlier release's rules. `echo-exam rescore` it first, "
                "which is free."
            )
        report, screened = run.read_report(), [bank for bank in plan.banks if bank.treatment]
        assert isinstance(report.findings, Findings)
        if not screened:
            raise InputError(
                f"{folder} has no ECHO arm beside the arm that it screens, so no reply has both a "
                "grade and a verdict. Run the plan with both."
            )
        named = [bank for bank in screened if bank.name in map(str.lower, banks)]
        if banks and not named:
            raise _lacks(folder, "bank with verdicts", banks[0], [one.name for one in screened])
        meant = [one for one in plan.all_models if names_of(one).intersection(map(folded, models))]
        if models and not meant:
            raise _lacks(folder, "model", models[0], [one.spec for one in plan.all_models])
        chosen, who = named or plan.gate_banks or screened, meant or plan.models
        records = files.read_lines(folder / files.RECORDS, Record)
        found = list(replies(plan, records, chosen, {model.spec for model in who}))
        return cls(run, plan, report.summary, report.findings, chosen, who, found)

    @property
    def names(self) -> dict[str, str]:
        return short_names((model.spec for model in self.models), self.plan.model_labels)

    @property
    def verifiers(self) -> list[str]:
        """The policy first. Without evidence the kit's own refuse all, which is no contest."""
        plan = self.plan
        unfed = not any(plan.has_evidence(bank.treatment) for bank in self.banks)
        others = (name for name in plan.all_verifiers if not (unfed and name in VERIFIERS.values()))
        return list(dict.fromkeys((plan.policy, *others)))

    def verifier(self, name: str) -> str:
        if (found := policy_named(name, "verifier")) not in self.verifiers:
            way = f" `echo-exam rescore RUN --verifier {name}` or `--scores {name}=FILE` adds one."
            way = (
                " Without evidence it checks nothing." if found in self.plan.all_verifiers else way
            )
            raise _lacks(self.run.folder, "verdicts of", name, self.verifiers, way)
        return found

    @property
    def report_sha256(self) -> str:
        return seal.read(self.run.folder).files[files.REPORT_JSON]

    @property
    def judged_by(self) -> str:
        plan, judged = self.plan, sum(self.findings.judge_only.get(b.name, 0) for b in self.banks)
        by_labels = plan.grader == LABELS and plan.replies
        said = [f"the labels in {by_labels.name}" if by_labels else f"the grader {plan.grader}"]
        if judged and plan.judge:
            said.append(f"the model {plan.judge.spec} on {counted(judged, 'question')}")
        if changed := self.findings.corrected:
            said.append(f"the user, who changed {counted(changed.n, 'grade')}")
        return listed(said)


def require_found(runs: Sequence[Studied], banks: Sequence[str], models: Sequence[str]) -> None:
    """Each name must mean something in at least one of the runs."""
    for name in banks:
        if all(bank.name != name.lower() for one in runs for bank in one.banks):
            known = [bank.name for bank in runs[0].plan.banks if bank.treatment]
            raise _lacks(runs[0].run.folder, "bank with verdicts", name, known)
    for name in models:
        if all(folded(name) not in names_of(model) for one in runs for model in one.models):
            raise _lacks(runs[0].run.folder, "model", name, [m.spec for m in runs[0].plan.models])


def marks_in(path: Path) -> set[str]:
    found = set()
    for line, row in read_table(path, ["question"]).rows:
        with located(path, line):
            if "question" not in row:
                raise InputError(no_column("question", row))
            found.add(marks.mark_of(cells.text(row["question"], "question")))
    return found


def _lacks(folder: Path, what: str, name: str, known: Sequence[str], way: str = "") -> InputError:
    near = did_you_mean(name, known)
    return InputError(
        f"{folder} has no {what} {name[:80]!r}.{near} It has: {some(known, 20)}.{way}"
    )
