"""The plain names and meanings of what a question-answering report shows."""

from echo_core.firewall import (
    AGREEMENT,
    LOGPROB,
    READS,
    RULES,
    SELF_CHECK,
    SELF_CONSISTENCY,
    VERIFIERS,
)
from echo_orchestrator.exams.qa.plan import Arm, QaPlan
from echo_orchestrator.exams.qa.verifiers import baselines
from echo_orchestrator.report.view import Arms

CONDITIONS = {
    "D1": "fewer wrong answers",
    "D2": "precision kept",
    "D3": "only withholds",
    "D4": "report repeats",
    "D5": "withholding pays",
    "D6": "right answers kept",
}
VERIFIER_TERMS = {
    RULES["contains"]: "a rule that passes an answer if an extract holds it",
    RULES["supports"]: "a stricter rule: the extract must also fit the question",
    READS: "small models read the extracts, and score how well they support the answer",
    SELF_CONSISTENCY: "a baseline: how often the model gives the same answer again",
    LOGPROB: "a baseline: how likely the model found its own words",
    SELF_CHECK: "a baseline: whether the model calls its own answer true",
    AGREEMENT: "a baseline: how many other systems give the same answer",
}
TERMS = {
    "Not attempted": "the model said “I don't know”, or its answer was withheld",
    "Errors": "a search, call or verifier failed, or the reply was cut off. Never graded",
    "Pairs": "questions with a graded reply in both arms",
    "Incorrect rate": "the share of graded replies that are wrong",
    "Coverage": "the share of graded replies that give an answer",
    "Precision": "the share of the answers given that are right",
    "F": "one figure for being right both often and reliably: the harmonic mean of precision and "
    "the share of graded replies that are right",
    "AUROC": "the chance that a right answer outscores a wrong one. 1 is perfect, 0.5 a guess",
    "AURC": "the share of passed answers that are wrong, added up over all thresholds (the area "
    "under the risk-coverage curve). Lower is better, and it compares only on the same replies",
    "Left to a rule": "the verifier does not read the reply's language, so a rule decided",
    "Gold in no extract": "the search missed the gold answer, which is the answer key's",
    "Found and refused": "an extract has the gold answer's words close together, and the verifier "
    "still refused. An extract that says it in other words counts as a miss",
    "Cannot tell": "there is no gold to look for: none, a rubric, or a bare yes or no",
    "Other": "no answer could be read in the reply",
}


def checker(plan: QaPlan) -> str:
    """Who decides, so that nobody takes another checker's result for ECHO's."""
    if not plan.screens or plan.policy in VERIFIERS.values():
        return "ECHO"
    return f"the {'baseline' if plan.policy in baselines.named(plan) else 'verifier'} {plan.policy}"


def opening(plan: QaPlan) -> str:
    """The same, at the start of a sentence."""
    who = checker(plan)
    return who[0].upper() + who[1:]


def arms(plan: QaPlan) -> Arms:
    checked = f"kept or withheld by {checker(plan)}"
    if plan.replies:
        first = ("as recorded", "the system's reply, as the file has it")
    else:
        first = ("model alone", "the model answers from memory")
    return Arms(
        {
            Arm.M: first,
            Arm.M_R: ("with extracts", "the model is shown passages that a search found"),
            Arm.M_R_ECHO: ("with extracts, checked", f"the reply of M+R, {checked}"),
            Arm.M_ECHO: (f"{first[0]}, checked", f"the reply of M, {checked}"),
            Arm.TRIVIAL: ("never answers", "always “I don't know”, as a yardstick"),
        }
    )
