"""The checks that any verifier should beat. None of them reads an extract."""

from echo_core.errors import InputError
from echo_core.firewall import ABSTENTION, AGREEMENT, BASELINES, Verdict
from echo_orchestrator.exams.qa.compact import lean
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.statistics import rounded

PASS_SCORE = 0.5


def named(plan: QaPlan) -> list[str]:
    """Those that the plan scores."""
    return [name for name in plan.all_verifiers if name in BASELINES and plan.screens]


def require_usable(plan: QaPlan) -> None:
    for name in named(plan):
        if name == AGREEMENT and len(plan.models) + len(plan.dev_models) < 2:
            more = "Bring a file with several" if plan.replies else "Run a plan with several models"
            raise InputError(
                f"{name} compares a system's answers with those of others, and there is only one "
                f"system. {more}, or leave {name} out."
            )
        if name != AGREEMENT and plan.replies:
            raise InputError(
                f"{name} needs the model itself, and these replies were recorded. Run the "
                f"questions with --model SPEC, or use {AGREEMENT} among several systems."
            )


def verdict_of(score: float, answer: str, reason: str) -> Verdict:
    score = rounded(min(score, 1))
    accepted = score >= PASS_SCORE
    output = answer if accepted else ABSTENTION
    return lean(Verdict(accepted=accepted, score=score, output=output, reason=reason))
