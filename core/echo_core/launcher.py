"""Starts services, which it knows by import string alone.

`python -m echo_core.launcher --container` serves the one that its image names.
`python -m echo_core.launcher` serves several for the `local` runtime. That sends two lines on
standard input, the tokens of the likely services and later its orders, and closes it to end them.
"""

import asyncio
import contextlib
import functools
import json
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import AsyncIterator, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from echo_core import interpreter
from echo_core.errors import InputError
from echo_core.probe import CONTAINER_PORT

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI
    from starlette.types import ASGIApp

APPS = {
    "orchestrator": "echo_orchestrator.app:create_app",
    "relay": "echo_relay.app:create_app",
    "firewall": "echo_firewall.app:create_app",
    "grader": "echo_grader.app:create_app",
    "guard": "echo_firewall.guard.app:create_app",
    "harness": "echo_grader.harness.app:create_app",
    "workspace": "echo_sandbox.workspace.app:create_app",
    "memx": "echo_memx.app:create_app",
    "sandbox": "echo_sandbox.programs.app:create_app",
    "games": "echo_sandbox.games.app:create_app",
}
CALLS = {"guard": ("workspace",)}
"""The services that a service calls. The orchestrator calls all."""
APART = ("harness", "workspace", "sandbox", "games")
"""These run foreign code, so on the `local` runtime each has its own process, with no keys."""
USE_DOCKER = ("harness", "workspace")
KEEPALIVE_S = 3600
"""Clients close idle connections first, so that no request meets a closing one."""
GRACE_S = 2


def create_app(name: str, token: str) -> "FastAPI":
    app: FastAPI = resolve_name(APPS[name])(token)
    return app


_app_made_once = functools.cache(create_app)


@contextlib.asynccontextmanager
async def running(apps: Iterable["FastAPI"]) -> AsyncIterator[None]:
    """Starts and ends apps that no server runs directly."""
    async with contextlib.AsyncExitStack() as stack:
        for app in apps:
            await stack.enter_async_context(app.router.lifespan_context(app))
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(
            f"Cannot listen on port {port}: {cause}. Stop what holds it, or name another."
        ) from error


def serve(name: str, token: str, listener: socket.socket) -> None:
    _server(create_app(name, token)).run([listener])


def _server(app: "ASGIApp") -> "uvicorn.Server":
    import uvicorn

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("echo").setLevel(logging.INFO)
    config = uvicorn.Config(
        app,
        loop="asyncio",  # Ray brings uvloop, which cannot start the relay's programs
        log_config=None,
        access_log=False,
        ws="none",
        proxy_headers=False,
        timeout_keep_alive=KEEPALIVE_S,
        timeout_graceful_shutdown=GRACE_S,
    )
    return uvicorn.Server(config)


def _together(tokens: Mapping[str, str]) -> "ASGIApp":
    """Each service under `/NAME`, with its own token."""
    from starlette.routing import Mount, Router

    apps = {name: _app_made_once(name, token) for name, token in tokens.items()}
    mounts = [Mount(f"/{name}", app) for name, app in apps.items()]
    return Router(mounts, lifespan=lambda _: running(apps.values()))


def _serve_in_container() -> None:
    from echo_core.service import TokenSha256

    token: str = TokenSha256(os.environ.get("ECHO_TOKEN_SHA256", ""))
    token = token or Path(os.environ["ECHO_TOKEN_FILE"]).read_text().strip()
    serve(os.environ["ECHO_SERVICE"], token, listen("0.0.0.0", CONTAINER_PORT))


def _serve_for_parent() -> None:
    import_module("uvicorn")
    for name, token in json.loads(sys.stdin.readline() or "{}").items():
        _app_made_once(name, token)  # the orders may be a while in coming
    if not (line := sys.stdin.readline()):
        return
    orders = json.loads(line)
    with Path(orders["log"]).open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    server = _server(_together(orders["tokens"]))

    def end_with_parent() -> None:
        sys.stdin.read()
        server.should_exit = True

    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        asyncio.run(server.serve([socket.socket(fileno=orders["fd"])]))
    except Exception:
        logging.exception("The services failed.")
    # The parent may have been killed, and then nobody else ends what the services started.
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    interpreter.tune()
    if sys.argv[1:] == ["--container"]:
        _serve_in_container()
    else:
        _serve_for_parent()
