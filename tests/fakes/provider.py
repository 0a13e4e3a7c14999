"""A provider that speaks OpenRouter's protocol, and keeps its own exact bill.

    provider = FakeProvider(answer=lambda body: "Answer: Paris")
    provider.faults += [429, "error_in_200"]   # for the next two calls
    with serving(provider) as url: ...         # OPENROUTER_BASE_URL=url, or openai/NAME@url

Any prefix, such as /api/v1, may stand before a route. A fault is an HTTP status, a name from
FAULTS, or a `Raw` reply. As a real one, it states costs only to OpenRouter's requests, unless
`states_costs` is set. `fakes.refusals` has other services' words.
"""

import asyncio
import json
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from urllib.parse import parse_qs

KEY = "sk-or-v1-fake-0123456789abcdef"
DEFAULT_PRICE = ("0.000001", "0.000002")
"""USD for one token of prompt, and of completion."""

UNBILLED_FAULTS = (
    "error_in_200",  # with no id, so nothing shows that it was free
    "waived_in_200",  # its record shows a cost of 0
    "context_overflow",
    "moderated",
    "guardrail",
    "not_retryable",
    "new_account",
    "in_flight",
)
BILLED_FAULTS = (
    "truncated",  # reasoning used every token
    "truncated_text",
    "empty",
    "content_filter",
    "tool_calls",
    "choice_error",
    "finish_error",
    "no_choices",
    "no_cost",
    "no_usage",
    "byok",
    "padded",  # padding, then the normal reply
    "only_padding",
    "hang",  # padding until the caller leaves, or `release` is set
    "broken",  # the connection closes within the body
    "not_json",
    "billed_in_200",  # an error and an id, with no usage
    "unrecorded_in_200",  # the same, and /generation never has it
    "aborted",
    "native_cut",  # only `native_finish_reason` tells
    "other_model",
)
FAULTS = UNBILLED_FAULTS + BILLED_FAULTS


@dataclass
class Raw:
    """An exact reply, which is not billed."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def error(code, message="scripted fault", **more):
    return {"error": {"code": code, "message": message, **more}}


def new_account(reset_s):
    """OpenRouter's own 429, which has no Retry-After."""
    limits = {"Limit": "20", "Remaining": "0", "Reset": str(round(reset_s * 1000))}
    headers = {f"X-RateLimit-{name}": value for name, value in limits.items()}
    metadata = {"limit_source": "openrouter_new_account", "headers": headers}
    return Raw(
        error(429, "Rate limit exceeded: new-account-rpm/x", metadata=metadata), 429, headers
    )


def in_flight(wait_s):
    metadata = {"limit_source": "openrouter_in_flight_budget", "remedy_hint": "Wait a moment."}
    body = error(402, "This request would exceed your available credits", metadata=metadata)
    return Raw(body, 402, {"retry-after": str(wait_s)})


def token(text, logprob, **rivals):
    """An entry of `logprobs.content`."""
    top = [{"token": name, "logprob": value} for name, value in {text: logprob, **rivals}.items()]
    return {"token": text, "logprob": logprob, "bytes": list(text.encode()), "top_logprobs": top}


def word_by_word(body, text):
    return [token(word, -0.25) for word in re.findall(r"\s*\S+", text or "")]


