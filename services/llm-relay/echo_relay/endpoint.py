"""One server that speaks chat completions: single attempts, with a deadline and a size limit."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from decimal import Decimal

import httpx
from pydantic_core import to_json

from echo_core import __version__
from echo_core.errors import Unavailable
from echo_core.relay import GENERATION_HEADER, Chat, Reply
from echo_core.transport import NEVER_SENT, distrust, posting, read_within
from echo_relay.dialect import Dialect
from echo_relay.fields import as_text, at, parse
from echo_relay.replies import Reader

MAX_REPLY_BYTES = 16 * 2**20
LOOKUP_DEADLINE_S = 30
GENERATION_ID = re.compile(r"[\w.:-]{1,200}", re.ASCII)

Announce = Callable[[str], Awaitable[None]]
"""Is told a generation's id as soon as the server gives it."""


class Endpoint:
    def __init__(self, http: httpx.AsyncClient, url: str, key: str = "") -> None:
        self.url = url
        self._http = http
        self._dialect = Dialect()
        self._headers = {
            "accept": "*/*",
            "accept-encoding": "identity",  # so that the size limit counts what is held in memory
            "user-agent": f"echo-exam/{__version__}",
        }
        if key:
            self._headers["authorization"] = f"Bearer {key}"

    async def get(self, path: str, body: object = None) -> tuple[int, object]:
        """The status and JSON of a look-up, which costs nothing. One with a body is posted."""
        method = "GET" if body is None else "POST"
        try:
            async with (
                asyncio.timeout(LOOKUP_DEADLINE_S),
                self._http.stream(
                    method, self.url + path, json=body, headers=self._headers
                ) as response,
            ):
                content = await read_within(response.aiter_bytes(), MAX_REPLY_BYTES)
                return response.status_code, parse(content or b"")
        except (httpx.HTTPError, TimeoutError) as error:
            advice = "Check the address and the network, and that the server is running."
            raise Unavailable(
                f"{self.url} does not answer ({type(error).__name__}). {distrust(error) or advice}"
            ) from None

    async def complete(
        self,
        path: str,
        body: Mapping[str, object],
        reader: Reader,
        deadline_s: float,
        announce: Announce,
    ) -> Reply:
        sent = self._dialect.speak(body)
        reply = await self._post(path, sent, reader, deadline_s, announce)
        return self._dialect.hear(reply, body, sent)

    async def _post(
        self,
        path: str,
        body: Mapping[str, object],
        reader: Reader,
        deadline_s: float,
        announce: Announce,
    ) -> Reply:
        try:
            async with (
                asyncio.timeout(deadline_s),
                posting(self._http, self.url + path, to_json(body), self._headers) as response,
            ):
                generation_id = reader.scrub(response.headers.get(GENERATION_HEADER, ""))
                if announced := GENERATION_ID.fullmatch(generation_id):
                    await announce(generation_id)
                content = await read_within(response.body, MAX_REPLY_BYTES)
        except NEVER_SENT as error:
            advice = distrust(error) or "Check the network, and that the server is running."
            return reader.failed("unreachable", "retry", Decimal(0), f"cannot be reached. {advice}")
        except TimeoutError:
            return reader.lost("deadline", f"did not finish within deadline_s = {deadline_s:g}")
        except httpx.HTTPError:
            return reader.lost("connection_lost", "broke off during a call")
        if content is None:
            what = f"sent over {MAX_REPLY_BYTES // 2**20} MiB. Lower the token limit."
            return reader.failed("reply_too_large", "skip", None, what)
        limit = body.get("max_tokens") or body.get("max_completion_tokens")
        reply = reader.read(response.status, content, response.headers, limit)
        if reply.cost_usd is None and not announced:
            generation_id = reader.scrub(as_text(at(parse(content), "id")))
            if generation_id.startswith("gen") and GENERATION_ID.fullmatch(generation_id):
                await announce(generation_id)
        return reply


def chat_body(name: str, chat: Chat) -> dict[str, object]:
    """What every server understands."""
    body: dict[str, object] = {
        "model": name,
        "messages": [{"role": turn.role, "content": turn.content} for turn in chat.messages],
        "max_tokens": chat.max_tokens,
        "temperature": chat.model.temperature,
    }
    if chat.model.seed is not None:
        body["seed"] = chat.model.seed
    if chat.logprobs is not None:
        body["logprobs"] = True
    if chat.logprobs:
        body["top_logprobs"] = chat.logprobs
    return body
