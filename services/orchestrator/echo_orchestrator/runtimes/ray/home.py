"""The command's end of the `ray` runtime. It starts the driver, and imports no Ray."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from echo_core import extras
from echo_core.addresses import Address, named_addresses, new_token
from echo_core.digests import sha256
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_core.launcher import listen
from echo_orchestrator.exam import AnyExam
from echo_orchestrator.inputs.plan_files import read_plan, shipped_names
from echo_orchestrator.ledger.provenance import Cluster, Runtime, source_sha256
from echo_orchestrator.ledger.terms import MAX_CONCURRENCY, Limits
from echo_orchestrator.options import Order
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.sitting import Sitting
from echo_orchestrator.runtimes import local
from echo_orchestrator.runtimes.needs import fetch_models, specs
from echo_orchestrator.runtimes.ray.quiet import QUIET, home_for_a_node
from echo_orchestrator.runtimes.ray.terms import CALLS_A_REPLICA, News, Orders, named_address

NOTHING_TO_SPREAD = (
    "this run has nothing for Ray to spread (MEMORIA-X's batches, ARC-AGI-2's programs or the "
    "models of `reads`), so all stays on this machine"
)
ON_LOOPBACK = {
    "RAY_AUTH_MODE": "token",  # or any user of this machine could run code through Ray's ports
    "RAY_worker_niceness": "0",  # as on `local`: at Ray's 15, other work starves the replicas
}
END_S = 30

Say = Callable[[str], None]


def service_to_spread(exam: AnyExam) -> str | None:
    service = (exam.spread() or "").partition("/")[0]
    return service if service in exam.services() - named_addresses(exam.services()).keys() else None


def require_ready(service: str) -> None:
    address = named_address()
    extras.require("ray")
    if not address:
        extras.require_for([service])


@contextlib.contextmanager
def sitting_for(run: Run, order: Order, service: str, say: Say) -> Iterator[Sitting]:
    apart = named_addresses(run.exam.services())
    if "relay" in run.exam.services() - apart.keys():
        fetch_models(run.exam, with_server=True)
    limits = order.applied_to(run.frozen.limits)
    follows = order.concurrency is None and follows_the_cluster(run.exam, limits)
    spread = run.exam.spread() or service
    most = MAX_CONCURRENCY if follows else limits.concurrency
    with (
        spreading(service, most, limits.tries, local.log_path(run.folder), say) as (there, cluster),
        local.services_for(run.exam.services(), run.folder, {spread: there}) as addresses,
    ):
        if follows:
            order = order.model_copy(update={"concurrency": calls_at_once(cluster, limits)})
        nodes = sum(kind.count for kind in cluster.nodes)
        say(f"Ray {cluster.ray}. Nodes: {nodes}. Replicas of the {service}: {cluster.replicas}.")
        if cluster.replicas < cluster.cpus:
            say(f"The cluster has {cluster.cpus} CPUs, but --concurrency is {most}.")
        runtime = Runtime(name="ray", elsewhere=tuple(apart), cluster=cluster)
        yield Sitting(run, order, addresses, runtime)


def follows_the_cluster(exam: AnyExam, limits: Limits) -> bool:
    """Not where a provider would get the calls too, or where the user chose their number."""
    name = exam.plan.name
    default = read_plan(name).limits if name in shipped_names() else Limits()
    return not specs(exam) and limits.concurrency == default.concurrency


def calls_at_once(cluster: Cluster, limits: Limits) -> int:
    return min(max(limits.concurrency, CALLS_A_REPLICA * cluster.replicas), MAX_CONCURRENCY)


@contextlib.contextmanager
def spreading(
    service: str, most_replicas: int, tries: int, log: Path, say: Say
) -> Iterator[tuple[Address, Cluster]]:
    """Serves `service` from the cluster that `RAY_ADDRESS` names, or from a new one."""
    address, token = named_address(), new_token()
    say(f"Joining the cluster at {address}…" if address else "Starting Ray on loopback…")
    ours, theirs = socket.socketpair()
    # Not under TMPDIR: Ray's sockets lie deep in this folder, and their paths must be short.
    scratch = tempfile.TemporaryDirectory(prefix="echo-", dir="/tmp", ignore_cleanup_errors=True)
    with scratch, ours, ours.makefile("rb") as lines:
        with theirs, listen("127.0.0.1", 0) as listener, log.open("ab") as output:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            orders = Orders(
                address=address,
                scratch=scratch.name,
                listener_fd=listener.fileno(),
                service=service,
                token_sha256=sha256(token.encode()),
                source_sha256=source_sha256(),
                most_replicas=most_replicas,
                tries=tries,
            )
            ours.sendall(orders.model_dump_json().encode() + b"\n")
            driver = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.driver"],
                env=environment(address, Path(scratch.name)),
                cwd="/",
                stdin=theirs.fileno(),
                stdout=output,
                stderr=output,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        try:
            yield Address(url, token), _ready(lines, log, say)
        finally:
            _end(driver, ours)


def environment(address: str | None, scratch: Path) -> dict[str, str]:
    """All that the driver gets, and so all that a loopback cluster inherits."""
    kept = ("PATH", "LANG", "LC_", "PYTHONPATH", *(("HOME", "RAY_") if address else ()))
    env = {name: value for name, value in os.environ.items() if name.startswith(kept)}
    if "PYTHONPATH" in env:  # the driver has another working folder
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, env["PYTHONPATH"].split(":")))
    if address:
        return env | QUIET
    return (
        env | QUIET | home_for_a_node(scratch) | ON_LOOPBACK | {"ECHO_CACHE_DIR": str(cache_dir())}
    )


def _ready(lines: Iterator[bytes], log: Path, say: Say) -> Cluster:
    with contextlib.suppress(ConnectionError):
        for news in map(News.model_validate_json, lines):
            if news.ready:
                return news.ready
            if news.refusal:
                raise InputError(news.refusal)
            say(news.remark or "")
    raise Unavailable(
        f"Ray ended while it started, and {log} says why. From a machine that is no node of the "
        "cluster, RAY_ADDRESS must begin with ray://."
    )


def _end(driver: subprocess.Popen[bytes], channel: socket.socket) -> None:
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        channel.shutdown(socket.SHUT_WR)
        driver.wait(END_S)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(driver.pid, signal.SIGKILL)
    driver.wait()
