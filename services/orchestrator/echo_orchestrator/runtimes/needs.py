"""What a run needs from the machine that it starts on."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from echo_core import extras
from echo_core.addresses import named_addresses
from echo_core.errors import EchoError
from echo_orchestrator import host
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.preflight import models_of


@contextlib.contextmanager
def fetched(run: Run) -> Iterator[None]:
    """A partial run keeps what was fetched, for its resume."""
    run.exam.fetch(run.read_items)
    yield
    if run.read_report().summary.status == "complete":
        run.exam.tidy(run.read_items)


def require_extras(exam: AnyExam) -> None:
    """For the services that the `local` runtime would start."""
    extras.require_for(exam.services() - named_addresses(exam.services()).keys())


def specs(exam: AnyExam) -> list[str]:
    return [model.spec for model in models_of(exam)]


def fetch_models(exam: AnyExam, *, with_server: bool) -> dict[str, Path]:
    """Brings local models onto this machine, and returns their weights' files by spec."""
    paths = {spec: host.prepare_model(spec, with_server=with_server) for spec in specs(exam)}
    return {spec: path for spec, path in paths.items() if path}


def host_llama(exam: AnyExam) -> str | None:
    """The llama.cpp that its models would get on this machine, if the relay's image lacks it."""
    if "relay" not in exam.services() or named_addresses(["relay"]):
        return None
    return host.host_build(specs(exam))


def left_unused(exam: AnyExam) -> str | None:
    """For a run in containers, which a broken program on this machine does not stop."""
    with contextlib.suppress(EchoError):
        if build := host_llama(exam):
            return (
                f"The relay's image runs llama.cpp on the CPU, so {build} is left unused. "
                "`--runtime local` uses it."
            )
    return None


def outside_urls(exam: AnyExam) -> dict[str, list[str]]:
    """For each service, the addresses that it calls."""
    urls = {
        "relay": host.urls_for(specs(exam)),
        "firewall": [host.wikipedia_url()] if exam.searches_wikipedia() else [],
    }
    return {name: found for name, found in urls.items() if name in exam.services()}
