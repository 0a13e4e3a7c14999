"""Turns what a chat-completions server sent into an answer, a truncation or a failure."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from echo_core.messages import MAX_TEXT_CHARS, Failed, Remedy
from echo_core.relay import OTHER_MODEL, Answered, Chat, Reply, Truncated, Usage
from echo_relay import logprobs
from echo_relay.fields import as_count, as_list, as_text, as_usd, at, parse
from echo_relay.refusals import error_in, refusal_of, words_of
from echo_relay.scrub import scrub
from echo_relay.waits import stated_wait_s

Meter = Callable[[object], Decimal | None]
"""Gives a call's cost from its `usage`, or None where that does not tell."""

MAX_DETAIL_CHARS = 600

ENDINGS = {
    "complete": "stop(_sequence|_word)?|eos(_token)?|end(_turn|_of_turn|_of_text)?|completed?"
    "|finish(ed)?|done|normal|success",
    "truncated": r"(\w+_)?length|max_\w*tokens|token_limit|model_context_window_exceeded",
    "content_filter": "content_filter(ed)?|refusal|safety|recitation|prohibited_content|blocklist",
    "tool_call": "tool_calls?|tool_use|function_call",
}
"""Servers' names for how a reply ended. After any other, it is `unfinished`."""
NO_ANSWER = {
    "content_filter": "withheld the reply ({}). Use another model or provider.",
    "tool_call": "called a tool ({}), though none was offered. Use another model.",
    "unfinished": "ended its reply with {}, which is not known to mean that it was finished. "
    "Check the server's log, or use another provider.",
}


