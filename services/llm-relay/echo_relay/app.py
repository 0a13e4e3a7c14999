"""The relay's routes. It alone holds API keys and talks to models."""

import contextlib
from collections.abc import AsyncIterator
from decimal import Decimal

from fastapi import FastAPI, Response
from starlette.types import Receive, Scope, Send

from echo_core.errors import EchoError, Unavailable
from echo_core.messages import Failed
from echo_core.relay import (
    GENERATION_HEADER,
    Balance,
    Call,
    Charge,
    Chat,
    Counted,
    Generation,
    Model,
    Quote,
    Reply,
)
from echo_core.service import create_service
from echo_relay.endpoint import Announce
from echo_relay.providers import Providers


def create_app(token: str) -> FastAPI:
    providers = Providers()

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with contextlib.aclosing(providers):
            yield

    app = create_service("relay", token=token, lifespan=lifespan)

    @app.post("/v1/chat", response_model=Reply)
    async def chat(call: Call) -> Response:
        """One attempt at one call. A failure is a reply too, with status 200."""
        return _ChatResponse(providers, call)

    @app.post("/v1/quote")
    async def quote(model: Model) -> Quote:
        """Checks the key, the model and its price, with no model call."""
        return await providers.renew(model.spec, model.key_variable).quote(model)

    @app.post("/v1/count")
    async def count(chat: Chat) -> Counted:
        """The prompt's tokens, by the server's own template and tokenizer."""
        return await providers.get(chat.model.spec, chat.model.key_variable).count(chat)

    @app.post("/v1/charge")
    async def charge(generation: Generation) -> Charge:
        """What a call cost whose reply was lost."""
        provider = providers.get(generation.spec, generation.key_variable)
        return Charge(cost_usd=await provider.charge(generation.generation_id))

    @app.post("/v1/balance")
    async def balance(model: Model) -> Balance:
        """What is left in the account that pays for this model."""
        return Balance(balance_usd=await providers.get(model.spec, model.key_variable).balance())

    return app


class _ChatResponse(Response):
    """Makes the call while it responds, so that a generation's id can go ahead of the reply."""

    def __init__(self, providers: Providers, call: Call) -> None:
        super().__init__()
        self._providers = providers
        self._call = call

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def start(header: str, value: str) -> None:
            nonlocal started
            started = True
            headers = [(b"content-type", b"application/json"), (header.encode(), value.encode())]
            await send({"type": "http.response.start", "status": 200, "headers": headers})

        reply = await self._attempt(lambda generation_id: start(GENERATION_HEADER, generation_id))
        body = reply.model_dump_json().encode()
        if not started:
            await start("content-length", str(len(body)))
        await send({"type": "http.response.body", "body": body})

    async def _attempt(self, announce: Announce) -> Reply:
        model = self._call.chat.model
        try:
            return await self._providers.get(model.spec, model.key_variable).chat(
                self._call, announce
            )
        except EchoError as error:
            passing = isinstance(error, Unavailable)
            return Failed(
                cause="unreachable" if passing else "bad_setup",
                remedy="retry" if passing else "stop",
                message=str(error),
                cost_usd=Decimal(0),
            )
