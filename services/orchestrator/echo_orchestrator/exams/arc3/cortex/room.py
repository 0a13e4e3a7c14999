"""What one call may read and write, by the model's window and the plan's quotas."""

from dataclasses import dataclass, replace
from typing import Self

from echo_core.proxies import loopback_address
from echo_core.relay import Model, Quote
from echo_orchestrator.exams.arc3.plan import Quotas
from echo_orchestrator.report.text import split_spec

ASSUMED_WINDOW = 128_000
ASSUMED_LOCAL_WINDOW = 4096
"""Servers on the user's own machine start small, and some cut a long prompt without a word."""
MOST_OUTPUT_TOKENS = 16_384
"""Hosted models write about as much within the usual deadline."""
UNLISTED_OUTPUT_TOKENS = 8192
"""Some servers refuse a higher limit, and list none."""
LEAST_TOKENS = 1024
"""Neither a prompt nor a reply is squeezed below this."""
SMALL_INPUT_TOKENS = 7000
"""Up to here notes and claims have their least size, and thrift shortens no context further."""
MAX_SCALE = 16


@dataclass(frozen=True)
class Room:
    quotas: Quotas
    window: int | None
    """None where neither the server nor the plan states one."""
    input_tokens: int
    output_tokens: int

    @classmethod
    def of(cls, quotas: Quotas, model: Model, quote: Quote) -> Self:
        stated = min(filter(None, (model.context_tokens, quote.context_tokens)), default=None)
        window = stated or _assumed(model)
        written = min(window // 4, quotas.max_tokens // 4, MOST_OUTPUT_TOKENS)
        if stated and quotas.max_input_tokens:
            written = min(written, stated - quotas.max_input_tokens)
        written = min(max(written, LEAST_TOKENS), quote.max_output_tokens or UNLISTED_OUTPUT_TOKENS)
        written = quotas.max_output_tokens or written
        read = max(window - written if stated or window > written else window, LEAST_TOKENS)
        return cls(quotas, stated, quotas.max_input_tokens or read, written)

    def after_refusal(self, read: int, *, evictable: bool) -> Self | None:
        """For a prompt of `read` tokens that was too long. None where no call could be smaller."""
        window, written = (read + self.output_tokens) * 4 // 5, self.output_tokens
        if not self.quotas.max_output_tokens and written > LEAST_TOKENS:
            written = max(min(window // 4, written if evictable else written // 2), LEAST_TOKENS)
        if not evictable and written == self.output_tokens:
            return None
        read = min(self.input_tokens, max(window - written, read // 2))
        return replace(self, input_tokens=read, output_tokens=written)

    def paced(self, calls: int, spent: int, written: int) -> int:
        """The next prompt's limit: its share of the tokens, so that they last for all calls."""
        if self.quotas.max_input_tokens:
            return self.input_tokens
        left = self.quotas.max_tokens - spent - self.output_tokens
        share = left // max(self.quotas.max_calls - calls, 1) - written // max(calls, 1)
        return min(self.input_tokens, left, max(share, SMALL_INPUT_TOKENS))

    def evicted_to(self, limit: int) -> int:
        """Many turns go at once, so that the next prompts start alike and a cache serves them."""
        return limit if self.quotas.max_input_tokens else limit * 7 // 8

    @property
    def printed_bytes(self) -> int:
        """A sixth of the input, even at a token a byte."""
        return self.input_tokens // 6

    @property
    def scale(self) -> int:
        """How many times their least size the notes and the consequences may take."""
        return min(max(self.input_tokens // SMALL_INPUT_TOKENS, 1), MAX_SCALE)

    @property
    def claims(self) -> int:
        return 4 * self.scale

    @property
    def claim_bytes(self) -> int:
        return 140 * min(self.scale, 4)


def remarks(quotas: Quotas, model: Model, quote: Quote) -> list[str]:
    if quotas.max_input_tokens and quotas.max_output_tokens:
        return []
    room = Room.of(quotas, model, quote)
    if room.window is None:
        window = (
            f"lists no window, so {_assumed(model):,} tokens are assumed "
            "(its `context_tokens` in the plan states another)"
        )
    else:
        source = "listed" if room.window == quote.context_tokens else "the plan declares"
        window = f"has a window of {room.window:,} tokens, as {source}"
    call = f"A call may read {room.input_tokens:,} and write {room.output_tokens:,}."
    return [f"{model.spec} {window}. {call}"]


def _assumed(model: Model) -> int:
    _, url = split_spec(model.spec)
    return ASSUMED_LOCAL_WINDOW if loopback_address(url) else ASSUMED_WINDOW
