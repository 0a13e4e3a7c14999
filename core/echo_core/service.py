"""The app factory: what makes a FastAPI app one of the kit's services."""

import hmac
import logging
import re
import time
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from http import HTTPStatus
from typing import Any, cast

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from echo_core.client import CALL_ID_HEADER, call_id
from echo_core.digests import sha256
from echo_core.errors import EchoError, Unavailable

MAX_BODY_BYTES = 32 * 2**20
MAX_NESTING = 200
"""The depth at which the JSON parser gives up."""

log = logging.getLogger("echo")

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]


class TokenSha256(str):
    """Stands in for a token that its service must check, but not hold."""


def create_service(
    name: str,
    *,
    token: str,
    lifespan: Lifespan | None = None,
    health: Callable[[], dict[str, object]] = dict,
) -> FastAPI:
    """An app with `/health`, a bearer token, body limits, call ids and one shape of error."""
    app = FastAPI(title=f"ECHO {name}", lifespan=lifespan, docs_url=None, redoc_url=None)
    app.router.route_class = _StrictRoute
    app.add_middleware(_Door, name=name, token=token)

    @app.get("/health")
    async def read_health() -> dict[str, object]:
        """Says that the service is up. It needs no token."""
        return {"status": "ok", "service": name, **health()}

    @app.exception_handler(EchoError)
    async def refuse(_: Request, error: EchoError) -> JSONResponse:
        unavailable = isinstance(error, Unavailable)
        return _error(HTTPStatus.FAILED_DEPENDENCY if unavailable else 400, str(error))

    @app.exception_handler(HTTPException)
    async def refuse_route(_: Request, error: HTTPException) -> JSONResponse:
        return _error(error.status_code, error.detail, **(error.headers or {}))

    @app.exception_handler(RequestValidationError)
    async def refuse_shape(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = [f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors()[:3]]
        return _error(422, f"{'; '.join(faults)[:1000]}. See /openapi.json for the shape.")

    return app


def _error(status: int, message: str, **headers: str) -> JSONResponse:
    return JSONResponse({"error": message}, status, headers)


class _StrictRoute(APIRoute):
    """Holds a body to its schema's types, where FastAPI alone would read `true` as 1."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        annotation: Any = self.body_field.field_info.annotation
        shape: TypeAdapter[object] = TypeAdapter(annotation)
        responds_itself = self.endpoint.__annotations__.get("return") is Response

        async def check_and_handle(request: Request) -> Response:
            try:
                checked = shape.validate_json(await request.body(), strict=True)
            except ValidationError as error:
                faults = [fault | {"loc": ("body", *fault["loc"])} for fault in error.errors()]
                raise RequestValidationError(faults) from None
            if responds_itself:  # FastAPI would have nothing left to do, and take long over it
                return cast(Response, await self.endpoint(checked))
            return await handle(_Checked(request, checked))

        return check_and_handle


class _Checked(Request):
    """Hands FastAPI the body as a message, so that it is not parsed and validated again."""

    def __init__(self, request: Request, message: object) -> None:
        super().__init__(request.scope, request.receive)
        self._request, self._message = request, message

    async def body(self) -> bytes:
        return await self._request.body()

    async def json(self) -> object:
        return self._message


class _Door:
    """Checks the token before it reads a body, and the body before a route sees it."""

    def __init__(self, app: ASGIApp, name: str, token: str) -> None:
        self.app = app
        self.name = name
        self.token_sha256 = token if isinstance(token, TokenSha256) else sha256(token.encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].removeprefix(scope["root_path"]) == "/health":
            await self.app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        call = re.sub(r"[^\w.:/+-]", "_", headers.get(CALL_ID_HEADER, "-")[:200], flags=re.ASCII)
        started = time.monotonic()

        async def send_and_log(message: Message) -> None:
            if message["type"] == "http.response.start":
                elapsed_ms = 1000 * (time.monotonic() - started)
                request = f"{scope['method']} {scope['path'][:200]!r}"
                status = message["status"]
                log.info("%s call=%s %s %d %.0f ms", self.name, call, request, status, elapsed_ms)
            await send(message)

        body = await self._admit(headers, receive)
        if isinstance(body, JSONResponse):
            await body(scope, receive, send_and_log)
            return
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        outer = call_id.set(call)
        try:
            await self.app(scope, receive_again, send_and_log)
        finally:
            call_id.reset(outer)

    async def _admit(self, headers: Headers, receive: Receive) -> bytes | JSONResponse:
        scheme, _, offered = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if scheme != b"Bearer" or not hmac.compare_digest(sha256(offered), self.token_sha256):
            return _error(401, f"Send the {self.name}'s token as `Authorization: Bearer TOKEN`.")
        too_large = f"The body is over {MAX_BODY_BYTES // 2**20} MiB. Send a smaller batch."
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _error(413, too_large)
        body = bytearray()
        more = True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                return _error(413, too_large)
        try:
            if body:
                from_json(body, allow_inf_nan=False)
        except ValueError as error:
            return _error(400, f"Send JSON nested at most {MAX_NESTING} deep: {error}.")
        return bytes(body)
