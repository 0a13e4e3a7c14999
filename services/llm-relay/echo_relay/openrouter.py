"""`openrouter/<id>`: prices from the catalogue, and costs as OpenRouter states them."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal
from urllib.parse import quote

import httpx

from echo_core.errors import InputError, Unavailable
from echo_core.messages import Failed
from echo_core.relay import Call, Model, Price, Quote, Reply, Turn
from echo_relay.endpoint import Announce, Endpoint, chat_body
from echo_relay.fields import as_count, as_list, as_text, as_usd, at
from echo_relay.provider import Provider, unknown_model
from echo_relay.replies import Reader, spend_usd, stated_usd

LIMITS = ("max_tokens", "max_completion_tokens")
OPTIONAL_PARAMETERS = ("reasoning", "temperature", "seed")
"""If no provider takes them all, the last goes first."""
MAX_USD_PER_TOKEN = 1000


class OpenRouter(Provider):
    def __init__(self, http: httpx.AsyncClient, url: str, key: str, name: str) -> None:
        self._name = name
        self._endpoint = Endpoint(http, url, key)
        self._reader = Reader("OpenRouter", key, stated_usd)
        self._catalogue: dict[str, object] = {}
        self._endpoints: list[object] = []
        self._looking_up = asyncio.Lock()

    async def quote(self, model: Model) -> Quote:
        remaining_usd = at(await self._data("/key"), "limit_remaining")
        if isinstance(remaining_usd, int | Decimal) and remaining_usd <= 0:
            raise InputError("The OpenRouter key has reached its limit. Raise it, or use another.")
        offers = await self._offers(model)
        entry = self._catalogue[self._name]
        if model.reasoning_effort == "none" and at(entry, "reasoning", "mandatory") is True:
            raise InputError(f"{self._name} always reasons. Set another reasoning_effort.")
        # The catalogue's price is one provider's. As a ceiling it would shut out the dearer ones.
        price, usual = _worst_price(offers), None if model.providers else _worst_price([entry])
        assert price
        asked, taken = _asked(model), _taken(model, offers)
        dropped = " or ".join(name for name in reversed(asked) if name not in taken)
        slug = self._reader.brief(at(entry, "canonical_slug"))
        return Quote(
            price=price,
            usual_price=usual if usual and usual.cost_usd(1, 1) < price.cost_usd(1, 1) else None,
            cached_usd_per_mtok=_cached_price(offers if model.providers else [entry]),
            context_tokens=_most(offers, "context_length") or _most([entry], "context_length"),
            max_output_tokens=_most(offers, "max_completion_tokens")
            or _most([at(entry, "top_provider")], "max_completion_tokens"),
            logprobs=_lists_logprobs(offers),
            identity={"canonical_slug": slug} if slug else {},
            caveat=f"This model takes no {dropped} setting." if dropped else None,
        )

    async def chat(self, call: Call, announce: Announce) -> Reply:
        model = call.chat.model
        offers = await self._offers(model)
        taken = _taken(model, offers, call.chat.logprobs)
        body = _request(self._name, call, taken)
        reader = self._reader.asking(call.chat, cache=call.cache)
        if call.cache and any(map(_sells_cache_writes, offers)):
            body["messages"] = _with_breakpoint(call.chat.messages)
        reply = await self._endpoint.complete(
            "/chat/completions", body, reader, model.deadline_s, announce
        )
        # The endpoints that give log-probabilities may lack a setting that the others take.
        lost = [name for name in _taken(model, offers) if name not in (*taken, *LIMITS)]
        if lost and not isinstance(reply, Failed):
            reply = reply.model_copy(update={"left_out": (*reply.left_out, *lost)})
        if isinstance(reply, Failed) or (served := reply.served_model) in (None, self._name):
            return reply
        if served in _names(self._catalogue[self._name]):
            return reply.model_copy(update={"served_model": self._name})
        alias = self._name.startswith("~")  # it stands for whichever model is the latest
        if not alias and any(served in _names(entry) for entry in self._catalogue.values()):
            return self._reader.other_model(reply, self._name)
        return reply

    async def charge(self, generation_id: str) -> Decimal | None:
        record = await self._data(f"/generation?id={quote(generation_id, safe='')}")
        return spend_usd(record, at(record, "total_cost"), at(record, "upstream_inference_cost"))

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

    async def _look_up(self) -> None:
        listing_url = f"{self._endpoint.url}/models"
        entries = {as_text(at(e, "id")): e for e in as_list(await self._data("/models"))}
        if not entries:
            raise Unavailable(f"{listing_url} lists no models. Check OPENROUTER_BASE_URL.")
        if self._name not in entries:
            names = map(self._reader.brief, entries)
            raise unknown_model("OpenRouter", self._name, names, listing_url)
        path = f"/models/{quote(self._name, safe='/:')}/endpoints"
        endpoints = as_list(at(await self._data(path), "endpoints"))
        if self._name.endswith(":free"):
            endpoints = [one for one in endpoints if _worst_price([one]) == Price()]
        self._endpoints = [one for one in endpoints or [entries[self._name]] if _worst_price([one])]
        self._catalogue = entries

    async def _offers(self, model: Model) -> list[object]:
        """The endpoints that may answer: at a fixed price, and within a limit on tokens."""
        async with self._looking_up:
            if not self._catalogue:
                await self._look_up()
        offers = [one for one in self._endpoints if any(_supports(one, name) for name in LIMITS)]
        if not offers:
            lacks = "takes no limit on tokens" if self._endpoints else "states no fixed price"
            raise InputError(
                f"OpenRouter {lacks} for {self._name}, so no budget can be kept. Name another."
            )
        wanted = {name.lower() for name in model.providers}
        chosen = [one for one in offers if not wanted or not _slugs(one) or wanted & _slugs(one)]
        if not chosen:
            tags = self._reader.brief(", ".join(as_text(at(offer, "tag")) for offer in offers))
            raise InputError(f"None of the plan's providers serves {self._name}. Choose: {tags}.")
        return chosen


def _names(entry: object) -> tuple[object, ...]:
    """A reply may give a model's id without its variant, or its dated slug."""
    return as_text(at(entry, "id")).partition(":")[0], at(entry, "id"), at(entry, "canonical_slug")


