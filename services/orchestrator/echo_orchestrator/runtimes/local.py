"""The `local` runtime: one child process serves the apps that a plan needs, on loopback."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from echo_core.errors import InputError
from echo_core.folders import cache_dir
from echo_core.launcher import listen
from echo_orchestrator.folder import Run
from echo_orchestrator.provenance import Runtime
from echo_orchestrator.runtimes.fetching import fetch_models
from echo_orchestrator.services import Address, new_token


def overrides(names: Collection[str]) -> dict[str, Address]:
    """Services that the user runs apart, such as one in a debugger."""
    addresses = {}
    for name in sorted(names):
        prefix = f"ECHO_{name.upper()}"
        if url := os.environ.get(f"{prefix}_URL"):
            token = os.environ.get(f"{prefix}_TOKEN") or os.environ.get("ECHO_TOKEN")
            if not token:
                raise InputError(
                    f"{prefix}_URL is set. Also set ECHO_TOKEN to that {name}'s token."
                )
            addresses[name] = Address(url, token)
    return addresses


def log_path(label: str) -> Path:
    """Outside the run folder, because services still write after the seal."""
    path = cache_dir() / "logs" / f"{label}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@contextlib.contextmanager
def runtime_for(run: Run) -> Iterator[tuple[dict[str, Address], Runtime]]:
    names = run.exam.services()
    elsewhere = tuple(overrides(names))
    if "relay" not in elsewhere:
        fetch_models(run.exam, with_server=True)
    with start(names, run.folder.absolute().name) as addresses:
        yield addresses, Runtime(name="local", elsewhere=elsewhere)


@contextlib.contextmanager
def start(names: Collection[str], label: str) -> Iterator[dict[str, Address]]:
    """The socket listens before the child is up, so early requests simply wait."""
    addresses = overrides(names)
    tokens = {name: new_token() for name in sorted(names) if name not in addresses}
    if not tokens:
        yield addresses
        return
    with listen("127.0.0.1", 0) as listener, log_path(label).open("ab") as log:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        orders = json.dumps({"fd": listener.fileno(), "tokens": tokens})
        # Its own process group keeps Ctrl-C away from the calls in flight.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "echo_core.launcher"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    with child:
        try:
            assert child.stdin
            os.write(child.stdin.fileno(), orders.encode() + b"\n")
            yield addresses | {name: Address(f"{url}/{name}", t) for name, t in tokens.items()}
        finally:
            # Nothing in the group holds state, so there is nothing to wait for.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
