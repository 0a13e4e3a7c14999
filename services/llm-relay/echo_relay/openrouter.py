"""`openrouter/<id>`: prices from the catalogue, and costs as OpenRouter states them."""

import asyncio
import os
from decimal import Decimal
from urllib.parse import quote

import httpx

from echo_core.errors import InputError, Unavailable
from echo_core.relay import Call, Model, Price, Quote, Reply
from echo_relay.endpoint import Announce, Endpoint, chat_body
from echo_relay.fields import as_count, as_list, as_text, as_usd, at
from echo_relay.keys import openrouter_key
from echo_relay.provider import Provider, unknown_model
from echo_relay.replies import Reader
from echo_relay.specs import base_url

OPTIONAL_PARAMETERS = ("temperature", "seed", "reasoning")
MAX_USD_PER_TOKEN = 1000


def openrouter_url() -> str:
    url = os.environ.get("OPENROUTER_BASE_URL") or "https://openrouter.ai/api/v1"
    return base_url(url, "OPENROUTER_BASE_URL")


class OpenRouter(Provider):
    def __init__(self, http: httpx.AsyncClient, url: str, name: str) -> None:
        key = openrouter_key()
        self._name = name
        self._endpoint = Endpoint(http, url, key)
        self._reader = Reader("OpenRouter", key, _cost_usd)
        self._entry: object = None
        self._looking_up = asyncio.Lock()

    async def quote(self, model: Model) -> Quote:
        remaining_usd = at(await self._data("/key"), "limit_remaining")
        if isinstance(remaining_usd, int | Decimal) and remaining_usd <= 0:
            raise InputError("The OpenRouter key has reached its limit. Raise it, or use another.")
        entry = await self._catalogue_entry()
        if model.reasoning_effort == "none" and at(entry, "reasoning", "mandatory") is True:
            raise InputError(f"{self._name} always reasons. Set another reasoning_effort.")
        price = _worst_price(await self._offers(model.providers) or [entry])
        if price is None:
            raise InputError(
                f"OpenRouter states no fixed price for {self._name}, so no budget can be kept. "
                "Name a model that has one."
            )
        asked = (model.temperature, model.seed, model.reasoning_effort)
        dropped = [
            name
            for name, value in zip(OPTIONAL_PARAMETERS, asked, strict=True)
            if value is not None and not _supports(entry, name)
        ]
        slug = self._reader.brief(at(entry, "canonical_slug"))
        return Quote(
            price=price,
            context_tokens=as_count(at(entry, "context_length")),
            identity={"canonical_slug": slug} if slug else {},
            caveat=f"This model takes no {' or '.join(dropped)} setting." if dropped else None,
        )

    async def chat(self, call: Call, announce: Announce) -> Reply:
        body = _request(self._name, call, self._entry or await self._catalogue_entry())
        return await self._endpoint.complete(
            "/chat/completions", body, self._reader, call.chat.model.deadline_s, announce
        )

    async def charge(self, generation_id: str) -> Decimal | None:
        record = await self._data(f"/generation?id={quote(generation_id, safe='')}")
        return _spend_usd(record, at(record, "total_cost"), at(record, "upstream_inference_cost"))

    async def balance(self) -> Decimal | None:
        status, body = await self._endpoint.get("/credits")
        bought = as_usd(at(body, "data", "total_credits"))
        used = as_usd(at(body, "data", "total_usage"))
        # An ordinary key is refused, or shown two zeros.
        if status != 200 or bought is None or used is None or not (bought or used):
            return None
        return max(bought - used, Decimal(0))

    async def _data(self, path: str) -> object:
        """None where there is no such route or record."""
        status, body = await self._endpoint.get(path)
        if status in (401, 403):
            raise InputError(
                f"OpenRouter refused the key (HTTP {status}). Put a valid one in "
                "OPENROUTER_API_KEY or in the key file; the variable wins where both are set."
            )
        if status in (408, 429) or (status >= 500 and status != 501):
            raise Unavailable(f"OpenRouter gave error {status} for {path}. Try again later.")
        return at(body, "data") if status == 200 else None

    async def _catalogue_entry(self) -> object:
        async with self._looking_up:
            if self._entry is None:
                listing_url = f"{self._endpoint.url}/models"
                entries = {as_text(at(e, "id")): e for e in as_list(await self._data("/models"))}
                if not entries:
                    raise Unavailable(f"{listing_url} lists no models. Check OPENROUTER_BASE_URL.")
                if self._name not in entries:
                    names = map(self._reader.brief, entries)
                    raise unknown_model("OpenRouter", self._name, names, listing_url)
                self._entry = entries[self._name]
        return self._entry

    async def _offers(self, providers: tuple[str, ...]) -> list[object]:
        """A provider that the plan names may charge more than the catalogue's price."""
        if not providers:
            return []
        path = f"/models/{quote(self._name, safe='/:')}/endpoints"
        offers = as_list(at(await self._data(path), "endpoints"))
        wanted = {name.lower() for name in providers}
        chosen = [offer for offer in offers if wanted & _slugs(offer)]
        if offers and not chosen:
            tags = self._reader.brief(", ".join(as_text(at(offer, "tag")) for offer in offers))
            raise InputError(f"None of the plan's providers serves {self._name}. Choose: {tags}.")
        return chosen


