"""One of the kit's services in one of Ray's processes."""

import contextlib
import os
import platform
import secrets
from pkgutil import resolve_name
from typing import Any

import httpx

from echo_core import extras
from echo_core.client import CALL_ID_HEADER
from echo_core.folders import cache_dir
from echo_core.launcher import APPS, running
from echo_orchestrator import host
from echo_orchestrator.ledger.provenance import Nodes, source_sha256
from echo_orchestrator.runtimes.ray.terms import SAME_IMAGE, Reply

OPTIONS: dict[str, dict[str, Any]] = {"memx": {"in_process": True}, "firewall": {"readers": 1}}
"""A replica has one CPU, so it needs no pool."""


class Unfit(Exception):
    """This node must not take the run's work. The message goes on from "The node X"."""


class Replica:
    def __init__(self, service: str, home_sha256: str) -> None:
        # Also for a node that joins during the run, which no survey has seen.
        if source_sha256() != home_sha256:
            raise Unfit(
                f"has other source of the kit ({source_sha256()[:12]}) than this machine "
                f"({home_sha256[:12]}), so its results would be of other code. {SAME_IMAGE}"
            )
        if (extra := extras.OF_SERVICE.get(service)) and not extras.installed(extra):
            raise Unfit(f"lacks the kit's `{extra}` extra. {SAME_IMAGE}")
        if service == "firewall" and not host.readers_are_ready():
            raise Unfit(
                "lacks the weights of `reads`. Copy the folder `readers`, in which `echo-exam "
                f"weights` puts them here, to {cache_dir() / 'readers'} there, or mount it."
            )
        token = secrets.token_hex(24)  # never leaves this process
        self._app = resolve_name(APPS[service])(token, **OPTIONS.get(service, {}))
        self._http = httpx.AsyncClient(
            transport=httpx.ASGITransport(self._app),
            base_url="http://replica",
            headers={"authorization": f"Bearer {token}", "content-type": "application/json"},
            trust_env=False,
        )
        self.held = contextlib.AsyncExitStack()

    async def reconfigure(self, _: object = None) -> None:
        """Serve calls this once, before it sends the replica any work."""
        await self.held.enter_async_context(running([self._app]))
        if refusal := (await self._http.get("/health")).json().get("refusal"):
            cause = refusal.partition(" Use `--runtime")[0].partition(": ")[2]
            raise Unfit(f"cannot confine foreign code: {cause} {SAME_IMAGE}")

    async def call(self, route: str, call_id: str, body: bytes) -> Reply:
        headers = {CALL_ID_HEADER: call_id}
        response = await self._http.post(f"/v1/{route}", content=body, headers=headers)
        return response.status_code, response.content


async def try_here(service: str, home_sha256: str) -> Nodes | str:
    """Starts the service as a replica would. Gives what this node is, or why it is unfit."""
    try:
        replica = Replica(service, home_sha256)
        async with replica.held:
            await replica.reconfigure()
    except Unfit as error:
        return str(error)
    return Nodes(
        image=os.environ.get("ECHO_IMAGE"),
        source_sha256=source_sha256(),
        platform=f"{platform.system().lower()}/{platform.machine()}",
        python=platform.python_version(),
    )
