"""The services of a run, known by address and token."""

import contextlib
from collections.abc import AsyncIterator, Mapping
from typing import TypeVar

import httpx

from echo_core.addresses import Address, new_token
from echo_core.client import ServiceClient
from echo_core.errors import Unavailable
from echo_core.launcher import create_app, running
from echo_core.transport import open_http

START_DEADLINE_S = 120

C = TypeVar("C", bound=ServiceClient)


class Services:
    def __init__(self, http: httpx.AsyncClient, addresses: Mapping[str, Address]) -> None:
        self._routes = {name: (http, address) for name, address in addresses.items()}

    def add(self, others: "Services") -> None:
        self._routes |= others._routes

    def __getitem__(self, client: type[C]) -> C:
        return self.at(client.name, client)

    def at(self, name: str, client: type[C]) -> C:
        """At the address of this name, if there is one, and else at its service's."""
        http, address = self._routes.get(name) or self._routes[client.name]
        return client(http, address.url, address.token)

    async def require_up(self) -> None:
        """A service that is first needed late in a run must not fail after money was spent."""
        for name, (http, address) in self._routes.items():
            try:
                health = f"{address.url.rstrip('/')}/health"
                (await http.get(health, timeout=START_DEADLINE_S)).raise_for_status()
            except httpx.HTTPError as error:
                raise Unavailable(
                    f"The {name} at {address.url} does not answer. If the kit started it, "
                    "its log is in the cache folder, under logs/."
                ) from error


@contextlib.asynccontextmanager
async def over_http(addresses: Mapping[str, Address]) -> AsyncIterator[Services]:
    plain = all(address.url.startswith("http://") for address in addresses.values())
    async with open_http(tls=not plain) as http:
        yield Services(http, addresses)


@contextlib.asynccontextmanager
async def in_process(*names: str) -> AsyncIterator[Services]:
    """The same apps with no socket: for pure routes, so that an audit needs no network."""
    token = new_token()
    apps = {name: create_app(name, token) for name in names}
    mounts = {f"http://{name}": httpx.ASGITransport(app) for name, app in apps.items()}
    nowhere = httpx.AsyncBaseTransport()
    async with (
        running(apps.values()),
        httpx.AsyncClient(mounts=mounts, transport=nowhere, trust_env=False) as http,
    ):
        yield Services(http, {name: Address(f"http://{name}", token) for name in names})
