"""Compose stacks that tests start by hand, and look into."""

import asyncio
import contextlib
import json
import re
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from echo_core.proxies import loopback_address
from echo_core.transport import HOST_SOCKETS, socket_name
from echo_orchestrator.containers.bridge import bridging
from echo_orchestrator.containers.engine import call, docker, engine
from echo_orchestrator.containers.images import ensure_images
from echo_orchestrator.containers.stack import Stack


@contextlib.contextmanager
def new_stack(given_secrets):
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(f"echo-test-{secrets.token_hex(4)}", Path(folder))
        stack.write_secrets(given_secrets)
        (stack.folder / "run").mkdir()
        yield stack


@contextlib.contextmanager
def started(stack, names, *overlays):
    """Gives what Docker knows of each service, once all are healthy."""
    for name in names:
        stack.overlay.setdefault(name, {})["healthcheck"] = {"interval": "5s"}
    stack.settle(ensure_images(names, engine()), stack.folder / "run", *overlays)
    try:
        call(stack.command("up", "--detach", "--wait", *names), what="Starting the stack")
        found = docker("inspect", *(f"{stack.project}-{name}-1" for name in names))
        yield dict(zip(names, json.loads(found), strict=True))
    finally:
        call(stack.command("down", "--timeout", "0"), what="Ending the stack")


def inside(container, code, *args):
    return docker("exec", container["Id"], "python3", "-I", "-S", "-c", code, *args).strip()


async def follow_the_page(out, provider_url, *, load=True):
    """The page's commands as they stand. An overlay leads the relay to this test's provider."""
    (path,) = out.glob("*.zip")
    folder = out / path.stem
    shutil.unpack_archive(path, folder)
    commands = "".join(re.findall(r"```sh\n(.*?)```", (folder / "README.md").read_text(), re.S))
    commands = commands if load else re.sub(r"docker load .*\n", "", commands)
    services = yaml.safe_load((folder / "compose.yaml").read_text())["services"]
    with tempfile.TemporaryDirectory() as sockets:
        Path(sockets).chmod(0o755)  # noqa: ASYNC240 - nothing else runs yet
        overlay = {"services": {"relay": {"volumes": [f"{sockets}:{HOST_SOCKETS}:ro"]}}}
        (out / "overlay.yaml").write_text(yaml.safe_dump(overlay))
        urls = [provider_url] if provider_url else []
        async with bridging({Path(sockets, socket_name(u)): loopback_address(u) for u in urls}):
            laid_over = out / "overlay.yaml" if provider_url else ""
            command = ["env", f"ECHO_OVERLAY={laid_over}", "sh", "-ec", commands]
            done = await asyncio.to_thread(
                subprocess.run, command, cwd=folder, capture_output=True, text=True
            )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The audit passed." in done.stdout
    (rerun,) = (out / "reruns").iterdir()
    return services, rerun
