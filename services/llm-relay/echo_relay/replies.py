"""Turns what a chat-completions server sent into an answer, a truncation or a failure."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from echo_core.messages import MAX_TEXT_CHARS, Failed, Remedy
from echo_core.relay import Answered, Reply, Truncated
from echo_relay.fields import as_count, as_list, as_text, at, parse
from echo_relay.scrub import scrub

Meter = Callable[[object], Decimal | None]
"""Gives a call's cost from its `usage`, or None where that does not tell."""

MAX_DETAIL_CHARS = 400

FAULTS: dict[str, tuple[Remedy, str]] = {
    "bad_request": ("skip", "Check the model's settings in the plan."),
    "context_overflow": ("skip", "Use a shorter prompt, or a model with a longer context."),
    "moderated": ("skip", "Use another model or provider for this request."),
    "bad_key": ("stop", "Check the key, then resume."),
    "no_credit": ("stop", "Add credit, then resume."),
    "forbidden": ("stop", "Check the key's permissions and spending limit, then resume."),
    "not_found": ("stop", "Check the address, the model's id, its price and the plan's providers."),
    "timeout": ("retry", "It may have been billed. Try again."),
    "rate_limited": ("retry", "Try again later, or with a lower --concurrency."),
    "overloaded": ("retry", "Try again later."),
    "provider_error": ("retry", "Try again later."),
}
STATUS_CAUSES = {
    401: "bad_key",
    402: "no_credit",
    403: "forbidden",
    404: "not_found",
    405: "not_found",
    408: "timeout",
    429: "rate_limited",
    501: "not_found",
    503: "overloaded",
    504: "timeout",
    524: "timeout",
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

    def scrub(self, text: str) -> str:
        return scrub(text, self.key)

    def brief(self, value: object) -> str:
        """A server's words, made fit for one line of a terminal."""
        text = self.scrub(as_text(value)[:MAX_TEXT_CHARS])[:MAX_DETAIL_CHARS]
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())

    def failed(self, cause: str, remedy: Remedy, cost_usd: Decimal | None, what: str) -> Failed:
        if self.repeatable:
            cost_usd = Decimal(0)
        message = f"{self.server} {what}"
        return Failed(cause=cause, remedy=remedy, cost_usd=cost_usd, message=message)

    def lost(self, cause: str, what: str) -> Failed:
        """The request went out, and nothing tells what became of it."""
        if self.repeatable:
            return self.failed(cause, "retry", None, f"{what}. Try again.")
        advice = "The call may have been billed: `resume --retry-unknown` orders it again."
        return self.failed(cause, "ask", None, f"{what}. {advice}")

    def read(self, status: int, body: bytes, retry_after_s: float | None = None) -> Reply:
        data = parse(body)
        choice = at(data, "choices", 0)
        error = at(data, "error") or at(choice, "error")
        if not 200 <= status < 300:
            error = error or data or body.decode(errors="replace")
        elif error or at(choice, "finish_reason") == "error":
            code = at(error, "code")
            status = int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else 502
        elif isinstance(choice, dict):
            return self._choice(data, choice)
        elif not body.strip():
            return self.lost("only_padding", "ended its reply with nothing but padding")
        elif data is None and body.lstrip().startswith(b"{"):
            return self.lost("connection_lost", "sent a reply that breaks off")
        else:
            return self._malformed(data)
        return self._refusal(status, data, error).model_copy(
            update={"retry_after_s": retry_after_s}
        )

    def _malformed(self, data: object) -> Failed:
        what = "sent something that is no chat completion. Check its address, or try again."
        return self.failed("malformed_reply", "retry", self.meter(at(data, "usage")), what)

    def _refusal(self, status: int, data: object, error: object) -> Failed:
        detail = self.brief(at(error, "message") or error).rstrip(".")
        cause = cause_of(status, error, detail)
        remedy, advice = FAULTS[cause]
        retryable = at(error, "availability", "retryable")
        if retryable is True:
            remedy = "retry"
        elif retryable is False and remedy == "retry":
            remedy, advice = "skip", "It says that trying again will not help."
        usage = at(data, "usage")
        cost_usd: Decimal | None = Decimal(0)
        if usage or at(data, "choices"):
            cost_usd = self.meter(usage)
        elif cause == "timeout":
            cost_usd = None
        what = f"gave error {status}{': ' if detail else ''}{detail}. {advice}"
        return self.failed(cause, remedy, cost_usd, what)

    def _choice(self, data: object, choice: object) -> Reply:
        usage = at(data, "usage")
        cost_usd = self.meter(usage)
        finish = at(choice, "finish_reason")
        message = {"content": at(choice, "text")} if self.plain else at(choice, "message")
        content = at(message, "content")
        parts = [at(part, "text") for part in as_list(content) if at(part, "type") == "text"]
        text = "".join(map(as_text, parts or [content]))
        facts: dict[str, Any] = {
            "cost_usd": cost_usd,
            "input_tokens": as_count(at(usage, "prompt_tokens")),
            "output_tokens": as_count(at(usage, "completion_tokens")),
            "reasoning_tokens": as_count(
                at(usage, "completion_tokens_details", "reasoning_tokens")
            ),
            "provider": self.brief(at(data, "provider")) or None,
            "served_model": self.brief(at(data, "model")) or None,
        }
        if finish == "length":
            return Truncated(partial_text=self.scrub(text[:MAX_TEXT_CHARS]), **facts)
        if finish == "content_filter":
            cause, what = "content_filter", "withheld the reply. Use another model or provider."
        elif finish in ("tool_calls", "function_call"):
            cause, what = "tool_call", "called a tool, though none was offered. Use another model."
        elif not isinstance(message, dict):
            return self._malformed(data)
        else:
            return self.answer(text, facts)
        return self.failed(cause, "skip", cost_usd, what)

    def answer(self, text: str, facts: dict[str, Any]) -> Answered | Failed:
        """The text of a call that ended well, unless it is empty or too long."""
        if not text.strip():
            cause, what = "empty_reply", "finished without any text. Check the model's settings."
        elif len(text) > MAX_TEXT_CHARS:
            cause = "reply_too_large"
            what = f"wrote over {MAX_TEXT_CHARS:,} characters. Lower the token limit."
        else:
            return Answered(text=self.scrub(text), **facts)
        return self.failed(cause, "skip", facts["cost_usd"], what)


def cause_of(status: int, error: object, detail: str) -> str:
    labels = (at(error, "type"), at(error, "code"), at(error, "metadata", "error_type"), detail)
    words = " ".join(map(as_text, labels)).lower()
    if status in (400, 413, 422) and re.search(r"context[ _](length|size|window)|too long", words):
        return "context_overflow"
    if status == 403 and (at(error, "metadata", "reasons") or re.search("moderat|flagged", words)):
        return "moderated"
    if status == 429 and "insufficient_quota" in words:
        return "no_credit"
    if status in STATUS_CAUSES:
        return STATUS_CAUSES[status]
    # Redirects are never followed: they would carry the prompt to an address nobody named.
    return {3: "not_found", 4: "bad_request"}.get(status // 100, "provider_error")
