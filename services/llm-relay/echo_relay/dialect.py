"""The settings that a model refuses, learnt from its refusals, since no listing tells them."""

import re
from collections.abc import Mapping

from echo_core.relay import SETTING_REFUSED, Reply

INSTEAD = {"max_tokens": "max_completion_tokens", "temperature": None, "seed": None}
"""What may be replaced or left out. The limit stays, since the cap rests on it."""
REFUSED = (
    r"unsupported|not support|n't support|unknown|unrecogni[sz]ed|unexpected|deprecated"
    r"|not (?:permitted|allowed|accept)|only (?:be set|the default)|non-default|invalid\b|must be"
)


class Dialect:
    def __init__(self) -> None:
        self._refused: set[str] = set()

    def speak(self, body: Mapping[str, object]) -> dict[str, object]:
        names = {name: INSTEAD[name] if name in self._refused else name for name in body}
        return {said: body[name] for name, said in names.items() if said}

    def hear(self, reply: Reply, meant: Mapping[str, object], sent: Mapping[str, object]) -> Reply:
        """A result names what its request went without. A refused setting is worth another try."""
        if reply.outcome != "failed":
            without = tuple(name for name in meant if name not in sent and not INSTEAD[name])
            return reply.model_copy(update={"left_out": without}) if without else reply
        if reply.cause != "bad_request":
            return reply
        refused = {name for name in INSTEAD if name in sent and _refuses(reply.message, name)}
        self._refused |= refused
        again = {"cause": SETTING_REFUSED, "remedy": "retry", "retry_after_s": None}
        return reply.model_copy(update=again) if refused else reply


def _refuses(message: str, name: str) -> bool:
    """Only close by: some servers quote the whole request, with every setting's name."""
    # A server that only finds the limit too high would ignore another name, and so the limit.
    if (other := INSTEAD[name]) and not re.search(f"{other}|[Uu]nsupported parameter", message):
        return False
    pattern = rf"(?:{REFUSED})[^.{{}}]{{0,60}}\b{name}\b|\b{name}\b[^.{{}}]{{0,60}}(?:{REFUSED})"
    return bool(re.search(pattern, message, re.IGNORECASE))