def _slugs(offer: object) -> set[str]:
    tag = as_text(at(offer, "tag")).lower()
    return {tag, tag.partition("/")[0], as_text(at(offer, "provider_name")).lower()}


def _supports(entry: object, parameter: str) -> bool:
    supported = as_list(at(entry, "supported_parameters"))
    return not supported or parameter in supported


def _request(name: str, call: Call, entry: object) -> dict[str, object]:
    model = call.chat.model
    body = chat_body(name, call.chat)
    if model.reasoning_effort:
        body["reasoning"] = {"effort": model.reasoning_effort}
    for parameter in OPTIONAL_PARAMETERS:
        if not _supports(entry, parameter):
            body.pop(parameter, None)
    if not _supports(entry, "max_tokens") and _supports(entry, "max_completion_tokens"):
        body["max_completion_tokens"] = body.pop("max_tokens")
    max_price = {
        "prompt": float(call.price.input_usd_per_mtok),
        "completion": float(call.price.output_usd_per_mtok),
        "request": float(call.price.call_usd),
    }
    # A provider that ignored the token limit could bill more than was reserved.
    routing: dict[str, object] = {"require_parameters": True, "max_price": max_price}
    if model.providers:
        routing |= {"only": model.providers, "allow_fallbacks": False}
    return body | {
        "provider": routing,
        "plugins": [{"id": "context-compression", "enabled": False}],
    }


def _worst_price(offers: list[object]) -> Price | None:
    tables = []
    for offer in offers:
        pricing = at(offer, "pricing")
        if at(pricing, "prompt") is None or at(pricing, "completion") is None:
            return None
        overrides = as_list(at(pricing, "overrides")) + as_list(at(offer, "overrides"))
        tables += [pricing, *(at(override, "pricing") or override for override in overrides)]

    def highest(*names: str) -> Decimal | None:
        stated = [as_usd(at(table, name) or 0) for table in tables for name in names]
        known = [usd for usd in stated if usd is not None and usd < MAX_USD_PER_TOKEN]
        return max(known) if len(known) == len(stated) else None

    read = highest("prompt", "input_cache_read", "input_cache_write")
    written = highest("completion", "internal_reasoning")
    per_call = highest("request")
    if read is None or written is None or per_call is None:
        return None
    return Price(
        input_usd_per_mtok=read * 10**6, output_usd_per_mtok=written * 10**6, call_usd=per_call
    )


def _cost_usd(usage: object) -> Decimal | None:
    upstream = at(usage, "cost_details", "upstream_inference_cost")
    return _spend_usd(usage, at(usage, "cost"), upstream)


def _spend_usd(record: object, cost: object, upstream: object) -> Decimal | None:
    """The upstream cost is a second bill only where the user's own provider key paid it."""
    own_usd = as_usd(cost)
    upstream_usd = as_usd(upstream) if at(record, "is_byok") is True else Decimal(0)
    return None if own_usd is None or upstream_usd is None else own_usd + upstream_usd
