"""The `local` runtime: one child process serves the apps that a plan needs, on loopback."""

import contextlib
import os
import socket
import threading
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Set
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import tenacity
from pydantic import ValidationError

from echo_core.addresses import Address, named_addresses
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_core.game_files import UNCONFINED, unconfined_allowed
from echo_core.launcher import APART, CALLS, USE_DOCKER
from echo_core.proxies import loopback_address
from echo_orchestrator import host
from echo_orchestrator.ledger.provenance import Runtime
from echo_orchestrator.options import Order
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.rescore import Rescoring
from echo_orchestrator.runs.sitting import Sitting
from echo_orchestrator.runtimes.child import child_with
from echo_orchestrator.runtimes.needs import fetch_models
from echo_orchestrator.services import Services, in_process, over_http

START_DEADLINE_S = 60
UNCONFINED_GAMES = (
    f"The user set {UNCONFINED}=1: if the machine could not confine the games, they ran with the "
    "user's rights to files and the network, and could have changed this run."
)

T = TypeVar("T")
Serve = Callable[[Set[str], Path], contextlib.AbstractContextManager[dict[str, Address]]]


def log_path(run_folder: Path) -> Path:
    """Outside the run folder, because services still write after the seal."""
    path = cache_dir() / "logs" / f"{run_folder.absolute().name}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def container_runtime() -> Runtime | None:
    """What the host tells the orchestrator's container of its runtime. None anywhere else."""
    described = os.environ.get("ECHO_RUNTIME")
    try:
        return Runtime.model_validate_json(described) if described else None
    except ValidationError:
        raise InputError(
            "ECHO_RUNTIME is for the kit's own containers. Unset it, and choose with --runtime."
        ) from None


def runs_elsewhere(service: str) -> bool:
    """Whether the user started it apart. A container's neighbours have addresses too."""
    described = container_runtime()
    return service in (described.elsewhere if described else named_addresses([service]))


@contextlib.contextmanager
def sitting_for(run: Run, order: Order, serve: Serve | None = None) -> Iterator[Sitting]:
    """A sitting in this process."""
    apart = named_addresses(run.exam.services())
    unconfined = "games" in run.exam.services() and unconfined_allowed()
    notes = (UNCONFINED_GAMES,) if unconfined else ()
    runtime = Runtime(name="local", elsewhere=tuple(apart), notes=notes)
    if described := container_runtime():
        runtime = described
        wait_for_containers(apart.values())
    if "relay" in run.exam.services() - apart.keys():
        fetch_models(run.exam, with_server=True)
    with (serve or services_for)(run.exam.services(), run.folder) as addresses:
        yield Sitting(run, order, addresses, runtime)


@contextlib.contextmanager
def rescoring_for(run: Run, order: Order, *, judging: bool) -> Iterator[Rescoring]:
    """Only a judge needs a service outside this process."""
    names = {"relay"} if judging else set()
    apart = named_addresses(names)
    for judge in run.exam.judges() if names - apart.keys() else ():
        host.prepare_model(judge.spec, with_server=True)
    with services_for(names, run.folder) as addresses:
        yield Rescoring(run, order, addresses, Runtime(name="local", elsewhere=tuple(apart)))


@contextlib.contextmanager
def services_for(
    names: Set[str], run_folder: Path, started: dict[str, Address] | None = None
) -> Iterator[dict[str, Address]]:
    addresses = named_addresses(names) | (started or {})
    own = set(names) - addresses.keys()
    with contextlib.ExitStack() as stack:
        for name in sorted(own.intersection(APART)):
            env = (_podman_host() if name in USE_DOCKER else {}) | _without_secrets()
            addresses |= stack.enter_context(_serving([name], run_folder, env))
        if together := own.difference(APART):
            env = dict(os.environ)
            for name in {called for caller in together for called in CALLS.get(caller, ())}:
                env[f"ECHO_{name.upper()}_URL"] = addresses[name].url
                env[f"ECHO_{name.upper()}_TOKEN"] = addresses[name].token
            addresses |= stack.enter_context(_serving(together, run_folder, env))
        yield addresses


class KeptServices:
    """Services that outlive a sitting, with their models loaded, while the environment stays."""

    def __init__(self) -> None:
        self._lock, self._open = threading.Lock(), contextlib.ExitStack()
        self._started: tuple[object, dict[str, Address]] | None = None

    @contextlib.contextmanager
    def serve(self, names: Set[str], _: Path) -> Iterator[dict[str, Address]]:
        with self._lock:
            wanted = set(names), dict(os.environ)
            if not self._started or self._started[0] != wanted or not _answer(self._started[1]):
                self.close()
                self._started = wanted, self._open.enter_context(services_for(names, Path("kept")))
            addresses = self._started[1]
        yield addresses

    def close(self) -> None:
        self._started = None
        self._open.close()


def _answer(addresses: dict[str, Address]) -> bool:
    """A child that has died has closed its socket."""
    try:
        for target in {loopback_address(one.url) for one in addresses.values()}:
            if target:
                socket.create_connection(target, 5).close()
    except OSError:
        return False
    return True


async def using(work: Callable[[Services], Awaitable[T]], *names: str) -> T:
    """Services in this process. As in a run, one that the user started is used."""
    if not named_addresses(names):
        async with in_process(*names) as services:
            return await work(services)
    with services_for(set(names), Path("rows")) as addresses:
        async with over_http(addresses) as services:
            return await work(services)


def _podman_host() -> dict[str, str]:
    from echo_orchestrator.containers.engine import engine

    with contextlib.suppress(Unavailable):  # the exam's own check names the cause
        if path := engine().socket:
            return {"DOCKER_HOST": f"unix://{path}"}
    return {}


def _without_secrets() -> dict[str, str]:
    kept: tuple[str, ...] = ("PATH", "HOME", "LANG", "LC_", "TMPDIR", "PYTHONPATH", "DOCKER_")
    kept += ("ECHO_GAME_STEP_S", UNCONFINED)
    env = {name: value for name, value in os.environ.items() if name.startswith(kept)}
    return env | {"ECHO_CACHE_DIR": str(cache_dir())}


@contextlib.contextmanager
def _serving(
    names: Collection[str], run_folder: Path, env: dict[str, str]
) -> Iterator[dict[str, Address]]:
    with contextlib.closing(child_with(env)) as child:
        yield child.serve(names, log_path(run_folder))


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
