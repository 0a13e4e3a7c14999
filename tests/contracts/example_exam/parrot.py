"""`parrot/<text>`: always the same reply."""

from decimal import Decimal

from echo_core.relay import Answered, Call, Model, Price, Quote, Reply
from echo_relay.endpoint import Announce
from echo_relay.provider import Provider


class Parrot(Provider):
    def __init__(self, text: str) -> None:
        self._text = text

    async def quote(self, model: Model) -> Quote:
        return Quote(price=Price(), repeatable=True, caveat="It is no model.")

    async def chat(self, call: Call, announce: Announce) -> Reply:
        return Answered(text=self._text, cost_usd=Decimal(0))
