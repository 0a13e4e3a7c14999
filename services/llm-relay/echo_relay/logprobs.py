"""Boils a reply's log-probabilities down to what a receipt keeps."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import accumulate
from math import fsum

from echo_core import thoughts
from echo_core.relay import MAX_TOP_LOGPROBS, Logprobs
from echo_relay.fields import as_list, as_text, at

DIGITS = 6
MAX_TOKEN_CHARS = 24
LOWEST = -9999
"""What OpenAI gives a token that is too unlikely to state."""
ROUNDING = Decimal("0.001")


def summary(choice: object, text: str, top: int, brief: Callable[[str], str]) -> Logprobs | None:
    """None unless the server gave a number for every token of the answer."""
    if not (entries := as_list(at(choice, "logprobs", "content"))):
        return None
    apart = any(at(choice, "message", name) for name in ("reasoning", "reasoning_content"))
    entries = _of_the_answer(entries, thoughts.after_the_last(text).strip(), thoughts_apart=apart)
    values = [value for entry in entries if (value := _logprob(entry)) is not None]
    if len(values) < len(entries):
        return None
    first = next((one for one in entries if any(map(str.isalnum, _token(one)))), None)
    rivals = as_list(at(first, "top_logprobs"))[:MAX_TOP_LOGPROBS]
    listed = [first, *(one for one in rivals if _token(one) != _token(first))] if top else []
    return Logprobs(
        tokens=len(values),
        total=round(fsum(values), DIGITS),
        first=tuple(
            (brief(_token(one))[:MAX_TOKEN_CHARS], round(value, DIGITS))
            for one in listed
            if (value := _logprob(one)) is not None
        ),
    )


def _of_the_answer(entries: Sequence[object], answer: str, *, thoughts_apart: bool) -> list[object]:
    """Servers also list the tokens of thoughts, and the one that ends the turn."""
    pieces, wanted = [_bytes(entry) for entry in entries], answer.encode()
    whole = b"".join(pieces)
    if (start := whole.rfind(wanted)) < 0:
        # Tokens may be spelt as their vocabulary has them. Then only marks tell thoughts apart.
        spelt = whole.decode(errors="replace")
        rest = thoughts.after_the_last(spelt)
        if len(rest) < len(answer) or (thoughts_apart and rest == spelt):
            return []
        wanted = rest.encode()
        start = len(whole) - len(wanted)
    ends = accumulate(map(len, pieces))
    return [
        entry
        for entry, piece, end in zip(entries, pieces, ends, strict=True)
        if wanted and end > start and end - len(piece) < start + len(wanted)
    ]


def _token(entry: object) -> str:
    return as_text(at(entry, "token"))


def _bytes(entry: object) -> bytes:
    """A token may be part of a character, which only its bytes can spell."""
    listed = as_list(at(entry, "bytes"))
    octets = [one for one in listed if isinstance(one, int) and 0 <= one < 256]
    return bytes(octets) if listed and octets == listed else _token(entry).encode()


def _logprob(entry: object) -> float | None:
    """NaN and the infinities are parsed as floats, and so are no number here."""
    value = at(entry, "logprob")
    if isinstance(value, bool) or not isinstance(value, int | Decimal) or value > ROUNDING:
        return None
    return float(max(min(value, 0), LOWEST))
