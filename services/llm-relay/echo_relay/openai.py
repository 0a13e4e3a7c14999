"""`openai/<name>@<base URL>`: any server with a /chat/completions route."""

import difflib
import re
from decimal import Decimal
from functools import partial

import httpx

from echo_core.errors import InputError, Unavailable
from echo_core.messages import Failed
from echo_core.proxies import loopback_address
from echo_core.relay import Call, Model, Price, Quote, Reply, is_snapshot
from echo_relay.endpoint import Announce, Endpoint, chat_body
from echo_relay.fields import as_count, as_list, as_usd, at
from echo_relay.keys import OPENAI_KEY, OPENAI_URL, beside
from echo_relay.provider import Provider, no_price, price_of, unknown_model
from echo_relay.refusals import error_in, refusal_of, words_of
from echo_relay.replies import Reader, cached_tokens
from echo_relay.specs import Spec

LISTING_CLOSED = re.compile("scope|x-api-key|bearer token", re.IGNORECASE)
"""A key that calls models may be refused their list: a restricted one, or Anthropic's."""
AZURE_PATH = "/openai/v1"
"""There a model goes by its deployment's name, which no list has."""
WINDOWS = (
    *("max_model_len", "meta.n_ctx", "context_length", "context_window"),
    *("max_context_length", "max_input_tokens"),
)
"""Where servers list a model's window: first what it is served with, then what it could take."""


class OpenAiCompatible(Provider):
    def __init__(self, http: httpx.AsyncClient, spec: Spec, key: str) -> None:
        self._name = spec.name
        self._key = key
        self._azure = spec.url.endswith(AZURE_PATH)
        self._names: dict[str, object] = {}
        """Those that the server lists, with their entries."""
        self._endpoint = Endpoint(http, spec.url, key)

    async def quote(self, model: Model) -> Quote:
        url = self._endpoint.url
        if model.price is None and not loopback_address(url):
            raise no_price(f"{url} may bill for {self._name}, and lists no prices")
        self._names = await self._listed(model.key_variable or OPENAI_KEY)
        caveats = [self._check_name()]
        if model.price and model.price.free and not loopback_address(url):
            caveats.append("Its price of 0 is the user's word.")
        only = next(iter(self._names.values())) if len(self._names) == 1 else None
        entry = self._names.get(self._name) or only
        windows = (as_count(at(entry, *place.split("."))) for place in WINDOWS)
        return Quote(
            price=model.price or Price(),
            context_tokens=next(filter(None, windows), None),
            max_output_tokens=as_count(at(entry, "max_completion_tokens")) or None,
            caveat=" ".join(filter(None, caveats)) or None,
        )

    async def chat(self, call: Call, announce: Announce) -> Reply:
        model = call.chat.model
        body = chat_body(self._name, call.chat)
        if self._endpoint.url == OPENAI_URL:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if model.reasoning_effort:
            body["reasoning_effort"] = model.reasoning_effort
        reader = self._reader(price_of(call)).asking(call.chat, cache=call.cache)
        reply = await self._endpoint.complete(
            "/chat/completions", body, reader, model.deadline_s, announce
        )
        if isinstance(reply, Failed) or not (served := reply.served_model):
            return reply
        # Azure answers a deployment's name with that of the model behind it.
        if self._azure or is_snapshot(served, self._name):
            return reply
        both_listed = served in self._names and self._name in self._names
        return reader.other_model(reply, self._name) if both_listed else reply

    async def _listed(self, variable: str) -> dict[str, object]:
        url, brief = self._endpoint.url, self._reader(None).brief
        status, listing = await self._endpoint.get("/models")
        words = words_of(error := error_in(listing))
        if refusal_of(status, error, words).cause == "bad_key":
            where = f"{variable} or {beside(variable, 'KEY_FILE')}"
            if not self._key:
                also = f", and OPENAI_BASE_URL={url} to send it there" * (not loopback_address(url))
                raise InputError(f"{url} wants a key. Set {where}{also}.")
            if not LISTING_CLOSED.search(words):
                raise InputError(f"{url} refused the key. Check {where}.")
        if status in (502, 503, 504):
            raise Unavailable(f"{url} is not ready (HTTP {status}). Wait, then try again.")
        return {name: one for one in as_list(at(listing, "data")) if (name := brief(at(one, "id")))}

    def _check_name(self) -> str | None:
        """Lists leave out aliases and deployments, so only what looks like a slip is refused."""
        url, name = self._endpoint.url, self._name.removeprefix("models/")
        names = [one.removeprefix("models/") for one in self._names]  # Gemini's spelling
        if not names or any(_is_variant(name, one) or _is_variant(one, name) for one in names):
            return None
        if len(names) == 1:  # such servers commonly answer to any name
            return f"The server calls its only model {names[0]}."
        if self._azure or not difflib.get_close_matches(name.lower(), names, 1, 0.75):
            return "The server does not list this name."
        raise unknown_model(url, name, names, f"{url}/models")

    def _reader(self, price: Price | None) -> Reader:
        known = price or (Price() if loopback_address(self._endpoint.url) else None)
        return Reader(self._endpoint.url, self._key, partial(_cost_usd, known))


def _is_variant(name: str, of: str) -> bool:
    return name == of or name.startswith((f"{of}-", f"{of}:"))


def _cost_usd(price: Price | None, usage: object) -> Decimal | None:
    if price is None or price.free:
        return Decimal(0) if price else None
    read, written = as_count(at(usage, "prompt_tokens")), as_count(at(usage, "completion_tokens"))
    # No prompt is empty, so a count of zero is a server that does not count.
    if not read or written is None:
        return None
    # Some servers count reasoning in the total alone.
    total = as_count(at(usage, "total_tokens")) or 0
    return as_usd(price.cost_usd(read, max(written, total - read), cached_tokens(usage) or 0))
