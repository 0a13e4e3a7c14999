"""What each service's refusals and endings mean, in the words that its documents give."""

import email.utils
import json
import time

import pytest

from echo_core.relay import Model
from fakes import refusals
from fakes.provider import Raw, error, in_flight, new_account
from fakes.refusals import gemini, openai, upstream

pytestmark = pytest.mark.anyio


def limited(status=402, **metadata):
    return Raw(error(status, "Refused", metadata=metadata), status, {"retry-after": "5"})


@pytest.mark.parametrize(
    ("fault", "cause", "remedy", "said"),
    [
        (in_flight(120), "rate_limited", "retry", "Wait a moment"),
        (limited(limit_source="openrouter_credits"), "no_credit", "stop", "Add credit"),
        (limited(limit_source="openrouter_key_limit"), "no_credit", "stop", "key's limit"),
        (limited(reason="weight_exceeds_budget"), "no_credit", "stop", "lower max_tokens"),
        (refusals.SPENDING_LIMIT, "no_credit", "stop", "API usage limits"),
        (openai(400, "Your credit balance is too low"), "no_credit", "stop", "credit balance"),
        (openai(429, "You crossed your monthly usage threshold"), "no_credit", "stop", "monthly"),
        (
            openai(429, "You exceeded your quota", "insufficient_quota"),
            "no_credit",
            "stop",
            "quota",
        ),
        (gemini(429, "Quota exceeded: check your billing"), "rate_limited", "retry", "billing"),
        (openai(429, "Rate limit reached for gpt-5"), "rate_limited", "retry", "gpt-5"),
        (openai(429, "Per hour limit", retry_after="2"), "rate_limited", "retry", "hour"),
        (gemini(400, "The input token count exceeds it"), "context_overflow", "skip", "count"),
        (openai(429, "Request too large for gpt-5"), "context_overflow", "skip", "too large"),
        (openai(400, "The prompt was filtered", "content_filter"), "moderated", "skip", "filtered"),
        (limited(403, patterns=["ssn"]), "moderated", "skip", "this request"),
        (Raw(error(403, "The guardrail's budget is spent"), 403), "forbidden", "stop", "budget"),
        (gemini(400, "Budget 0 is out of range"), "bad_request", "skip", "400: Budget 0"),
        (upstream(400, "bad thinking level"), "bad_request", "skip", "bad thinking level"),
        (upstream(400, json.dumps(error(400, "In JSON"))), "bad_request", "skip", "error: In JSON"),
        (upstream(400, {"message": "An object"}), "bad_request", "skip", "error: An object"),
        (upstream(400, "?", error_type="context_length_exceeded"), "context_overflow", "skip", ""),
        (upstream(400, "?", error_type="content_policy_violation"), "moderated", "skip", ""),
        (upstream(400, "?", error_type="refusal"), "moderated", "skip", ""),
        (Raw({"object": "error", "message": "vLLM's way"}, 400), "bad_request", "skip", "vLLM's"),
        (
            Raw(error(404, availability={"excluded_by": ["price"]}), 404),
            "not_found",
            "stop",
            "['pr",
        ),
    ],
)
async def test_a_refusal_is_treated_by_its_kind_and_gives_the_providers_cause(
    relay, provider, fault, cause, remedy, said
):
    provider.faults = [fault]
    reply = await relay.ask()
    assert (reply.cause, reply.remedy, reply.cost_usd) == (cause, remedy, 0)
    assert said in reply.message
    assert remedy == "retry" or reply.retry_after_s is None


def reset_at(moment_s):
    return Raw(error(429), 429, {"x-ratelimit-reset": str(int(moment_s))})


@pytest.mark.parametrize(
    "fault",
    [
        lambda at: new_account(at),
        lambda at: Raw(new_account(at).body, 429),
        reset_at,
        lambda at: openai(429, "", retry_after=email.utils.formatdate(at, usegmt=True)),
        lambda _: in_flight(125),
        lambda _: openai(429, "", retry_after_ms="125000", retry_after="126"),
        lambda _: Raw(error(503, availability={"retryable": True, "retry_after": 125}), 503),
        lambda _: gemini(429, "Quota", details=[{"links": []}, {"retryDelay": "125s"}]),
        lambda _: openai(429, "Rate limit reached. Please try again in 2m5s. Visit us."),
        lambda _: openai(429, "Limit exceeded. Please retry after 125 seconds."),
        lambda _: openai(
            429,
            "",
            x_ratelimit_remaining_requests="7",
            x_ratelimit_reset_requests="6m0s",
            x_ratelimit_remaining_tokens="0",
            x_ratelimit_reset_tokens="2m5s",
        ),
    ],
)
async def test_a_wait_is_found_wherever_it_is_stated(relay, provider, fault):
    provider.faults = [fault(time.time() + 125)]
    assert 100 < (await relay.ask()).retry_after_s <= 125.001


