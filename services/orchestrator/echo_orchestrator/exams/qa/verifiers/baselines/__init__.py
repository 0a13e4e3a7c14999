"""The checks that any verifier should beat. None holds an answer to the extracts."""

from echo_core.errors import InputError
from echo_core.firewall import ABSTENTION, AGREEMENT, BASELINES, SELF_CONSISTENCY, Verdict
from echo_orchestrator.exams.qa.compact import lean
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.options import Options
from echo_orchestrator.statistics import rounded

PASS_SCORE = 0.5


def named(plan: QaPlan) -> list[str]:
    """Those that the plan scores. In a stored run, a package's verifier may have such a name."""
    own = [name for name in plan.all_verifiers if name in BASELINES and name not in plan.foreign]
    return own if plan.screens else []


def with_calls(plan: QaPlan) -> list[str]:
    """Those of them that rest on the model's calls."""
    return [name for name in named(plan) if name != AGREEMENT]


def require_usable(plan: QaPlan) -> None:
    for name in named(plan):
        if name == AGREEMENT and len(plan.all_models) < 2:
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


def require_on_record(run: QaPlan, rescored: QaPlan) -> None:
    if lacking := [name for name in with_calls(rescored) if name not in run.all_verifiers]:
        require_usable(rescored)
        raise InputError(
            f"This run has no scores of {lacking[0]}, which needs the model, and a rescore calls "
            f"none. Run the plan with `--verifier {lacking[0]}`: `--evidence RUN` keeps "
            "these extracts."
        )


def flagged(plan: QaPlan, options: Options) -> dict[str, int]:
    """The plan's fields that their flags set."""
    if not (samples := options.consistency_samples):
        return {}
    if SELF_CONSISTENCY not in plan.all_verifiers:
        raise InputError(f"--consistency-samples needs `--verifier {SELF_CONSISTENCY}`. Add that.")
    return {"consistency_samples": samples}


def verdict_of(score: float, answer: str, reason: str) -> Verdict:
    score = rounded(min(score, 1))
    accepted = score >= PASS_SCORE
    output = answer if accepted else ABSTENTION
    return lean(Verdict(accepted=accepted, score=score, output=output, reason=reason))
