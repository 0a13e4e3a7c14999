"""Where a service is, as the environment names it."""

import os
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from echo_core.errors import InputError


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(repr=False)


def named_addresses(names: Collection[str]) -> dict[str, Address]:
    """Those of the services that have an `ECHO_<NAME>_URL`."""
    found = {}
    for name in sorted(names):
        prefix = f"ECHO_{name.upper()}"
        if url := os.environ.get(f"{prefix}_URL"):
            file = os.environ.get(f"{prefix}_TOKEN_FILE")
            own = Path(file).read_text().strip() if file else os.environ.get(f"{prefix}_TOKEN")
            if not (token := own or os.environ.get("ECHO_TOKEN")):
                raise InputError(f"{prefix}_URL is set. Also set ECHO_TOKEN to its token.")
            found[name] = Address(url, token)
    return found


def new_token() -> str:
    return secrets.token_hex(24)
