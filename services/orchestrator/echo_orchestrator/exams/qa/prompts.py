"""Turns a question into a prompt."""

import string
from collections.abc import Mapping, Sequence
from pathlib import Path

from echo_core.firewall import Extract
from echo_orchestrator.exams.qa.records import Item
from echo_orchestrator.inputs.templates import fill

DEFAULTS = Path(__file__).with_suffix(".toml")


def form(item: Item) -> str:
    """The name of its prompt."""
    return "essay" if item.grading == "rubric" else "worked" if item.worked else item.kind


def render(prompts: Mapping[str, str], item: Item, extracts: Sequence[Extract] = ()) -> str:
    listed = "\n".join(f"- {_heading(extract)}{extract.text}" for extract in extracts)
    options = zip(string.ascii_uppercase, item.options, strict=False)
    return fill(
        prompts[form(item)],
        evidence=listed and fill(prompts["evidence"], extracts=listed),
        question=item.question,
        options="\n".join(f"{letter}. {option}" for letter, option in options),
    )


def _heading(extract: Extract) -> str:
    heading = ", ".join(filter(None, (extract.title, extract.section)))
    return heading and f"({heading}) "
