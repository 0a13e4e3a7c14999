"""Chooses where a sitting runs, and opens it there."""

import contextlib
from collections.abc import Iterator

from echo_core.errors import Unavailable
from echo_orchestrator.cli.progress import Attended
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.ledger.journal import openings
from echo_orchestrator.options import Order
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runtimes import local
from echo_orchestrator.runtimes.needs import fetched, host_llama, left_unused, require_extras


def last_runtime(run: files.Run) -> str:
    first = next(openings(run.folder / files.RECEIPTS), None)
    return first.host.runtime.name if first else "local"


@contextlib.contextmanager
def open_sitting(run: files.Run, order: Order, wanted: str, lock_fd: int) -> Iterator[Attended]:
    with contextlib.ExitStack() as stack:
        if local.container_runtime():  # the host has fetched, and started the neighbours
            say("Runtime: this container and its neighbours.")
            yield stack.enter_context(local.sitting_for(run, order))
            return
        runtime, why = _choose(run) if wanted == "auto" else (wanted, "")
        if runtime == "ray":
            from echo_orchestrator.runtimes.ray import home

            if service := home.service_to_spread(run.exam):
                home.require_ready(service)
                stack.enter_context(fetched(run))
                say("Runtime: ray.")
                yield stack.enter_context(home.sitting_for(run, order, service, say))
                return
            runtime, why = "local", f", because {home.NOTHING_TO_SPREAD}"
        if runtime == "local":
            require_extras(run.exam)
        stack.enter_context(fetched(run))
        say(f"Runtime: {runtime}{why}.")
        if runtime == "compose":
            from echo_orchestrator.runtimes import compose

            if wanted == "compose" and (unused := left_unused(run.exam)):
                say(unused, error=True)
            yield stack.enter_context(compose.sitting_for(run, order, lock_fd))
        else:
            yield stack.enter_context(local.sitting_for(run, order))


def _choose(run: files.Run) -> tuple[str, str]:
    from echo_orchestrator.containers.engine import engine
    from echo_orchestrator.runtimes.compose import obstacle

    try:
        why = obstacle(run, engine())
    except Unavailable:
        why = "Docker does not answer (`echo-exam doctor` says more)"
    if build := host_llama(run.exam):
        why = f"the relay's image has only the pinned CPU build of llama.cpp, and here is {build}"
    if why:
        return "local", f", because {why}"
    return "compose", ", because Docker answers (RUNTIME=local overrides)"
