"""The one table of what a refusal means, whoever sends it. The first row that fits decides."""

import re
from collections.abc import Container
from dataclasses import dataclass

from echo_core.messages import Remedy
from echo_relay.fields import as_text, at, parse

NO_STATUS = 0
"""The `claude` program failed before any server answered it."""
ANY = range(1000)
BAD = (400, 413, 422, NO_STATUS)


@dataclass(frozen=True)
class Refusal:
    cause: str
    statuses: Container[int]
    words: str
    """A pattern that its labels or its message must also hold."""
    remedy: Remedy
    advice: str
    may_bill: bool = False
    """True where the model may have worked all the same."""


WAIT = "Try again later, or with a lower --concurrency."
SHORTEN = "Use a shorter prompt or a lower max_tokens, or a model with a longer context."
OVERFLOW = "context[ _](length|size|window|limit)|too long|input token count"
MODERATION = (
    "moderat|flagged|content.?(policy|filter|management)|label=(reasons|patterns|refusal)\\b"
)
NO_CREDIT = (
    "insufficient_quota|credit balance|billing.hard.limit|spend(ing)?.limit|api usage limit"
    "|monthly .{0,20}(limit|cap|threshold)"
)
QUOTA = r"(usage|hour|daily|weekly) limit|hit your \w* ?limit|out of (extra )?usage"

# fmt: off
REFUSALS = (
    Refusal("rate_limited", [402], "in_flight_budget", "retry", WAIT),
    Refusal("rate_limited", ANY, "temporarily limiting", "retry", WAIT),
    Refusal("context_overflow", BAD, OVERFLOW, "skip", SHORTEN),
    Refusal("context_overflow", [413, 429], "request.too.large", "skip", SHORTEN),
    Refusal("truncated", BAD, "output limit was reached", "skip", "Raise max_tokens.", True),
    Refusal("moderated", [400, 403], MODERATION, "skip", "Use another model for this request."),
    Refusal("no_credit", [402], "weight_exceeds", "stop", "Add credit, or lower max_tokens."),
    Refusal("no_credit", [402], "", "stop", "Add credit or raise the key's limit, then resume."),
    Refusal("no_credit", [*BAD, 403, 429], NO_CREDIT, "stop",
            "Add credit or raise the account's limit, then resume."),
    Refusal("rate_limited", [429], "label=wait", "retry", WAIT),
    Refusal("quota_spent", [429, NO_STATUS], QUOTA, "stop", "Resume when the quota has renewed."),
    Refusal("timeout", [NO_STATUS], "timed out", "retry", "Try again later.", True),
    Refusal("no_login", [NO_STATUS], "", "stop",
            "Check that `claude` is logged in and online, then resume."),
    Refusal("bad_key", [401], "", "stop", "Check the key or the login, then resume."),
    Refusal("bad_key", [400], "api.key.(not valid|invalid|expired)|valid api key", "stop",
            "Check the key, then resume."),
    Refusal("forbidden", [403], "", "stop", "Check the key's permissions and limits, then resume."),
    # Redirects are never followed: they would carry the prompt to an address nobody named.
    Refusal("not_found", [*range(300, 400), 404, 405, 501], "", "stop",
            "Check the address, the model's id, its price and the plan's providers."),
    Refusal("timeout", [408, 504, 520, 524], "", "retry", "Try again later.", True),
    Refusal("rate_limited", [429], "", "retry", WAIT),
    Refusal("overloaded", [503, 529], "", "retry", "Try again later."),
    Refusal("bad_request", range(400, 500), "", "skip", "Check the model's settings in the plan."),
    Refusal("provider_error", ANY, "", "retry", "Try again later."),
)
# fmt: on


def refusal_of(status: int, error: object, words: str, *, states_wait: bool = False) -> Refusal:
    labels = _labels(error) + ["wait"] * states_wait
    said = " ".join([words, *(f"label={label}" for label in labels)]).lower()
    return next(row for row in REFUSALS if status in row.statuses and re.search(row.words, said))


def error_in(data: object) -> object:
    """Gemini wraps its error in a list."""
    return at(data, "error") or at(data, 0, "error") or at(data, "choices", 0, "error")


def words_of(error: object) -> str:
    """OpenRouter keeps the provider's own cause, and its advice, apart from its message."""
    raw = at(error, "metadata", "raw")
    inner = (parse(raw.encode(errors="replace")) or raw) if isinstance(raw, str) else raw
    excluded_by = at(error, "availability", "excluded_by")
    parts = (
        _message(error),
        _message(error_in(inner) or inner),
        at(error, "metadata", "remedy_hint"),
        excluded_by and f"excluded by {excluded_by}",
    )
    return ": ".join(text for part in parts if (text := as_text(part).strip().rstrip(".")))


def _message(error: object) -> object:
    said = at(error, "message") or at(error, "detail") or error
    return str(said) if isinstance(said, dict | list) else said


def _labels(error: object) -> list[str]:
    metadata = at(error, "metadata")
    named = [at(error, "type"), at(error, "code"), at(error, "details", "error_code")]
    named += [at(metadata, name) for name in ("error_type", "limit_source", "reason")]
    # What these two list is the user's own text, so only their presence tells.
    return [*map(as_text, named), *(name for name in ("reasons", "patterns") if at(metadata, name))]
