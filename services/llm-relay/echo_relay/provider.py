"""What the relay needs of whoever serves a model."""

import difflib
from collections.abc import Iterable
from decimal import Decimal
from typing import Protocol

from echo_core.errors import InputError
from echo_core.relay import Call, Chat, Counted, Model, Price, Quote, Reply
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


def price_of(call: Call) -> Price | None:
    """Where the user states it: as the run reserved for it, or else as the model has it."""
    return call.price or call.chat.model.price


def no_price(why: str) -> InputError:
    return InputError(
        f"{why}, so no cap can be kept without its price. Give that with `--price IN,OUT`, in USD "
        "for a million tokens read and written, or as the model's `price` in the plan. "
        "`--price 0` says that it is free."
    )


def unknown_model(server: str, name: str, names: Iterable[str], listing_url: str) -> InputError:
    near = difflib.get_close_matches(name.lower(), list(names), cutoff=0.5)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    return InputError(f"{server} has no model {name!r}.{hint} The list is at {listing_url}.")
