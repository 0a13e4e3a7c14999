"""`openai/<name>@<base URL>`: any server with a /chat/completions route."""

from decimal import Decimal
from functools import partial

import httpx

from echo_core.errors import InputError, Unavailable
from echo_core.relay import Call, Model, Price, Quote, Reply
from echo_core.transport import loopback_address
from echo_relay.endpoint import Announce, Endpoint, chat_body
from echo_relay.fields import as_count, as_list, as_usd, at
from echo_relay.keys import OPENAI_URL, openai_key
from echo_relay.provider import Provider, unknown_model
from echo_relay.replies import Reader
from echo_relay.specs import Spec


class OpenAiCompatible(Provider):
    def __init__(self, http: httpx.AsyncClient, spec: Spec) -> None:
        self._name = spec.name
        self._key = openai_key(spec.url)
        self._endpoint = Endpoint(http, spec.url, self._key)

    async def quote(self, model: Model) -> Quote:
        url = self._endpoint.url
        reader = self._reader(model)
        status, listing = await self._endpoint.get("/models")
        if status == 401 and self._key:
            raise InputError(f"{url} refused the key. Check OPENAI_API_KEY or OPENAI_KEY_FILE.")
        if status == 401:
            also = "" if loopback_address(url) else f", and OPENAI_BASE_URL={url} to send it there"
            raise InputError(f"{url} wants a key. Set OPENAI_API_KEY or OPENAI_KEY_FILE{also}.")
        if status in (502, 503, 504):
            raise Unavailable(f"{url} is not ready (HTTP {status}). Wait, then try again.")
        names = [name for e in as_list(at(listing, "data")) if (name := reader.brief(at(e, "id")))]
        caveats = []
        if names and not {self._name, f"{self._name}:latest"} & set(names):
            # Servers of a single model commonly answer to any name.
            if len(names) > 1:
                raise unknown_model(url, self._name, names, f"{url}/models")
            caveats.append(f"The server calls its only model {names[0]}.")
        if model.price is None and not loopback_address(url):
            caveats.append("The plan gives no price, so calls to this server count as free.")
        return Quote(price=model.price or Price(), caveat=" ".join(caveats) or None)

    async def chat(self, call: Call, announce: Announce) -> Reply:
        model = call.chat.model
        body = chat_body(self._name, call.chat)
        if self._endpoint.url == OPENAI_URL:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if model.reasoning_effort:
            body["reasoning_effort"] = model.reasoning_effort
        return await self._endpoint.complete(
            "/chat/completions", body, self._reader(model), model.deadline_s, announce
        )

    def _reader(self, model: Model) -> Reader:
        return Reader(self._endpoint.url, self._key, partial(_cost_usd, model.price))


def _cost_usd(price: Price | None, usage: object) -> Decimal | None:
    if price is None or price.free:
        return Decimal(0)
    read, written = as_count(at(usage, "prompt_tokens")), as_count(at(usage, "completion_tokens"))
    # No prompt is empty, so a count of zero is a server that does not count.
    if not read or written is None:
        return None
    # Some servers count reasoning in the total alone.
    total = as_count(at(usage, "total_tokens")) or 0
    return as_usd(price.cost_usd(read, max(written, total - read)))
