"""The firewall's routes. Verdicts need no search libraries, no weights and no network."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from fastapi import FastAPI

from echo_core.firewall import Claims, Search, Searched, Sources, Verdict, Verdicts
from echo_core.reader import Inquiry, Read, Scoring
from echo_core.service import create_service
from echo_firewall.verifiers.reads.scoring import score
from echo_firewall.verifiers.verify import verify

if TYPE_CHECKING:
    from echo_firewall.search.evidence import Evidence

MAX_READERS = 8


def create_app(token: str, readers: int | None = None) -> FastAPI:
    """`readers` questions are read at once, each on one core."""
    reading = asyncio.Semaphore(readers or min(os.cpu_count() or 1, MAX_READERS))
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
        """Gives the sources back if they can be searched, or an error that says what to do."""
        await evidence().check(request)
        return request

    @app.post("/v1/search")
    async def search(request: Search) -> Searched:
        """Finds extracts for a question, perhaps none."""
        return await evidence().search(request)

    @app.post("/v1/verify")
    async def verify_claims(request: Claims) -> Verdicts:
        """Applies a rule to answers that were already read out of their replies."""
        verdicts = await asyncio.to_thread(
            lambda: tuple(verify(claim, request.policy) for claim in request.claims)
        )
        return Verdicts(verdicts=verdicts)

    @app.post("/v1/read")
    async def read_extracts(request: Inquiry) -> Read:
        """What the models of `reads` find in a question's extracts."""
        from echo_firewall.reader.reading import read

        async with reading:
            return await asyncio.to_thread(read, request)

    @app.post("/v1/score")
    async def score_claim(request: Scoring) -> Verdict:
        """The verdict of `reads` on a claim, given that reading. It needs no weights."""
        return await asyncio.to_thread(score, request.claim, request.read)

    return app
