"""`llama/…`: a llama-server that is already running, or one that the relay starts."""

import asyncio
import dataclasses
import json
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlencode

import httpx

from echo_core import thoughts
from echo_core.digests import sha256
from echo_core.errors import InputError, Unavailable
from echo_core.messages import MAX_TEXT_CHARS
from echo_core.relay import Call, Chat, Counted, Model, Price, Quote, Reply
from echo_relay.endpoint import Announce, Endpoint, chat_body
from echo_relay.fields import as_count, as_list, as_text, at
from echo_relay.gguf_parts import weights_sha256
from echo_relay.llama_server import LlamaServer, Placement
from echo_relay.provider import Provider
from echo_relay.replies import Reader
from echo_relay.weights import find_weights

DEFAULT_SEED = 0
MAX_CONCURRENCY = 2
"""One call being answered, and one ready to follow it."""


class _Unpooled(Endpoint):
    """A router at times closes a connection that it has just said it would keep."""

    def __init__(self, http: httpx.AsyncClient, url: str, key: str) -> None:
        super().__init__(http, url, key)
        self._headers["connection"] = "close"


class Llama(Provider):
    """What is said to a llama-server, whoever started it."""

    def __init__(self, http: httpx.AsyncClient, url: str, key: str, name: str) -> None:
        self._name = name
        self._endpoint = _Unpooled(http, url, key)
        self._reader = Reader("llama-server", key, lambda _: Decimal(0), repeatable=True)
        self._turn = asyncio.Lock()

    async def quote(self, model: Model, gpu_layers: int | None = None, **identity: str) -> Quote:
        url = self._endpoint.url
        status, props = await self._endpoint.get("/props")
        if at(props, "role") == "router" or _context_tokens(props) == 0:
            status, props = await self._endpoint.get(f"/props?{urlencode({'model': self._name})}")
            if status not in (200, 401, 503) or _context_tokens(props) == 0:
                said = self._reader.brief(at(props, "error", "message")) or "no context"
                raise InputError(
                    f"{url} serves several models, and does not describe {self._name!r} "
                    f"(HTTP {status}: {said}). Name one of {url}/models, and see that it loads."
                )
        if status == 503:
            raise Unavailable(f"{url} is still loading its model. Wait, then try again.")
        if status == 401:
            raise InputError(f"{url} wants its key. Set OPENAI_API_KEY and OPENAI_BASE_URL={url}.")
        context_tokens = _context_tokens(props)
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
            caveats.append(
                "The server's weights are known by their file name only, so any digest in the "
                "plan is declared."
            )
        if gpu_layers is None:
            caveats.append("Its layers on a GPU are unknown, so any in the plan are declared.")
        if (as_count(at(props, "total_slots")) or 1) > 1:
            caveats.append("It has several slots, so replies may vary; -np 1 prevents that.")
        return Quote(
            price=Price(),
            repeatable=True,
            max_concurrency=MAX_CONCURRENCY,
            context_tokens=context_tokens,
            gpu_layers=gpu_layers,
            logprobs=True,
            identity=stated | identity,
            caveat=" ".join(caveats) or None,
        )

    async def count(self, chat: Chat) -> Counted:
        _, ids = await self._prompt(chat)
        return Counted(tokens=len(ids), ids_sha256=_ids_sha256(ids))

    async def chat(self, call: Call, announce: Announce) -> Reply:
        async with self._turn:
            return await self._complete(call.chat, announce)

    async def _complete(self, chat: Chat, announce: Announce) -> Reply:
        path, body, reader = "/v1/chat/completions", self._body(chat), self._reader.asking(chat)
        opened = ""
        if chat.ids_sha256:
            prompt, ids = await self._prompt(chat)
            if _ids_sha256(ids) != chat.ids_sha256:
                what = "now makes other tokens of the prompt than were counted. Start a new run."
                return reader.failed("tokens_changed", "skip", Decimal(0), what)
            del body["messages"]
            # A plain completion drops special tokens unless told otherwise, which unmarks thoughts.
            body |= {"prompt": ids, "preserved_tokens": thoughts.TOKENS}
            opened = _open_thought(prompt)
            path, reader = "/v1/completions", dataclasses.replace(reader, plain=True)
        reply = await self._endpoint.complete(path, body, reader, chat.model.deadline_s, announce)
        if opened and reply.outcome == "answered":
            reply = reply.model_copy(update={"text": (opened + reply.text)[:MAX_TEXT_CHARS]})
        if reply.outcome == "failed" or not reply.served_model:
            return reply
        return reply.model_copy(update={"served_model": _file_name(reply.served_model)})

    def _body(self, chat: Chat) -> dict[str, object]:
        # A reused prompt prefix changes the logits, so a reply would depend on the call before.
        body = {"seed": DEFAULT_SEED, "cache_prompt": False} | chat_body(self._name, chat)
        if chat.logprobs == 0:  # it would list twenty rivals of each token, or with 0 nothing
            body["top_logprobs"] = 1
        if effort := chat.model.reasoning_effort:
            body["chat_template_kwargs"] = {"enable_thinking": effort != "none"}
        return body

    async def _prompt(self, chat: Chat) -> tuple[str, list[object]]:
        """As text, and as token ids."""
        prompt = as_text(await self._look_up("/apply-template", self._body(chat), "prompt"))
        # Inference adds the opening token, which /tokenize leaves out unless it is asked.
        special = {"add_special": True, "parse_special": True}
        wanted = {"model": self._name, "content": prompt, **special}
        ids = as_list(await self._look_up("/tokenize", wanted, "tokens"))
        return prompt, [as_count(id_) for id_ in ids]

    async def _look_up(self, path: str, body: object, field: str) -> object:
        status, data = await self._endpoint.get(path, body)
        if found := at(data, field):
            return found
        said = self._reader.brief(at(data, "error", "message")) or f"no {field}"
        kind = Unavailable if status == 503 else InputError
        raise kind(
            f"{self._endpoint.url}{path} gave HTTP {status} ({said}). "
            "Check that it is a recent llama-server, with its model loaded."
        )


