"""A prompt's tokens where no tokenizer can be asked, from what earlier calls reported."""

from collections import deque
from fractions import Fraction
from math import ceil

from echo_core.relay import Chat

FIRST_RATE = Fraction(1, 2)
"""Tokens a byte until a server has said: twice what prose takes, since a frame is dense."""
MARGIN = Fraction(11, 10)
MOST_BYTES_A_TOKEN = 8
"""A lower count is of a server that does not count, or that leaves out what it had cached."""
MOST_ADDED_TOKENS = 32_000
"""By a provider's own prompt. A higher count is nonsense."""
RECENT_CALLS = 4


class Gauge:
    def __init__(self) -> None:
        self._rates: deque[Fraction] = deque(maxlen=RECENT_CALLS)

    def estimate(self, chat: Chat) -> int:
        rate = max(self._rates, default=FIRST_RATE)
        return min(ceil(_bytes(chat) * rate * MARGIN), chat.most_input_tokens)

    def learn(self, chat: Chat, reported: int | None) -> int | None:
        """Returns the count if it can be believed."""
        least, most = _bytes(chat) / MOST_BYTES_A_TOKEN, chat.most_input_tokens + MOST_ADDED_TOKENS
        if not reported or not least <= reported <= most:
            return None
        self._rates.append(Fraction(reported, _bytes(chat)))
        return reported


def _bytes(chat: Chat) -> int:
    return sum(len(turn.content.encode()) for turn in chat.messages) or 1
