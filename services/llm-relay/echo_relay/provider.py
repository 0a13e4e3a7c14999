"""What the relay needs of whoever serves a model."""

import difflib
from collections.abc import Iterable
from decimal import Decimal
from typing import Protocol

from echo_core.errors import InputError
from echo_core.relay import Call, Chat, Counted, Model, Quote, Reply
from echo_relay.endpoint import Announce


class Provider(Protocol):
    """Serves one spec."""

    async def quote(self, model: Model) -> Quote:
        """Checks all that can be checked without a model call."""

    async def chat(self, call: Call, announce: Announce) -> Reply:
        """Makes one attempt. It raises an `EchoError` only before anything is sent."""

    async def count(self, chat: Chat) -> Counted:
        raise InputError(f"{chat.model.spec} has no tokenizer to ask. Only llama/ models do.")

    async def charge(self, generation_id: str) -> Decimal | None:
        return None

    async def balance(self) -> Decimal | None:
        return None


def unknown_model(server: str, name: str, names: Iterable[str], listing_url: str) -> InputError:
    near = difflib.get_close_matches(name.lower(), list(names), cutoff=0.5)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    return InputError(f"{server} has no model {name!r}.{hint} The list is at {listing_url}.")
