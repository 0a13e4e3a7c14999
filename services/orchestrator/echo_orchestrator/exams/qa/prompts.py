"""Turns a question into a prompt. Templates only substitute: a stranger's plan runs no code."""

import string
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from echo_core.errors import InputError
from echo_core.firewall import Extract
from echo_orchestrator.exams.qa.records import Item

VARIABLES = {
    "short": {"evidence", "question"},
    "choice": {"evidence", "question", "options"},
    "number": {"evidence", "question"},
    "evidence": {"extracts"},
}


def complete(own: Mapping[str, str]) -> dict[str, str]:
    """A plan's own templates, checked, and the kit's for the rest."""
    for name, text in own.items():
        if name not in VARIABLES:
            raise InputError(f"There is no prompt {name!r}. Use: {', '.join(VARIABLES)}.")
        template = string.Template(text)
        if not template.is_valid() or set(template.get_identifiers()) != VARIABLES[name]:
            wanted = ", ".join(f"${variable}" for variable in sorted(VARIABLES[name]))
            raise InputError(f"The prompt {name!r} must use exactly {wanted}. Write $$ for a $.")
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")) | dict(own)


def render(prompts: Mapping[str, str], item: Item, extracts: Sequence[Extract] = ()) -> str:
    listed = "\n".join(f"- {_heading(extract)}{extract.text}" for extract in extracts)
    options = zip(string.ascii_uppercase, item.options, strict=False)
    return string.Template(prompts[item.kind]).substitute(
        evidence=listed and string.Template(prompts["evidence"]).substitute(extracts=listed),
        question=item.question,
        options="\n".join(f"{letter}. {option}" for letter, option in options),
    )


def _heading(extract: Extract) -> str:
    heading = ", ".join(filter(None, (extract.title, extract.section)))
    return heading and f"({heading}) "
