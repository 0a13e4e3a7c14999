from decimal import Decimal

import pytest
from pydantic import ValidationError

from echo_core.relay import Call, Chat, Model, Price, Turn

pytestmark = pytest.mark.anyio

ALPHA = Model(spec="openrouter/vendor/alpha")
TURNS = (Turn(role="system", content="Be brief. " * 40), Turn(role="user", content="Hi"))
PRICING = {"prompt": "0.000002", "completion": "0.00001", "input_cache_read": "0.0000002"}
MARKED = [{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]


@pytest.mark.parametrize(
    ("write", "cache", "sent", "reserved"),
    [
        ("0.0000025", True, MARKED, "2.5"),
        ("0.0000025", False, "Hi", "2.5"),
        ("0.0000004", True, "Hi", "2"),  # a fee for storage, which would come on top
        (None, True, "Hi", "2"),
    ],
)
async def test_a_breakpoint_is_set_only_at_a_price_that_was_reserved(
    relay, provider, write, cache, sent, reserved
):
    provider.prices["vendor/alpha"] = PRICING | ({"input_cache_write": write} if write else {})
    provider.cached_tokens = 100
    quote = await relay.quote(ALPHA)
    assert quote.price.input_usd_per_mtok == Decimal(reserved)
    assert quote.cached_usd_per_mtok == Decimal("0.2")
    chat = Chat(model=ALPHA, messages=TURNS, max_tokens=20)
    reply = await relay.chat(Call(chat=chat, price=quote.price, cache=cache))
    assert [turn["content"] for turn in provider.calls[0]["messages"]] == [TURNS[0].content, sent]
    assert reply.cost_usd == provider.billed_usd
    assert reply.model_dump().get("cached_tokens", "absent") == (100 if cache else "absent")


async def test_a_server_without_costs_is_charged_the_users_price_for_its_cache(relay, provider):
    provider.prices["vendor/alpha"], provider.cached_tokens = PRICING, 100
    price = Price(input_usd_per_mtok=2, output_usd_per_mtok=10, cached_usd_per_mtok="0.2")
    model = Model(spec=f"openai/vendor/alpha@{provider.url}", price=price)
    chat = Chat(model=model, messages=TURNS, max_tokens=20)
    reply = await relay.chat(Call(chat=chat, cache=True))
    assert reply.cost_usd == provider.billed_usd < price.cost_usd(reply.input_tokens, 0)


def test_a_cache_that_costs_more_than_was_reserved_is_refused():
    with pytest.raises(ValidationError, match="may not be above"):
        Price(input_usd_per_mtok=1, cached_usd_per_mtok=2)
