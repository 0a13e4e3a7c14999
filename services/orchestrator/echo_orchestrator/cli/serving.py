"""`serve`."""

import os

from echo_core import extras, launcher
from echo_core.addresses import new_token
from echo_core.errors import InputError
from echo_orchestrator.cli.terminal import say

FIRST_PORT = 8700


def default_port(name: str) -> int:
    return FIRST_PORT + list(launcher.APPS).index(name)


def service_name(given: str) -> str:
    name = given.removeprefix("llm-")
    if name not in launcher.APPS:
        raise InputError(f"There is no service {given!r}. Name one of: {', '.join(launcher.APPS)}.")
    return name


def serve(service: str, port: int | None) -> None:
    name = service_name(service)
    extras.require_for([name])
    token = os.environ.get("ECHO_TOKEN") or new_token()
    with launcher.listen("127.0.0.1", default_port(name) if port is None else port) as listener:
        say(f"The {name} listens on http://127.0.0.1:{listener.getsockname()[1]}")
        if not os.environ.get("ECHO_TOKEN"):
            say(f"Its token: {token}")
        launcher.serve(name, token, listener)
