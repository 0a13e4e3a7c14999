"""`images`, and `up`, `logs` and `down` for debugging."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Sequence

from echo_core.addresses import new_token
from echo_core.digests import sha256
from echo_core.errors import InputError
from echo_core.folders import cache_dir
from echo_core.launcher import APPS, listen
from echo_core.relay import Model
from echo_orchestrator import host
from echo_orchestrator.cli.serving import default_port, service_name
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.containers.engine import call, docker, engine
from echo_orchestrator.containers.images import ensure_images, ensure_node_image
from echo_orchestrator.containers.kit_files import kit_file
from echo_orchestrator.containers.proxying import by_loopback_proxy, pass_proxies
from echo_orchestrator.containers.stack import NOBODY, Stack, container_user

EXAM_A = ("orchestrator", "relay", "firewall", "grader")


def images(*, node: bool) -> None:
    if node:
        say(ensure_node_image(engine()))
        return
    runtime = ensure_images(APPS, engine())
    say(f"Base: {runtime.base}")
    for name, image in runtime.images.items():
        size = int(docker("image", "inspect", "--format={{.Size}}", image.id))
        say(f"{name:14}{image.id}  {size / 1e6:.0f} MB")


def up(given: Sequence[str], port: int | None) -> None:
    names = [service_name(name) for name in given] or list(EXAM_A)
    if port and len(names) > 1:
        raise InputError("A port can be named for one service only.")
    ports = {name: port or default_port(name) for name in names}
    runtime = ensure_images(names, engine())
    stack = _debug_stack()
    stack.folder.mkdir(mode=0o700, exist_ok=True)
    earlier = stack.folder / "grader.token"
    token = earlier.read_text() if earlier.exists() else os.environ.get("ECHO_TOKEN") or new_token()
    running = _published(stack)
    for name in set(names) - set(running):
        listen("127.0.0.1", ports[name]).close()
    secrets = {f"{name}.token": token for name in APPS}
    with contextlib.suppress(InputError):  # the relay says so itself, when a call needs the key
        secrets |= host.keys_for([Model(spec="openrouter/any")])
    stack.write_secrets(secrets)
    stack.variables = {f"ECHO_{name.upper()}_PORT": str(port) for name, port in ports.items()}
    outside = {"relay": host.urls_for(["openrouter/any"]), "firewall": [host.wikipedia_url()]}
    for name, urls in outside.items():
        if not by_loopback_proxy(urls):
            pass_proxies(stack, name, urls)
        elif name in names:
            say(f"The {name} cannot use a proxy on this machine's loopback.", error=True)
    runs = cache_dir() / "debug-runs"
    runs.mkdir(exist_ok=True)
    if container_user() == NOBODY:
        call(["chown", NOBODY, runs], what=f"Lending {runs}")
    stack.settle(runtime, runs, kit_file("images/compose.debug.yaml"))
    call(stack.command("up", "--detach", "--wait", *names), what="Starting the containers")
    say(f"export ECHO_TOKEN={token}")
    for name in names:
        say(f"export ECHO_{name.upper()}_URL=http://127.0.0.1:{ports[name]}")


def logs(given: Sequence[str], *, follow: bool) -> None:
    stack = _debug_stack()
    if not stack.file.exists():
        raise InputError(f"Nothing is up. The logs of runs are in {cache_dir() / 'logs'}.")
    flags = ["--follow"] if follow else []
    subprocess.run(stack.command("logs", *flags, *map(service_name, given)), check=False)


def down() -> None:
    stack = _debug_stack()
    if stack.file.exists():
        call(stack.command("down", "--remove-orphans"), what="Stopping the containers")
    shutil.rmtree(stack.folder, ignore_errors=True)
    say("Nothing is up.")


def _debug_stack() -> Stack:
    """One for each cache folder, and so for each user."""
    return Stack(f"echo-exam-debug-{sha256(bytes(cache_dir()))[:8]}", cache_dir() / "debug")


def _published(stack: Stack) -> list[str]:
    if not stack.file.exists():
        return []
    return call(stack.command("ps", "--services"), what="Listing the containers").split()
