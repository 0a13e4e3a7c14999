"""Chooses where a sitting runs, and opens it there."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Literal, Protocol

from echo_core.errors import Unavailable
from echo_orchestrator.ledger.journal import openings
from echo_orchestrator.options import Order
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.runs.preregistration.tries import admitted
from echo_orchestrator.runtimes import local
from echo_orchestrator.runtimes.needs import fetched, host_llama, left_unused, require_extras

RuntimeName = Literal["local", "compose", "ray", "auto"]


class Attended(Protocol):
    progress: Progress

    async def sit(self) -> None: ...

    def interrupt(self) -> bool:
        """Lets the calls in flight finish. False if none can be, so that the task is cancelled."""


def last_runtime(run: files.Run) -> str:
    first = next(openings(run.folder / files.RECEIPTS), None)
    return first.host.runtime.name if first else "local"


@contextlib.contextmanager
def open_sitting(
    run: files.Run, order: Order, wanted: str, say: Callable[[str], None]
) -> Iterator[Attended]:
    with contextlib.ExitStack() as stack:
        lock_fd = stack.enter_context(run.locked())
        order = stack.enter_context(admitted(run, order))
        if local.container_runtime():  # the host has fetched, and started the neighbours
            say("Runtime: this container and its neighbours.")
            yield stack.enter_context(local.sitting_for(run, order))
            return
        runtime, why = _choose(run) if wanted == "auto" else (wanted, "")
        opening: contextlib.AbstractContextManager[Attended] = local.sitting_for(run, order)
        if runtime == "ray":
            from echo_orchestrator.runtimes.ray import home

            if service := home.service_to_spread(run.exam):
                home.require_ready(service)
                opening = home.sitting_for(run, order, service, say)
            else:
                runtime, why = "local", f", because {home.NOTHING_TO_SPREAD}"
        if runtime == "local":
            require_extras(run.exam)
        stack.enter_context(fetched(run))
        say(f"Runtime: {runtime}{why}.")
        if runtime == "compose":
            from echo_orchestrator.runtimes import compose

            if wanted == "compose" and (unused := left_unused(run.exam)):
                say(unused)
            opening = compose.sitting_for(run, order, lock_fd)
        yield stack.enter_context(opening)


def _choose(run: files.Run) -> tuple[str, str]:
    from echo_orchestrator.runtimes.compose import obstacle

    try:
        why = obstacle(run)
    except Unavailable:
        why = "Docker does not answer (`echo-exam doctor` says more)"
    if build := host_llama(run.exam):
        why = f"the relay's image has only the pinned CPU build of llama.cpp, and here is {build}"
    if why:
        return "local", f", because {why}"
    return "compose", ", because Docker answers (RUNTIME=local overrides)"