@dataclass(frozen=True)
class Reader:
    """Reads the replies of one server."""

    server: str
    key: str = field(repr=False)
    meter: Meter
    repeatable: bool = False
    plain: bool = False
    """True for the completion of token ids, which is a text and no message."""
    logprobs: int | None = None
    """As the chat has it."""
    cache: bool = False

    def asking(self, chat: Chat, *, cache: bool = False) -> "Reader":
        return replace(self, logprobs=chat.logprobs, cache=cache)

    def scrub(self, text: str) -> str:
        return scrub(text, self.key)

    def brief(self, value: object) -> str:
        """A server's words, made fit for one line of a terminal."""
        text = self.scrub(as_text(value)[:MAX_TEXT_CHARS])[:MAX_DETAIL_CHARS]
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())

    def failed(self, cause: str, remedy: Remedy, cost_usd: Decimal | None, what: str) -> Failed:
        if self.repeatable and cost_usd is None:
            cost_usd = Decimal(0)
        message = f"{self.server} {what}"
        return Failed(cause=cause, remedy=remedy, cost_usd=cost_usd, message=message)

    def lost(self, cause: str, what: str) -> Failed:
        """The request went out, and nothing tells what became of it."""
        if self.repeatable:
            return self.failed(cause, "retry", None, f"{what}. Try again.")
        advice = "The call may have been billed: `resume --retry-unknown` orders it again."
        return self.failed(cause, "ask", None, f"{what}. {advice}")

    def read(self, status: int, body: bytes, headers: Mapping[str, str], limit: object) -> Reply:
        """`limit` is the request's, on tokens."""
        data = parse(body)
        choice, error, usage = at(data, "choices", 0), error_in(data), at(data, "usage")
        cost_usd = self._cost_usd(usage) if usage else None
        if not 200 <= status < 300:
            error = error or data or body.decode(errors="replace")
            worked = bool(usage or choice)
            return self.refusal(status, error, headers, cost_usd, worked=worked)
        if error or at(choice, "finish_reason") == "error":
            # The 200 went out when a provider had taken the call.
            code = str(at(error, "code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
            return self.refusal(status, error, headers, cost_usd, worked=True)
        message = {"content": at(choice, "text")} if self.plain else at(choice, "message")
        if isinstance(choice, dict) and (isinstance(message, dict) or at(choice, "finish_reason")):
            return self._choice(data, choice, at(message, "content"), limit)
        if not body.strip():
            return self.lost("only_padding", "ended its reply with nothing but padding")
        if data is None and body.lstrip().startswith(b"{"):
            return self.lost("connection_lost", "sent a reply that breaks off")
        what = "sent something that is no chat completion. Check its address, or try again."
        return self.failed("malformed_reply", "retry", cost_usd, what)

    def refusal(
        self,
        status: int,
        error: object,
        headers: Mapping[str, str],
        cost_usd: Decimal | None = None,
        *,
        worked: bool = False,
    ) -> Failed:
        """With no stated cost it is free, unless a model has or may have `worked`."""
        words = words_of(error)[:MAX_TEXT_CHARS]
        wait_s = stated_wait_s(headers, error, words)
        row = refusal_of(status, error, words, states_wait=wait_s is not None)
        remedy, advice = row.remedy, row.advice
        retryable = at(error, "availability", "retryable")
        if retryable is True:
            remedy = "retry"
        elif retryable is False and remedy == "retry":
            remedy, advice = "skip", "It says that trying again will not help."
        if cost_usd is None and not (worked or row.may_bill):
            cost_usd = Decimal(0)
        what = ": ".join(filter(None, (f"gave error {status or ''}".strip(), self.brief(words))))
        failed = self.failed(row.cause, remedy, cost_usd, f"{what}. {advice}")
        return failed.model_copy(update={"retry_after_s": wait_s if remedy == "retry" else None})

    def other_model(self, reply: Usage, name: str) -> Failed:
        what = (
            f"answered with {reply.served_model}, in place of {name}. Turn off its fallbacks, or "
            "name the model that answers."
        )
        return self.failed(OTHER_MODEL, "skip", reply.cost_usd, what)

    def _cost_usd(self, usage: object) -> Decimal | None:
        """A stated cost counts, whoever states it. A proxy that knows no price states 0."""
        return stated_usd(usage) or self.meter(usage)

    def _choice(
        self, data: object, choice: Mapping[str, object], content: object, limit: object
    ) -> Reply:
        usage = at(data, "usage")
        said = (part for part in as_list(content) if not at(part, "thought"))  # Gemini's flag
        parts = [at(part, "text") for part in said if at(part, "type") == "text"]
        facts: dict[str, Any] = {
            "cost_usd": self._cost_usd(usage),
            "input_tokens": as_count(at(usage, "prompt_tokens")),
            "output_tokens": as_count(at(usage, "completion_tokens")),
            "reasoning_tokens": as_count(
                at(usage, "completion_tokens_details", "reasoning_tokens")
            ),
            "cached_tokens": cached_tokens(usage) if self.cache else None,
            "provider": self.brief(at(data, "provider")) or None,
            "served_model": self.brief(at(data, "model")) or None,
        }
        # A server that has no such field at all is judged by its count of tokens.
        counted = "length" if facts["output_tokens"] == limit else "stop"
        reasons = [choice.get("finish_reason", counted), choice.get("native_finish_reason")]
        text = "".join(map(as_text, parts or [content]))
        if self.logprobs is not None:
            facts["logprobs"] = logprobs.summary(choice, text, self.logprobs, self.brief)
        return self.ended(text, reasons, facts)

    def ended(self, text: str, reasons: list[object], facts: dict[str, Any]) -> Reply:
        """An answer only if each reason that was given says that the text is finished."""
        names = [self.brief(str(reason)) for reason in reasons if reason] or ["no reason"]
        endings = {_ending(name): name for name in names}
        if "truncated" in endings:
            return Truncated(partial_text=self.scrub(text[:MAX_TEXT_CHARS]), **facts)
        if cause := next((cause for cause in NO_ANSWER if cause in endings), None):
            what = NO_ANSWER[cause].format(repr(endings[cause]))
        elif not text.strip():
            cause, what = "empty_reply", "finished without any text. Check the model's settings."
        elif len(text) > MAX_TEXT_CHARS:
            cause = "reply_too_large"
            what = f"wrote over {MAX_TEXT_CHARS:,} characters. Lower the token limit."
        else:
            return Answered(text=self.scrub(text), **facts)
        return self.failed(cause, "skip", facts["cost_usd"], what)


def _ending(reason: str) -> str:
    name = reason.lower().removeprefix("finish_reason_")
    return next(
        (kind for kind, names in ENDINGS.items() if re.fullmatch(names, name)), "unfinished"
    )


def cached_tokens(usage: object) -> int | None:
    return as_count(at(usage, "prompt_tokens_details", "cached_tokens"))


def stated_usd(usage: object) -> Decimal | None:
    upstream = at(usage, "cost_details", "upstream_inference_cost")
    return spend_usd(usage, at(usage, "cost"), upstream)


def spend_usd(record: object, cost: object, upstream: object) -> Decimal | None:
    """The upstream cost is a second bill only where the user's own provider key paid it."""
    own_usd = as_usd(cost)
    upstream_usd = as_usd(upstream) if at(record, "is_byok") is True else Decimal(0)
    return None if own_usd is None or upstream_usd is None else own_usd + upstream_usd