class FakeProvider:
    def __init__(
        self,
        answer=lambda body: "Answer: Paris",
        *,
        prices=None,
        key=None,
        delay_s=0,
        fault=lambda body: None,
        credits_usd=None,
        per_minute=None,
    ):
        self.answer = answer
        self.prices = prices or {"vendor/alpha": DEFAULT_PRICE, "vendor/beta": DEFAULT_PRICE}
        """The catalogue: id -> (prompt, completion) in USD a token, or a whole `pricing`."""
        self.key = key
        """None admits every caller."""
        self.delay_s = delay_s
        """Seconds, or a function of the body."""
        self.faults = []
        """One for each coming call, None for a normal reply. After them `fault(body)` decides."""
        self.fault = fault
        self.credits_usd = credits_usd
        """None refuses /credits, as for an ordinary key."""
        self.supported_parameters = ["max_tokens", "temperature", "seed", "reasoning"]
        self.logprobs = word_by_word
        """From a request that asks for them, and its reply's text, to `logprobs.content`."""
        self.per_minute = per_minute
        """A new account's limit for each model, by clock minute."""
        self.by_minute = Counter()
        self.refused = 0
        self.refuses = {}
        """A field of a request -> the `Raw` reply to every request that has it."""
        self.states_costs = False
        self.cached_tokens = 0
        """Of each prompt."""
        self.listed_window = 128_000
        self.window = None
        """In tokens. A prompt that leaves less of it than the reply may take is refused."""
        self.reports = lambda read: read
        """From a prompt's tokens to what `usage` says of them."""
        self.routes = {}
        """Last part of a GET's path -> `Raw`, in place of the usual reply."""
        self.release = False
        self.calls = []
        """The body of every chat request."""
        self.requests = []
        """(method, path, headers) of every request."""
        self.generations = {}
        self.bought = []
        """(body, fault) of every request that was billed."""
        self.billed_usd = Decimal(0)
        self.in_flight = self.most_in_flight = 0

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        content, more = b"", True
        while more:
            message = await receive()
            content += message.get("body", b"")
            more = message.get("more_body")
        if message["type"] == "http.disconnect":
            return
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        self.requests.append((scope["method"], scope["path"], headers))
        route = scope["path"].rpartition("/")[2]
        if self.key and headers.get("authorization") != f"Bearer {self.key}":
            await _send(send, Raw(error(401, f"Bad key: {headers.get('authorization')}"), 401))
        elif scope["path"].endswith("/chat/completions"):
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            try:
                await self._chat(json.loads(content), receive, send)
            finally:
                self.in_flight -= 1
        else:
            query = parse_qs(scope["query_string"].decode())
            await _send(send, self.routes.get(route) or self._look_up(route, query))

    def _pricing(self, name):
        price = self.prices.get(name, DEFAULT_PRICE)
        if isinstance(price, dict):
            return price
        return {"prompt": str(price[0]), "completion": str(price[1])}

    def _look_up(self, route, query):
        if route == "models":
            shared = {"context_length": self.listed_window}
            shared["supported_parameters"] = self.supported_parameters
            data = [{"id": name, "pricing": self._pricing(name), **shared} for name in self.prices]
        elif route == "key":
            data = {"usage": self.billed_usd, "limit": None, "limit_remaining": None}
        elif route == "credits":
            if self.credits_usd is None:
                return Raw(error(403, "Only management keys may read credits"), 403)
            data = {"total_credits": Decimal(self.credits_usd), "total_usage": self.billed_usd}
        elif route == "generation" and self.generations.get(query["id"][0]) is not None:
            data = {"total_cost": self.generations[query["id"][0]], "is_byok": False}
        else:
            return Raw(error(404, "Not found"), 404)
        return Raw({"data": data})

    async def _chat(self, body, receive, send):
        self.calls.append(body)
        fault = self._turned_away(body) or (self.faults.pop(0) if self.faults else self.fault(body))
        if fault == "waived_in_200":
            self.generations[generation_id := f"gen-{len(self.generations) + 1}"] = Decimal(0)
            fault = Raw({"id": generation_id} | error(502))
        if refusal := _refusal(fault):
            self.refused += 1
            if fault in (408, 504):
                self._generate(body, fault)
            await _send(send, refusal)
            return
        assert fault is None or fault in BILLED_FAULTS, f"unknown fault {fault!r}"
        # Billed before the reply, as an abandoned call is.
        reply = self._generate(body, fault)
        content = _encode(reply)
        headers = [(b"content-type", b"application/json")]
        headers.append((b"x-generation-id", reply["id"].encode()))
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        if delay_s := self.delay_s(body) if callable(self.delay_s) else self.delay_s:
            await asyncio.sleep(delay_s)
        padding = {"type": "http.response.body", "body": b"\n   \n", "more_body": True}
        if fault in ("padded", "only_padding", "broken"):
            await send(padding)
        if fault == "hang":
            gone = asyncio.ensure_future(receive())
            while not (gone.done() or self.release):
                await send(padding)
                await asyncio.sleep(0.02)
            gone.cancel()
        if fault != "broken":
            content = {"only_padding": b" ", "not_json": b"<html>Hello</html>"}.get(fault, content)
            await send({"type": "http.response.body", "body": content})

    def _turned_away(self, body):
        minute = (body["model"], time.time() // 60)
        self.by_minute[minute] += 1
        if self.per_minute and self.by_minute[minute] > self.per_minute:
            return new_account(60 * (minute[1] + 1))
        if self.window and prompt_tokens(body) + body["max_tokens"] > self.window:
            return "context_overflow"
        return next((reply for name, reply in self.refuses.items() if name in body), None)

    def _generate(self, body, fault):
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        text, finish = self.answer(body), "stop"
        read = prompt_tokens(body)
        written = min(len(text) // 4 + 1, limit)
        if fault in ("truncated", "truncated_text"):
            text, finish, written = (None if fault == "truncated" else text), "length", limit
        elif fault == "empty":
            text = ""
        elif fault in ("content_filter", "tool_calls", "finish_error"):
            finish = fault.removeprefix("finish_")
        elif fault == "aborted":
            finish = "abort"
        pricing = self._pricing(body["model"])
        cost = read * Decimal(pricing["prompt"]) + written * Decimal(pricing["completion"])
        cost += Decimal(pricing.get("request", 0))
        cached = min(self.cached_tokens, read)
        cost -= cached * (Decimal(pricing["prompt"]) - Decimal(pricing.get("input_cache_read", 0)))
        generation_id = f"gen-{len(self.generations) + 1}"
        self.generations[generation_id] = None if fault == "unrecorded_in_200" else cost
        self.bought.append((body, fault))
        self.billed_usd += cost
        usage = {
            "prompt_tokens": self.reports(read),
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens": written,
            "completion_tokens_details": {"reasoning_tokens": written if text is None else 0},
            "cost": 0 if fault == "byok" else cost,
            "is_byok": fault == "byok",
            "cost_details": {"upstream_inference_cost": cost},
        }
        choice = {"finish_reason": finish, "message": {"role": "assistant", "content": text}}
        if body.get("logprobs"):
            choice["logprobs"] = {"content": self.logprobs(body, text)}
        reply = {"id": generation_id, "model": body["model"], "provider": "Fake"}
        reply |= {"choices": [choice], "usage": usage}
        if not (self.states_costs or "provider" in body):
            del usage["cost"], usage["is_byok"], usage["cost_details"]
        if fault in ("billed_in_200", "unrecorded_in_200"):
            reply = {"id": generation_id} | error(502, "Provider returned error")
        elif fault == "native_cut":
            choice["native_finish_reason"] = "MAX_TOKENS"
        elif fault == "other_model":
            reply["model"] = next(name for name in reversed(self.prices) if name != body["model"])
        elif fault == "choice_error":
            choice |= error(502)
        elif fault == "no_cost":
            usage.pop("cost", None)
        elif fault in ("no_choices", "no_usage"):
            del reply[fault.removeprefix("no_")]
        return reply


def prompt_tokens(body):
    return sum(len(_text(turn)) // 4 + 4 for turn in body["messages"])


def _text(turn):
    content = turn["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _refusal(fault):
    if isinstance(fault, Raw):
        return fault
    if isinstance(fault, int):
        return Raw(error(fault), fault, {"retry-after": "0"} if fault in (429, 503) else {})
    return {
        "error_in_200": Raw(error(429, "busy")),
        "context_overflow": Raw(error(400, "The maximum context length is 8192 tokens"), 400),
        "moderated": Raw(error(403, metadata={"reasons": ["violence"]}), 403),
        "guardrail": Raw(error(403, "Request blocked", metadata={"patterns": ["secret"]}), 403),
        "new_account": new_account(time.time() + 0.005),
        "in_flight": in_flight(0),
        "not_retryable": Raw(error(503, availability={"retryable": False}), 503),
    }.get(fault)


def _encode(body):
    return body if isinstance(body, bytes) else json.dumps(body, default=float).encode()


async def _send(send, raw):
    headers = [(name.encode(), value.encode()) for name, value in raw.headers.items()]
    await send({"type": "http.response.start", "status": raw.status, "headers": headers})
    await send({"type": "http.response.body", "body": _encode(raw.body)})
