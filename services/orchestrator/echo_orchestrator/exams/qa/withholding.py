"""Whether withholding paid, on the banks that decide the gate: the finding."""

from collections.abc import Sequence
from dataclasses import dataclass

from echo_orchestrator.exams.qa.findings import Comparison, Findings, Tally
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.terms import opening
from echo_orchestrator.report.finding import Effect, Finding
from echo_orchestrator.report.text import counted
from echo_orchestrator.statistics import ALPHA, at_least_p, random_abstention_p


@dataclass(frozen=True)
class Worth:
    """The answers that ECHO withheld from one model, and three exact one-sided tests."""

    wrong: int
    right: int
    pays_p: float
    costs_p: float
    random_p: float

    @property
    def effect(self) -> Effect:
        if max(self.pays_p, self.random_p) <= ALPHA:
            return Effect.HELPS
        return Effect.HURTS if self.costs_p <= ALPHA else Effect.UNCLEAR


def conclude(plan: QaPlan, findings: Findings) -> Finding:
    comparisons = deciding(plan, findings)
    before, _ = pool(comparisons)
    if not before.graded:
        return Finding.untested("no replies with and without it could be compared", opening(plan))
    worths = by_model(plan, findings)
    wrong, right = sum(w.wrong for w in worths.values()), sum(w.right for w in worths.values())
    balance = (
        f"it withheld {wrong:,} of {counted(before.incorrect, 'wrong answer')}, "
        f"at the cost of {right:,} of {counted(before.correct, 'right one')}"
    )
    effects = {spec: worth.effect for spec, worth in worths.items()}
    return Finding.overall(effects, plan.thresholds.min_model_share, balance, opening(plan))


def by_model(plan: QaPlan, findings: Findings) -> dict[str, Worth]:
    comparisons = deciding(plan, findings)
    return {
        model.spec: _worth([c for c in comparisons if c.model == model.spec], break_even(plan))
        for model in plan.models
    }


def break_even(plan: QaPlan) -> float:
    """Withholding pays when more than this share of the withheld answers is wrong."""
    return 1 / (1 + plan.wrong_cost)


def _worth(comparisons: Sequence[Comparison], even: float) -> Worth:
    before, _ = pool(comparisons)
    wrong = sum(c.incorrect.base_only for c in comparisons)
    right = sum(c.correct.base_only for c in comparisons)
    return Worth(
        wrong=wrong,
        right=right,
        pays_p=at_least_p(wrong, wrong + right, even),
        costs_p=at_least_p(right, wrong + right, 1 - even),
        random_p=random_abstention_p(
            right=before.correct,
            wrong=before.incorrect,
            kept=before.attempted - wrong - right,
            wrong_kept=before.incorrect - wrong,
        ),
    )


def deciding(plan: QaPlan, findings: Findings) -> list[Comparison]:
    """The comparisons that D1, D2 and the finding rest on."""
    specs = {model.spec for model in plan.models}
    arms = {bank.name: bank.treatment for bank in plan.banks if bank.role == "gate"}
    return [c for c in findings.comparisons if c.model in specs and c.arm == arms.get(c.bank)]


def pool(comparisons: Sequence[Comparison]) -> tuple[Tally, Tally]:
    """The replies without ECHO and with it, added up."""
    zero = Tally.of(())
    return sum((c.before for c in comparisons), zero), sum((c.after for c in comparisons), zero)
