"""The firewall's routes. Verifying needs neither the search libraries nor a network."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from fastapi import FastAPI

from echo_core.firewall import Claims, Search, Searched, Sources, Verdicts
from echo_core.service import create_service
from echo_firewall.verifiers.verify import verify

if TYPE_CHECKING:
    from echo_firewall.search.evidence import Evidence


def create_app(token: str) -> FastAPI:
    opened: list[Evidence] = []

    def evidence() -> "Evidence":
        from echo_firewall.search.evidence import Evidence

        if not opened:
            opened.append(Evidence())
        return opened[0]

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        if opened:
            await opened.pop().aclose()

    app = create_service("firewall", token=token, lifespan=lifespan)

    @app.post("/v1/check")
    async def check(request: Sources) -> Sources:
        await evidence().check(request)
        return request

    @app.post("/v1/search")
    async def search(request: Search) -> Searched:
        return await evidence().search(request)

    @app.post("/v1/verify")
    async def verify_claims(request: Claims) -> Verdicts:
        verdicts = await asyncio.to_thread(
            lambda: tuple(verify(claim, request.policy) for claim in request.claims)
        )
        return Verdicts(verdicts=verdicts)

    return app
