"""The `compose` runtime: the host fetches the inputs, and containers do the rest."""

import asyncio
import contextlib
import os
import posixpath
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from echo_core import errors
from echo_core.addresses import Address, named_addresses
from echo_core.errors import InputError, Unavailable
from echo_core.folders import cache_dir
from echo_core.launcher import CALLS
from echo_core.proxies import loopback_address
from echo_core.transport import HOST_SOCKETS, socket_name
from echo_orchestrator import host
from echo_orchestrator.containers import engine as engines
from echo_orchestrator.containers.bridge import bridging
from echo_orchestrator.containers.images import ensure_images, unfit
from echo_orchestrator.containers.proxying import by_loopback_proxy, pass_proxies
from echo_orchestrator.containers.stack import NOBODY, Stack, container_user
from echo_orchestrator.options import Order
from echo_orchestrator.report.text import listed
from echo_orchestrator.runs.engine import Progress
from echo_orchestrator.runs.folder import Run
from echo_orchestrator.runs.preflight import models_of
from echo_orchestrator.runtimes.inside import Update
from echo_orchestrator.runtimes.local import log_path
from echo_orchestrator.runtimes.needs import fetch_models, outside_urls, specs

JANITOR = Path(engines.__file__).with_name("janitor.sh")
MODEL_OVERHEAD_BYTES = 4 * 2**30


def obstacle(run: Run) -> str | None:
    """Why this run cannot use Compose here. Raises Unavailable if Docker does not answer."""
    if packages := run.exam.plan.packages:
        return f"no image has {listed(packages)}"
    on_host = any(spec.startswith("claude-code/") for spec in specs(run.exam))
    if on_host and not named_addresses(["relay"]):
        return (
            "the `claude` program and its login are on this machine, not in the relay's image "
            "(to keep the rest in containers, start `ECHO_TOKEN=t echo-exam serve llm-relay`, "
            "and run with ECHO_TOKEN=t and ECHO_RELAY_URL set to the address that it prints)"
        )
    engine = engines.engine()
    if engine.rootless:
        return "a rootless engine cannot write the run folder as you"
    if not engine.shares_kernel and any(_on_loopback(run).values()):
        return "containers in a virtual machine cannot reach this machine's loopback"
    if any(urlsplit(url).scheme == "https" for urls in _on_loopback(run).values() for url in urls):
        return "containers reach this machine's loopback by plain HTTP only, not by https"
    if any(map(by_loopback_proxy, _going_out(run).values())):
        return "containers cannot use a proxy on this machine's loopback"
    return unfit(engine)


def _going_out(run: Run) -> dict[str, list[str]]:
    apart = named_addresses(run.exam.services())
    return {name: found for name, found in outside_urls(run.exam).items() if name not in apart}


def _on_loopback(run: Run) -> dict[str, dict[str, tuple[str, int]]]:
    """For each container, the URLs on the host's loopback that it must reach, and their ports."""
    apart = named_addresses(run.exam.services())
    urls = _going_out(run)
    for caller, called in _callers(run.exam.services() - apart.keys(), apart).items():
        urls[caller] = [address.url for address in called.values()]
    return {
        name: {url: target for url in found if (target := loopback_address(url))}
        for name, found in urls.items()
    }


def _callers(started: Collection[str], apart: dict[str, Address]) -> dict[str, dict[str, Address]]:
    """For each container that calls other services, those of them that run apart."""
    calls = {caller: called for caller, called in CALLS.items() if caller in started}
    return {
        caller: {name: apart[name] for name in called if name in apart}
        for caller, called in (calls | {"orchestrator": tuple(apart)}).items()
    }


class ComposeSitting:
    """A sitting in the orchestrator's container, seen from the host."""

    def __init__(self, stack: Stack, order: Order, services: list[str]) -> None:
        self.stack = stack
        self.order = order
        self.services = services
        self.container = f"{stack.project}-orchestrator"
        self.sockets: dict[Path, tuple[str, int]] = {}
        self.progress = Progress()

    def interrupt(self) -> bool:
        if self.progress.total:
            self._signal("TERM")
        return bool(self.progress.total)

    async def sit(self) -> None:
        async with bridging(self.sockets):
            if self.services:
                up = self.stack.command("up", "--detach", "--no-deps", *self.services)
                await asyncio.to_thread(engines.call, up, what="Starting the containers")
            with tempfile.TemporaryFile("w+") as log:
                last = await self._follow(log.fileno())
                log.seek(0)
                said = log.read()
        if last is None:
            raise engines.failure("Starting the orchestrator's container", said)
        if not last.ended:
            raise Unavailable(f"The orchestrator's container died. {said[-600:]}".strip())
        if last.error:
            raise getattr(errors, last.error_type)(last.error)

    async def _follow(self, log_fd: int) -> Update | None:
        inside = [
            "python3",
            "-m",
            "echo_orchestrator.runtimes.inside",
            self.order.model_dump_json(),
        ]
        flags = ["-T", "--no-deps", f"--name={self.container}"]
        client = await asyncio.create_subprocess_exec(
            *self.stack.command("run", *flags, "orchestrator", *inside),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log_fd,
            start_new_session=True,
        )
        assert client.stdout
        last = None
        try:
            async for line in client.stdout:
                last = Update.model_validate_json(line)
                last.show_in(self.progress)
        except asyncio.CancelledError:
            client.kill()
            self._signal("KILL")
            raise
        finally:
            await client.wait()
        return last

    def _signal(self, name: str) -> None:
        with contextlib.suppress(Unavailable):  # it may have ended already
            engines.docker("kill", f"--signal={name}", self.container)


