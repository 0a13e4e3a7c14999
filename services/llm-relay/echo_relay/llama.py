"""`llama/…`: a llama-server that is already running, or one that the relay starts."""

import asyncio
from decimal import Decimal
from pathlib import Path

import httpx

from echo_core.digests import file_sha256, sha256
from echo_core.errors import InputError, Unavailable
from echo_core.relay import Call, Model, Price, Quote, Reply
from echo_relay.endpoint import Announce, Endpoint, chat_body
from echo_relay.fields import as_count, as_text, at
from echo_relay.keys import openai_key
from echo_relay.llama_server import LlamaServer
from echo_relay.provider import Provider
from echo_relay.replies import Reader
from echo_relay.specs import Spec
from echo_relay.weights import find_weights

DEFAULT_SEED = 0
MAX_CONCURRENCY = 2
"""One call being answered, and one ready to follow it."""


class _Llama:
    """What is said to a llama-server, whoever started it."""

    def __init__(self, http: httpx.AsyncClient, url: str, key: str, name: str) -> None:
        self._name = name
        self._endpoint = Endpoint(http, url, key)
        self._reader = Reader("llama-server", key, lambda _: Decimal(0), repeatable=True)

    async def quote(self, **identity: str) -> Quote:
        url = self._endpoint.url
        status, props = await self._endpoint.get("/props")
        if status == 503:
            raise Unavailable(f"{url} is still loading its model. Wait, then try again.")
        if status == 401:
            raise InputError(f"{url} wants its key. Set OPENAI_API_KEY and OPENAI_BASE_URL={url}.")
        context_tokens = as_count(at(props, "default_generation_settings", "n_ctx"))
        if context_tokens is None:
            raise InputError(
                f"{url} is no llama-server: /props does not describe one. "
                f"For another kind of server, write openai/{self._name}@{url}/v1."
            )
        stated = {
            "build": self._reader.brief(at(props, "build_info")),
            "model_file": _file_name(self._reader.brief(at(props, "model_path"))),
            "chat_template_sha256": sha256(as_text(at(props, "chat_template")).encode()),
        }
        caveats = []
        if "gguf_sha256" not in identity:
            caveats.append("The server's weights are known by their file name only.")
        if (as_count(at(props, "total_slots")) or 1) > 1:
            caveats.append("It has several slots, so replies may vary; -np 1 prevents that.")
        return Quote(
            price=Price(),
            repeatable=True,
            max_concurrency=MAX_CONCURRENCY,
            context_tokens=context_tokens,
            identity=stated | identity,
            caveat=" ".join(caveats) or None,
        )

    async def chat(self, call: Call, announce: Announce) -> Reply:
        model = call.chat.model
        # A reused prompt prefix changes the logits, so a reply would depend on the call before.
        body = {"seed": DEFAULT_SEED, "cache_prompt": False} | chat_body(self._name, call.chat)
        if model.reasoning_effort:
            body["chat_template_kwargs"] = {"enable_thinking": model.reasoning_effort != "none"}
        reply = await self._endpoint.complete(
            "/v1/chat/completions", body, self._reader, model.deadline_s, announce
        )
        if reply.outcome == "failed" or not reply.served_model:
            return reply
        return reply.model_copy(update={"served_model": _file_name(reply.served_model)})


def _file_name(path: str) -> str:
    """Receipts get published, and the user's folders are no part of a model's identity."""
    return path.replace("\\", "/").rpartition("/")[2]


class RemoteLlama(Provider):
    def __init__(self, http: httpx.AsyncClient, spec: Spec) -> None:
        self._llama = _Llama(http, spec.url, openai_key(spec.url), spec.name)
        self._turn = asyncio.Lock()

    async def quote(self, model: Model) -> Quote:
        return await self._llama.quote()

    async def chat(self, call: Call, announce: Announce) -> Reply:
        async with self._turn:
            return await self._llama.chat(call, announce)


class LocalLlama(Provider):
    def __init__(self, http: httpx.AsyncClient, server: LlamaServer, name: str) -> None:
        self._http = http
        self._server = server
        self._name = name
        self._weights: Path | None = None

    async def quote(self, model: Model) -> Quote:
        async with self._server.turn:
            llama, weights = await self._load()
            return await llama.quote(gguf_sha256=await asyncio.to_thread(file_sha256, weights))

    async def chat(self, call: Call, announce: Announce) -> Reply:
        async with self._server.turn:
            llama, _ = await self._load()
            return await llama.chat(call, announce)

    async def _load(self) -> tuple[_Llama, Path]:
        weights = self._weights = self._weights or await asyncio.to_thread(find_weights, self._name)
        url = await self._server.serve(weights, self._http)
        return _Llama(self._http, url, self._server.key, weights.name), weights
