from decimal import Decimal

import pytest

from echo_core.relay import Generation, Price
from fakes.provider import KEY, Raw, error

pytestmark = pytest.mark.anyio
BILL = "the provider's bill"


def completion(content, **usage):
    return Raw({"choices": [{"message": {"content": content}}], "usage": usage})


@pytest.mark.parametrize(
    ("fault", "cause", "remedy", "cost"),
    [
        (400, "bad_request", "skip", 0),
        (401, "bad_key", "stop", 0),
        (402, "no_credit", "stop", 0),
        (403, "forbidden", "stop", 0),
        (404, "not_found", "stop", 0),
        (408, "timeout", "retry", None),
        (429, "rate_limited", "retry", 0),
        (500, "provider_error", "retry", 0),
        (503, "overloaded", "retry", 0),
        (504, "timeout", "retry", None),
        ("context_overflow", "context_overflow", "skip", 0),
        ("moderated", "moderated", "skip", 0),
        ("guardrail", "moderated", "skip", 0),
        ("billed_in_200", "provider_error", "retry", None),
        ("aborted", "unfinished", "skip", BILL),
        ("other_model", "other_model", "skip", BILL),
        ("not_retryable", "overloaded", "skip", 0),
        ("empty", "empty_reply", "skip", BILL),
        ("content_filter", "content_filter", "skip", BILL),
        ("tool_calls", "tool_call", "skip", BILL),
        ("choice_error", "provider_error", "retry", BILL),
        ("finish_error", "provider_error", "retry", BILL),
        ("no_choices", "malformed_reply", "retry", BILL),
        ("not_json", "malformed_reply", "retry", None),
        ("only_padding", "only_padding", "ask", None),
        ("broken", "connection_lost", "ask", None),
        (Raw(b"<h1>Bad gateway</h1>", 502), "provider_error", "retry", 0),
        (Raw(b"[" * 100_000), "malformed_reply", "retry", None),
        (Raw({"choices": [7], "usage": "x"}), "malformed_reply", "retry", None),
        (Raw(b" " * (2**24 + 1)), "reply_too_large", "skip", None),
    ],
)
async def test_a_fault_is_one_attempt_with_an_honest_cost(
    relay, provider, fault, cause, remedy, cost
):
    provider.faults = [fault]
    reply = await relay.ask()
    assert (reply.cause, reply.remedy) == (cause, remedy)
    assert reply.cost_usd == (provider.billed_usd if cost is BILL else cost)
    assert len(provider.calls) == 1


@pytest.mark.parametrize("fault", [None, "padded", "byok"])
async def test_an_answer_costs_what_was_billed(relay, provider, fault):
    provider.faults = [fault]
    reply = await relay.ask()
    assert reply.text == "Answer: Paris"
    assert reply.cost_usd == provider.billed_usd > 0


async def test_an_error_inside_a_success_is_never_an_answer(relay, provider):
    provider.faults = ["error_in_200"]
    first, second = await relay.ask(), await relay.ask()
    assert (first.cause, first.remedy, first.cost_usd) == ("rate_limited", "retry", None)
    assert second.text == "Answer: Paris"


@pytest.mark.parametrize("fault", ["truncated", "truncated_text"])
async def test_running_out_of_tokens_is_a_billed_truncation(relay, provider, fault):
    provider.faults = [fault]
    reply = await relay.ask()
    assert (reply.outcome, reply.output_tokens) == ("truncated", 64)
    assert reply.cost_usd == provider.billed_usd > 0


@pytest.mark.parametrize("cost", [None, -1, True, "NaN", float("inf"), 1e30, [1]])
async def test_an_odd_cost_is_unknown_and_the_answer_is_kept(relay, provider, cost):
    provider.faults = [completion("Par\ud800is", cost=cost, prompt_tokens=-4)]
    reply = await relay.ask()
    assert (reply.text, reply.cost_usd, reply.input_tokens) == ("Par?is", None, None)


async def test_an_abandoned_call_can_be_priced_by_its_generation(relay, provider):
    provider.faults = ["hang"]
    seen = []

    async def note(generation_id):
        seen.append((generation_id, provider.in_flight))

    reply = await relay.ask(deadline_s=1, on_generation=note)
    assert (reply.cause, reply.remedy, reply.cost_usd) == ("deadline", "ask", None)
    assert seen == [("gen-1", 1)]
    charge = await relay.charge(Generation(spec="openrouter/vendor/alpha", generation_id="gen-1"))
    assert charge.cost_usd == provider.billed_usd > 0


@pytest.mark.parametrize("fault", [completion(f"is {KEY}"), Raw(error(401, KEY), 401)])
async def test_an_echoed_key_is_scrubbed(relay, provider, fault):
    provider.faults = [fault]
    reply = (await relay.ask()).model_dump_json()
    assert "[key]" in reply
    assert KEY not in reply


async def test_an_openai_server_is_free_unless_priced(relay, provider):
    spec = f"openai/vendor/alpha@{provider.url}/v1"
    price = Price(input_usd_per_mtok=Decimal(1), output_usd_per_mtok=Decimal(2))
    assert (await relay.ask(spec, price=price)).cost_usd == provider.billed_usd
    assert (await relay.ask(spec)).cost_usd == 0
    provider.states_costs = True
    assert (await relay.ask(spec)).cost_usd == provider.generations["gen-3"] > 0
    provider.faults = ["no_usage"]
    assert (await relay.ask(spec, price=price)).cost_usd is None


async def test_a_call_that_never_left_is_free(relay):
    reply = await relay.ask("openai/any@http://127.0.0.1:1/v1")
    assert (reply.cause, reply.remedy, reply.cost_usd) == ("unreachable", "retry", 0)


async def test_the_providers_word_on_retrying_is_passed_on(relay, provider):
    refusal = {"error": {"message": "no code", "availability": {"retryable": True}}}
    provider.faults = [Raw(refusal, 404, {"retry-after": "7"})]
    reply = await relay.ask()
    assert (reply.remedy, reply.retry_after_s) == ("retry", 7)


@pytest.mark.parametrize(("is_byok", "cost"), [(True, 3), (False, 1), (None, None)])
async def test_a_generations_record_counts_each_bill_once(relay, provider, is_byok, cost):
    if is_byok is not None:
        record = {"total_cost": 1, "upstream_inference_cost": 2, "is_byok": is_byok}
        provider.routes["generation"] = Raw({"data": record})
    charge = await relay.charge(Generation(spec="openrouter/vendor/alpha", generation_id="gen-9"))
    assert charge.cost_usd == cost
