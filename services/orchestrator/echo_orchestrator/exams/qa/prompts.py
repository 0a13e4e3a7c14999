"""Turns a question into a prompt."""

import string
from collections.abc import Mapping, Sequence
from pathlib import Path

from echo_core.firewall import SELF_CHECK, Extract
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.inputs.templates import complete, fill

DEFAULTS = Path(__file__).with_suffix(".toml")
EXPECTED_TOKENS = {"short": 100, "choice": 400, "number": 300, "worked": 2000, "essay": 4000}
"""Guesses, between a model that answers at once and one that reasons first."""

Shown = Sequence[Extract]


def of(plan: QaPlan) -> dict[str, str]:
    """Only a plan with `self-check` gets its prompt, so that the others keep their digests."""
    prompts = complete(plan.prompts, DEFAULTS)
    if SELF_CHECK not in plan.all_verifiers and "self_check" not in plan.prompts:
        del prompts["self_check"]
    return prompts


def form(item: Item) -> str:
    """The name of its prompt."""
    return "essay" if item.grading == "rubric" else "worked" if item.worked else item.kind


def render(prompts: Mapping[str, str], item: Item, extracts: Shown = ()) -> str:
    return fill(prompts[form(item)], **_values(prompts, item, extracts))


def self_check(prompts: Mapping[str, str], item: Item, extracts: Shown, answer: str) -> str:
    values = _values(prompts, item, extracts)
    values["options"] = values["options"] and f"\n{values['options']}"
    return fill(prompts["self_check"], **values, answer=answer)


def _values(prompts: Mapping[str, str], item: Item, extracts: Shown) -> dict[str, str]:
    listed = "\n".join(f"- {_heading(extract)}{extract.text}" for extract in extracts)
    options = zip(string.ascii_uppercase, item.options, strict=False)
    return {
        "evidence": listed and fill(prompts["evidence"], extracts=listed),
        "question": item.question,
        "options": "\n".join(f"{letter}. {option}" for letter, option in options),
    }


def _heading(extract: Extract) -> str:
    heading = ", ".join(filter(None, (extract.title, extract.section)))
    return heading and f"({heading}) "