def _context_tokens(props: object) -> int | None:
    return as_count(at(props, "default_generation_settings", "n_ctx"))


def _open_thought(prompt: str) -> str:
    """The mark with which a template opens a thought, so that the reply starts within it."""
    end = prompt.rstrip()[-40:]
    return next((mark[0] for mark in thoughts.OPENS.finditer(end) if mark.end() == len(end)), "")


def _ids_sha256(ids: list[object]) -> str:
    """The `digest` of a list of integers, without its slow walk over thousands of them."""
    return sha256(json.dumps(ids, separators=(",", ":")).encode())


def _file_name(path: str) -> str:
    """Receipts get published, and the user's folders are no part of a model's identity."""
    return path.replace("\\", "/").rpartition("/")[2]


class LocalLlama(Provider):
    def __init__(self, http: httpx.AsyncClient, server: LlamaServer, name: str) -> None:
        self._http = http
        self._server = server
        self._name = name
        self._weights: Path | None = None
        self._placement: Placement | None = None
        """At the first load, which the run records."""

    async def quote(self, model: Model) -> Quote:
        async with self._server.turn:
            llama, weights, placement = await self._load()
            gguf_sha256 = await asyncio.to_thread(weights_sha256, weights)
            return await llama.quote(
                model, placement.gpu_layers, gguf_sha256=gguf_sha256, **placement.identity
            )

    async def count(self, chat: Chat) -> Counted:
        async with self._server.turn:
            llama, *_ = await self._load()
            return await llama.count(chat)

    async def chat(self, call: Call, announce: Announce) -> Reply:
        async with self._server.turn:
            llama, *_ = await self._load()
            return await llama.chat(call, announce)

    async def _load(self) -> tuple[Llama, Path, Placement]:
        weights = self._weights = self._weights or await asyncio.to_thread(find_weights, self._name)
        url, placement = await self._server.serve(weights, self._http)
        self._placement = self._placement or placement
        # What fits on a GPU depends on its free memory, so a reload can differ from the record.
        if placement.identity != self._placement.identity:
            raise InputError(
                f"{weights.name} was loaded again, but with another build, device or number of "
                "layers on the GPU. Free the GPU, then resume: the report declares any change."
            )
        return Llama(self._http, url, self._server.key, weights.name), weights, placement
