"""Contract D, decided on whole numbers and fractions, never on rounded figures."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from echo_orchestrator.exams.qa.findings import Findings, Tally
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.selective import hypotheses
from echo_orchestrator.exams.qa.terms import checker, opening
from echo_orchestrator.exams.qa.withholding import conclude, deciding, pool
from echo_orchestrator.report import paired
from echo_orchestrator.report.finding import Effect
from echo_orchestrator.report.summary import Condition, rebuilt_condition
from echo_orchestrator.report.text import counted, percent

NO_ECHO = "No ECHO arm was run beside the arm that it screens, so there is nothing to compare."


class _Pooled(paired.Compared):
    """On all banks that decide the gate."""

    before: Tally
    after: Tally


def decide(plan: QaPlan, findings: Findings, *, rebuilt: bool) -> list[Condition]:
    gate = paired.Gate(
        plan,
        list(_pooled(plan, findings)),
        unit="question",
        max_error_share=plan.thresholds.max_error_share,
        min_model_share=plan.thresholds.min_model_share,
    )
    both_ways = f"with {checker(plan)} than without it"
    precise = f"Precision, the share of answers that are right, is no lower {both_ways}"
    conditions = (
        _by_model(plan, gate, "D1", f"Fewer replies are wrong {both_ways}", _fewer_incorrect),
        _by_model(plan, gate, "D2", precise, _as_precise),
        _only_removes(plan, findings),
        rebuilt_condition("D4", rebuilt=rebuilt),
        _helps(plan, findings),
    )
    due = [condition for condition in conditions if condition.id in plan.thresholds.conditions]
    if floor := plan.thresholds.min_correct_kept:
        claim = f"{opening(plan)} keeps at least {floor * 100:g}% of the right answers"
        due.append(_by_model(plan, gate, "D6", claim, partial(_keeps, Fraction(str(floor)))))
    return [*due, *hypotheses.conditions(plan, findings.contests)]


def _pooled(plan: QaPlan, findings: Findings) -> Iterator[_Pooled]:
    planned = sum(findings.questions[bank.name] for bank in plan.banks if bank.role == "gate")
    comparisons = deciding(plan, findings)
    for model in plan.models:
        own = [c for c in comparisons if c.model == model.spec]
        before, after = pool(own)
        n = before.graded
        left_out = sum(c.left_out for c in own) if plan.replies else planned - n
        yield _Pooled(model=model.spec, n=n, left_out=left_out, before=before, after=after)


def _fewer_incorrect(found: _Pooled) -> tuple[bool, str]:
    before, after = found.before.incorrect, found.after.incorrect
    return after < before, f"{before} → {after} of {found.n}"


def _as_precise(found: _Pooled) -> tuple[bool, str]:
    before, after = found.before.precision, found.after.precision
    if before is None or after is None:
        return False, "nothing attempted, so precision is undefined"
    return after >= before, f"{percent(before)} → {percent(after)}"


def _keeps(floor: Fraction, found: _Pooled) -> tuple[bool, str]:
    before, after = found.before.correct, found.after.correct
    return before > 0 and after >= floor * before, f"{after} of {before}"


def _by_model(
    plan: QaPlan, gate: paired.Gate[_Pooled], name: str, claim: str, rule: paired.Rule[_Pooled]
) -> Condition:
    models = counted(len(plan.models), "model")
    text = f"{claim}, in at least {gate.needed} of {models}."
    if not plan.gate_banks:
        gated = any(bank.role == "gate" for bank in plan.banks)
        why = NO_ECHO if gated else "No bank that decides the gate was run."
        return Condition(id=name, text=text, holds=False, detail=why, decided=False)
    return gate.condition(name, text, rule)


def _only_removes(plan: QaPlan, findings: Findings) -> Condition:
    specs = {model.spec for model in plan.models}
    screened = [
        (c.n, c.screening) for c in findings.comparisons if c.screening and c.model in specs
    ]
    pairs = sum(n for n, _ in screened)
    violations = sum(screening.violations for _, screening in screened)
    screens = any(bank.treatment for bank in plan.banks)
    if pairs or violations:
        detail = f"{counted(violations, 'violation')} in {counted(pairs, 'pair')} of replies."
    elif screens:
        detail = "No question has a graded reply in both arms, so there is nothing to compare."
    else:
        detail = NO_ECHO
    return Condition(
        id="D3",
        text=f"Every answer that is correct with {checker(plan)} is correct without it.",
        holds=pairs > 0 and not violations,
        detail=detail,
        decided=screens,
    )


def _helps(plan: QaPlan, findings: Findings) -> Condition:
    finding = conclude(plan, findings)
    return Condition(
        id="D5",
        text="The finding is “helps”: withholding pays, and beats withholding at random.",
        holds=finding.effect is Effect.HELPS,
        detail=f"The finding is: {finding.effect}.",
        decided=bool(plan.gate_banks),
    )