@contextlib.contextmanager
def sitting_for(run: Run, order: Order, lock_fd: int) -> Iterator[ComposeSitting]:
    if why := obstacle(run):
        raise InputError(f"Compose cannot be used: {why}. Use {engines.LOCAL}.")
    engine, apart = engines.engine(), named_addresses(run.exam.services())
    services = sorted(run.exam.services() - apart.keys())
    given = {f"{name}.token": address.token for name, address in apart.items()}
    weights = {}
    if "relay" in services:
        given |= host.keys_for(models_of(run.exam))
        weights = fetch_models(run.exam, with_server=False)
    runtime = ensure_images([*services, "orchestrator"], engine)
    engines.compose_command()

    # Where it can be had, a folder in memory keeps the secrets off the disk.
    home = os.environ.get("XDG_RUNTIME_DIR") if engine.shares_kernel else cache_dir()
    with tempfile.TemporaryDirectory(prefix="echo-", dir=home) as folder:
        stack = Stack(f"echo-exam-{secrets.token_hex(4)}", Path(folder))
        sitting = ComposeSitting(stack, order, services)
        with _janitor(sitting, run, lock_fd):
            stack.write_secrets(given)
            _mount_weights(stack, weights)
            _open_to_host(sitting, run)
            for service, urls in _going_out(run).items():
                pass_proxies(stack, service, urls)
            for caller, called in _callers(services, apart).items():
                for name, address in called.items():
                    stack.set_variable(caller, f"ECHO_{name.upper()}_URL", address.url)
            stack.settle(runtime.model_copy(update={"elsewhere": tuple(apart)}), run.folder)
            yield sitting


def _mount_weights(stack: Stack, weights: dict[str, Path]) -> None:
    """A file outside the cache appears in the relay under the very name that the spec gives."""
    sizes = (sum(part.stat().st_size for part in host.parts_of(path)) for path in weights.values())
    largest = max(sizes, default=0)
    stack.variables["ECHO_RELAY_MEMORY"] = str(MODEL_OVERHEAD_BYTES + largest * 3 // 2)
    mounts: dict[Path, Path] = {}
    for spec, path in weights.items():
        name = spec.removeprefix("llama/")
        given = Path(name).expanduser().absolute()
        inside = Path(posixpath.normpath(posixpath.join("/tmp", name.removeprefix("~/"))))
        if given.is_file() or given == path.parent:
            folder = inside.parent if given.is_file() else inside
            mounts |= {folder / part.name: part for part in host.parts_of(path)}
    for target, part in mounts.items():
        stack.mount("relay", part, str(target))
        stack.overlay["relay"]["working_dir"] = "/tmp"


def _open_to_host(sitting: ComposeSitting, run: Run) -> None:
    for service, targets in _on_loopback(run).items():
        if targets:
            folder = sitting.stack.folder / service
            folder.mkdir()
            folder.chmod(0o755)
            sitting.stack.mount(service, folder, str(HOST_SOCKETS))
            sitting.sockets |= {folder / socket_name(url): at for url, at in targets.items()}


@contextlib.contextmanager
def _janitor(sitting: ComposeSitting, run: Run, lock_fd: int) -> Iterator[None]:
    """It holds the run's lock too, so no resume begins while containers still work."""
    found = run.folder.stat()
    lend = container_user() == NOBODY
    owner = f"{found.st_uid}:{found.st_gid}" if lend else ""
    log = log_path(run.folder)
    arguments = [sitting.stack.folder, sitting.container, log, run.folder.absolute(), owner]
    with subprocess.Popen(
        ["sh", JANITOR, *map(str, arguments), *sitting.stack.command()],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock_fd],
        start_new_session=True,
    ) as janitor:
        if lend:
            engines.call(["chown", "-R", NOBODY, run.folder.absolute()], what="Lending the run")
        yield
    if janitor.returncode:
        print(f"Containers of {sitting.stack.project} may be left. See {log}.", file=sys.stderr)
