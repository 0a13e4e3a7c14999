"""Prompts as templates that only substitute, so that a stranger's plan runs no code."""

import string
import tomllib
from collections.abc import Mapping
from pathlib import Path

from echo_core.errors import InputError
from echo_core.suggestions import did_you_mean


def complete(own: Mapping[str, str], defaults: Path) -> dict[str, str]:
    """A plan's own templates, and the kit's for the rest. Each must use the kit's variables."""
    kits: dict[str, str] = tomllib.loads(defaults.read_text("utf-8"))
    for name, text in own.items():
        if name not in kits:
            raise InputError(
                f"There is no prompt {name!r}.{did_you_mean(name, kits)} Use: {', '.join(kits)}. "
                "A key that is no prompt belongs above the plan's first [header]."
            )
        template = string.Template(text)
        variables = sorted(string.Template(kits[name]).get_identifiers())
        if not template.is_valid() or sorted(template.get_identifiers()) != variables:
            wanted = ", ".join(f"${variable}" for variable in variables) or "no variable"
            raise InputError(f"The prompt {name!r} must use exactly {wanted}. Write $$ for a $.")
    return kits | dict(own)


def fill(template: str, **values: object) -> str:
    return string.Template(template).substitute(values)
