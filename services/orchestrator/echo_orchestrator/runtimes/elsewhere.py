"""Services that this process did not start: one in a debugger, or its neighbours in Compose."""

import os
import socket
from collections.abc import Collection, Iterable
from pathlib import Path
from urllib.parse import urlsplit

import tenacity

from echo_core.errors import InputError, Unavailable
from echo_core.transport import loopback_address
from echo_orchestrator.services import Address

START_DEADLINE_S = 60


def addresses(names: Collection[str]) -> dict[str, Address]:
    found = {}
    for name in sorted(names):
        prefix = f"ECHO_{name.upper()}"
        if url := os.environ.get(f"{prefix}_URL"):
            file = os.environ.get(f"{prefix}_TOKEN_FILE")
            own = Path(file).read_text().strip() if file else os.environ.get(f"{prefix}_TOKEN")
            if not (token := own or os.environ.get("ECHO_TOKEN")):
                raise InputError(
                    f"{prefix}_URL is set. Also set ECHO_TOKEN to that {name}'s token."
                )
            found[name] = Address(url, token)
    return found


def wait_for_containers(neighbours: Iterable[Address]) -> None:
    patient = tenacity.Retrying(
        stop=tenacity.stop_after_delay(START_DEADLINE_S),
        wait=tenacity.wait_fixed(0.1),
        reraise=True,
    )
    for url in (address.url for address in neighbours if not loopback_address(address.url)):
        parts = urlsplit(url)
        try:
            patient(socket.create_connection, (parts.hostname, parts.port or 80), 5).close()
        except OSError as error:
            raise Unavailable(f"The container at {url} did not start. See its log.") from error
