"""How one service calls another."""

import contextlib
import json
from collections.abc import AsyncIterator, Iterable, Iterator
from contextvars import ContextVar
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, TypeAdapter

from echo_core.errors import InputError, Lost, Unavailable
from echo_core.messages import MAX_BATCH
from echo_core.transport import NEVER_SENT, Posted, posting

CALL_ID_HEADER = "x-echo-call"
BATCH_BYTES = 8 * 2**20

call_id: ContextVar[str] = ContextVar("call_id", default="-")
"""Names the effect being performed, in the logs of every service that it passes through."""

T = TypeVar("T", bound=BaseModel)


class ServiceClient:
    """One service at one address. Typed clients add its routes."""

    name: str

    def __init__(self, http: httpx.AsyncClient, url: str, token: str) -> None:
        self._http = http
        self._url = url.rstrip("/")
        self._token = token

    async def post(self, path: str, request: BaseModel, reply: type[T] | TypeAdapter[T]) -> T:
        async with self.stream(path, request) as response:
            body = await response.read()
        if isinstance(reply, TypeAdapter):
            return reply.validate_json(body)
        return reply.model_validate_json(body)

    @contextlib.asynccontextmanager
    async def stream(self, path: str, request: BaseModel) -> AsyncIterator[Posted]:
        """Yields a successful response once its headers have come."""
        content = request.model_dump_json().encode()
        try:
            async with posting(self._http, self._url + path, content, self._headers()) as response:
                if not httpx.codes.is_success(response.status):
                    raise self._refusal(response.status, await response.read())
                yield response
        except NEVER_SENT as error:
            raise Unavailable(f"The {self.name} at {self._url} does not answer.") from error
        except httpx.HTTPError as error:
            raise Lost(f"The {self.name} at {self._url} broke off during a call.") from error

    def _headers(self) -> dict[str, str]:
        return {
            "authorization": f"Bearer {self._token}",
            CALL_ID_HEADER: quote(call_id.get(), safe="/:+"),
        }

    def _refusal(self, status: int, body: bytes) -> Exception:
        if httpx.codes.is_server_error(status):
            return Lost(f"The {self.name} failed with HTTP {status}. Its log has the cause.")
        try:
            message = str(json.loads(body)["error"])
        except (ValueError, KeyError, TypeError):
            message = f"What answers at {self._url} is no {self.name} (HTTP {status})."
        if status == HTTPStatus.FAILED_DEPENDENCY:
            return Unavailable(message)
        return InputError(message)


def batches(rows: Iterable[T]) -> Iterator[tuple[T, ...]]:
    """Groups rows so that no request passes a service's limits."""
    batch: list[T] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row.model_dump_json().encode())
        if len(batch) == MAX_BATCH or size >= BATCH_BYTES:
            yield tuple(batch)
            batch, size = [], 0
    if batch:
        yield tuple(batch)
