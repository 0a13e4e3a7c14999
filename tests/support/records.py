"""Plans, records and summaries made by hand, for tests of what is derived from them."""

from decimal import Decimal

from echo_core.firewall import ABSTENTION, Extract, Verdict
from echo_core.grader import Grade
from echo_core.relay import Model
from echo_orchestrator.exams.qa.exam import QaExam
from echo_orchestrator.exams.qa.findings import find
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, Bank, QaPlan
from echo_orchestrator.exams.qa.records import Effort, Error, Item, Marked, Record
from echo_orchestrator.report.stored import Report
from echo_orchestrator.report.summary import ModelAccount, Summary

ARMS = (Arm.M, Arm.M_R, Arm.M_R_ECHO)
GRADES = {"c": Grade.CORRECT, "i": Grade.INCORRECT}
REFUSALS = {"n": "unsupported", "0": "no_evidence"}
ERRORS = {"e": "rate_limited", "t": "truncated"}
EXTRACT = Extract(
    text="Limatown is not it: the capital of Peru is Lima.",
    title="Peru",
    url="https://en.wikipedia.org/wiki/Peru",
)


def bank(name="facts", role="gate", arms=ARMS, **fields):
    return Bank(name=name, role=role, arms=arms, **fields)


def plan(models=("a",), *, dev_models=(), banks=None, **fields):
    return QaPlan(
        name="test",
        exam="qa",
        title="A test",
        models=[Model(spec=spec) for spec in models],
        dev_models=[Model(spec=spec) for spec in dev_models],
        banks=banks or [bank()],
        **fields,
    )


def reply(code, arm):
    """c correct, i incorrect, n not attempted, 0 the same for want of evidence, e and t errors."""
    if code in ERRORS:
        return Error(cause=ERRORS[code], reason="The call gave no reply.")
    text = {"c": "Lima", "i": "Cusco"}.get(code, ABSTENTION)
    accepted = code in GRADES
    verdict = Verdict(
        accepted=accepted,
        output=text,
        cause=REFUSALS.get(code, "supported"),
        reason="An extract holds the answer." if accepted else "No extract holds the answer.",
        extract=0 if accepted else None,
        span=text if accepted else None,
    )
    return Marked(
        outcome=GRADES.get(code, Grade.NOT_ATTEMPTED),
        reply=text,
        reason="Compared with the gold answer.",
        verdict=verdict if arm in SCREENS else None,
    )


def records(script, *, model="a", bank="facts", arms=ARMS):
    """One record for each word of the script, which has a letter for each arm."""
    return [
        Record(
            model=model,
            item=Item(
                id=f"{bank}/{n}", bank=bank, kind="short", question=f"Question {n}?", gold=["Lima"]
            ),
            extracts=[EXTRACT],
            arms={arm: reply(code, arm) for arm, code in zip(arms, word, strict=True)},
            effort={
                arm: Effort(
                    calls=1,
                    searches=int(arm != Arm.M),
                    model_s=0.1 * (n % 7 + 1),
                    search_s=0.25 * (arm != Arm.M),
                    cost_usd=Decimal("0.001"),
                )
                for arm in arms
            },
        )
        for n, word in enumerate(script.split())
    ]


def findings(plan, played, *, planned=None):
    """The questions planned are those played, unless other records name them."""
    items = {record.item.id: record.item for record in planned or played}
    return find(plan, list(items.values()), played)


def account(model="a", **fields):
    usual = {"state": "complete", "planned": 4, "played": 4, "calls": 8, "cost_usd": "0.25"}
    unusual = {"estimate_usd": None, "providers": (), "caveat": None}
    return ModelAccount(model=model, **usual | unusual | fields)


def summary(**fields):
    run = {"plan": "test", "exam": "qa", "title": "A test", "split": "exam", "models": [account()]}
    state = {"status": "complete", "stopped": None, "standing": "preregistered"}
    notes = {"changes": (), "declarations": ()}
    money = {"cost_usd": "0.25", "unknown_calls": 0, "unknown_usd": 0, "budget_usd": 2}
    digests = {f"{name}_sha256": "ab" * 32 for name in ("plan", "items", "records")}
    return Summary(**run | state | notes | money | digests | fields)


def shown(plan, played, **run):
    """The report and its view, as the renderers take them."""
    exam, found = QaExam(plan), findings(plan, played)
    report = Report(summary(**run), found, exam.decide(found, rebuilt=True), exam.conclude(found))
    return report, exam.describe(found)