@pytest.mark.parametrize("value", ["soon", "-5", "nan", "9" * 400, "1000000001", "Mon, 99 Foo"])
async def test_a_wait_that_is_past_or_no_number_is_none(relay, provider, value):
    provider.faults = [openai(429, "", retry_after=value)]
    assert (await relay.ask()).retry_after_s is None


@pytest.mark.parametrize(
    ("refuses", "sent", "left_out"),
    [
        (refusals.OPENAI, {"max_completion_tokens", "seed"}, ("temperature",)),
        (refusals.ANTHROPIC, {"max_tokens", "seed"}, ("temperature",)),
        (refusals.GEMINI, {"max_tokens", "temperature"}, ("seed",)),
        ({}, {"max_tokens", "temperature", "seed"}, ()),
    ],
    ids=["openai", "anthropic", "gemini", "vllm"],
)
async def test_a_refused_setting_is_adapted_to_once(relay, provider, refuses, sent, left_out):
    spec, provider.refuses = f"openai/vendor/alpha@{provider.url}", refuses
    await relay.quote(Model(spec=spec))
    *refused, first, second = [await relay.ask(spec, seed=7) for _ in range(len(refuses) + 2)]
    assert all((one.cause, one.remedy) == ("setting_refused", "retry") for one in refused)
    assert first.left_out == second.left_out == left_out
    assert provider.calls[-1].keys() - {"model", "messages"} == sent


@pytest.mark.parametrize(
    "words",
    [
        "max_tokens must be at most 32",
        "Unsupported value: 'reasoning_effort' does not support 'none'.",
        "Unknown role. The request was {'temperature': 0, 'max_tokens': 64}",
    ],
)
async def test_no_other_refusal_changes_a_request(relay, provider, words):
    await relay.quote(Model(spec="openrouter/vendor/alpha"))
    provider.faults = [openai(400, words)]
    assert (await relay.ask()).cause == "bad_request"
    await relay.ask()
    assert provider.calls[0] == provider.calls[1]


def ending(tokens=5, **reasons):
    choice = {"message": {"content": "30, and then", "reasoning": "Hm."}, **reasons}
    return Raw({"choices": [choice], "usage": {"cost": 1, "completion_tokens": tokens}})


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (ending(finish_reason="STOP"), "answered"),
        (ending(finish_reason="stop", native_finish_reason="end_turn"), "answered"),
        (ending(finish_reason=None, native_finish_reason="completed"), "answered"),
        (ending(), "answered"),
        (ending(64), "truncated"),
        (ending(finish_reason="stop", native_finish_reason="max_output_tokens"), "truncated"),
        (ending(finish_reason="stop", native_finish_reason="RECITATION"), "content_filter"),
        (ending(finish_reason="stop", native_finish_reason="OTHER"), "unfinished"),
        (ending(finish_reason="repetition"), "unfinished"),
        (ending(finish_reason=None), "unfinished"),
        (ending(finish_reason=7), "unfinished"),
    ],
)
async def test_only_a_finished_reply_is_an_answer(relay, provider, fault, kind):
    provider.faults = [fault]
    reply = await relay.ask()
    assert (getattr(reply, "cause", reply.outcome), reply.cost_usd) == (kind, 1)


async def test_the_recorded_cut_offs_are_no_answers(relay, provider, shared_cases):
    lines = (shared_cases / "files" / "cut-off-replies.jsonl").read_text().splitlines()
    for row in map(json.loads, lines):
        provider.faults = [ending(finish_reason=row["finish_reason"])]
        assert (await relay.ask()).outcome == ("truncated", "answered")[row["expect"] == "correct"]


async def test_an_id_in_the_body_alone_is_passed_on(relay, provider):
    provider.faults, seen = [Raw({"id": "gen-77"} | error(502))], []

    async def note(generation_id):
        seen.append(generation_id)

    assert (await relay.ask(on_generation=note)).cost_usd is None
    assert seen == ["gen-77"]


@pytest.mark.parametrize(
    ("spec", "served", "stands"),
    [
        ("openrouter/vendor/alpha", "vendor/alpha-slug", True),
        ("openrouter/vendor/alpha", "vendor/alpha-mini-slug", False),
        ("openai/vendor/alpha@URL/v1", "vendor/alpha-2026-01-01", True),
        ("openai/vendor/alpha@URL/v1", "vendor/alpha-mini", False),
        ("openai/vendor/alpha@URL/openai/v1", "vendor/alpha-mini", True),
    ],
)
async def test_a_reply_that_names_another_listed_model_is_none(
    relay, provider, spec, served, stands
):
    names = ("vendor/alpha", "vendor/alpha-mini", "vendor/alpha-2026-01-01")
    pricing = {"prompt": "0", "completion": "0"}
    listed = [{"id": name, "canonical_slug": f"{name}-slug", "pricing": pricing} for name in names]
    provider.routes["models"] = Raw({"data": listed})
    spec = spec.replace("URL", provider.url)
    await relay.quote(Model(spec=spec))
    provider.faults = [Raw(ending().body | {"model": served})]
    assert getattr(await relay.ask(spec), "cause", None) == (None if stands else "other_model")