def _most(offers: Sequence[object], limit: str) -> int | None:
    """A call is routed to an endpoint that has room for it."""
    return max(filter(None, (as_count(at(offer, limit)) for offer in offers)), default=None)


def _slugs(offer: object) -> set[str]:
    tag = as_text(at(offer, "tag")).lower()
    return {tag, tag.partition("/")[0], as_text(at(offer, "provider_name")).lower()} - {""}


def _supports(offer: object, parameter: str) -> bool:
    supported = as_list(at(offer, "supported_parameters"))
    return not supported or parameter in supported


def _asked(model: Model) -> list[str]:
    values = (model.reasoning_effort, model.temperature, model.seed)
    return [name for name, one in zip(OPTIONAL_PARAMETERS, values, strict=True) if one is not None]


def _lists_logprobs(offers: Sequence[object]) -> bool | None:
    lists = [as_list(at(offer, "supported_parameters")) for offer in offers]
    return any("logprobs" in one for one in lists) or (False if all(lists) else None)


def _taken(model: Model, offers: Sequence[object], logprobs: int | None = None) -> list[str]:
    """Parameters that one endpoint takes together: each that it lacked would shut it out."""
    taken = []
    first = () if logprobs is None else ("logprobs",)
    last = ("top_logprobs",) if logprobs else ()
    for name in (*first, *_asked(model), *last, *LIMITS):
        if takers := [offer for offer in offers if _supports(offer, name)]:
            offers = takers
            taken.append(name)
    return taken


def _request(name: str, call: Call, taken: Sequence[str]) -> dict[str, object]:
    model = call.chat.model
    body = chat_body(name, call.chat)
    if model.reasoning_effort:
        body["reasoning"] = {"effort": model.reasoning_effort}
    for parameter in (*OPTIONAL_PARAMETERS, "top_logprobs"):
        if parameter not in taken:
            body.pop(parameter, None)
    if "max_tokens" not in taken:
        body["max_completion_tokens"] = body.pop("max_tokens")
    price = call.price or Price()
    max_price = {
        "prompt": float(price.input_usd_per_mtok),
        "completion": float(price.output_usd_per_mtok),
        "request": float(price.call_usd),
    }
    # A provider that ignored the token limit could bill more than was reserved.
    routing: dict[str, object] = {"require_parameters": True, "max_price": max_price}
    if model.providers:
        routing |= {"only": model.providers, "allow_fallbacks": False}
    return body | {
        "provider": routing,
        "plugins": [{"id": "context-compression", "enabled": False}],
    }


def _listed_usd(offer: object, name: str) -> Decimal | None:
    return as_usd(at(offer, "pricing", name))


def _sells_cache_writes(offer: object) -> bool:
    """Such providers cache what is marked, and `_worst_price` covers what they ask for it.

    The others cache unasked. Gemini would add a fee for storage to the price of marked input.
    """
    return (_listed_usd(offer, "input_cache_write") or 0) > (_listed_usd(offer, "prompt") or 0)


def _with_breakpoint(turns: Sequence[Turn]) -> list[dict[str, object]]:
    """One mark is enough: a provider looks back from it for the mark of the chat before."""
    *earlier, last = turns
    marked = {"type": "text", "text": last.content, "cache_control": {"type": "ephemeral"}}
    return [*(turn.model_dump() for turn in earlier), {"role": last.role, "content": [marked]}]


def _cached_price(offers: Sequence[object]) -> Decimal | None:
    listed = [_listed_usd(offer, "input_cache_read") for offer in offers]
    known = [usd for usd in listed if usd is not None and usd < MAX_USD_PER_TOKEN]
    return max(known) * 10**6 if len(known) == len(listed) else None


def _worst_price(offers: Sequence[object]) -> Price | None:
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
