import json
from decimal import Decimal

import psutil
import pytest

from echo_core.errors import InputError
from echo_core.relay import Call, Chat, Model, Price, Turn
from fakes.claude import SPENT, VERSION, install
from fakes.provider import KEY
from support.kit import wait_until

pytestmark = pytest.mark.anyio
SPEC = "claude-code/opus"
THROTTLED = "API Error: Server is temporarily limiting requests (not your usage limit)"


@pytest.fixture(autouse=True)
async def claude(relay, tmp_path, monkeypatch):
    claude = install(tmp_path / "bin", monkeypatch)
    claude.quote = await relay.quote(Model(spec=SPEC))
    return claude


def refusal(status, words="API Error"):
    return {"is_error": True, "api_error_status": status, "result": words}


async def test_the_quote_is_a_subscription_with_a_version_and_makes_no_call(claude):
    quote = claude.quote
    assert (quote.price.free, quote.subscription, quote.repeatable) == (True, True, False)
    assert VERSION in quote.identity.values()
    assert not claude.calls


async def test_a_call_is_headless_keyless_and_free(relay, claude, monkeypatch):
    billing = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE")
    for name in (*billing, "CLAUDE_CODE_EFFORT_LEVEL", "ECHO_TOKEN", "HF_TOKEN", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    turns = (Turn(role="system", content="Be brief."), Turn(role="user", content="/cost @notes"))
    reply = await relay.chat(Call(chat=Chat(model=Model(spec=SPEC), messages=turns, max_tokens=99)))
    assert (reply.text, reply.cost_usd) == ("Answer: Paris", 0)
    assert (reply.estimate_usd, reply.input_tokens) == (Decimal("0.00024"), 123)
    assert reply.served_model == "full-model-id"
    (call,) = claude.calls
    assert call["args"] == [
        *("-p", "--output-format", "json", "--model", "opus", "--system-prompt", "Be brief."),
        *("--tools", "", "--strict-mcp-config", "--safe-mode", "--disable-slash-commands"),
        *("--no-session-persistence", "--max-turns", "1"),
    ]
    assert call["stdin"].endswith("\n/cost @notes")
    assert call["stdin"][0].isalpha()
    assert call["files"] == []
    assert KEY not in call["env"].values()
    names = ("DISABLE_ATTACHMENTS", "MAX_OUTPUT_TOKENS", "MAX_RETRIES")
    assert [call["env"][f"CLAUDE_CODE_{name}"] for name in names] == ["1", "99", "0"]


@pytest.mark.parametrize(
    ("change", "cause", "remedy"),
    [
        (SPENT, "quota_spent", "stop"),
        (refusal(None, "Not logged in"), "no_login", "stop"),
        (refusal(429, THROTTLED), "rate_limited", "retry"),
        (refusal(None, THROTTLED), "rate_limited", "retry"),
        (refusal(429, "API Error: Rate limit reached"), "rate_limited", "retry"),
        (refusal(None, "5-hour limit reached, resets 3pm"), "quota_spent", "stop"),
        (refusal(400, "Credit balance is too low"), "no_credit", "stop"),
        (refusal(None, "Credit balance is too low"), "no_credit", "stop"),
        ({"stop_reason": "pause_turn"}, "unfinished", "skip"),
        (refusal(404), "not_found", "stop"),
        (refusal(529), "overloaded", "retry"),
        (refusal(400, "Prompt is too long"), "context_overflow", "skip"),
        ({"num_turns": 0}, "bad_request", "skip"),
        ({"result": ""}, "empty_reply", "skip"),
        ({"stop_reason": "refusal"}, "content_filter", "skip"),
        ("error: unknown option '--safe-mode'", "bad_setup", "stop"),
    ],
)
async def test_a_failure_is_never_an_answer(relay, claude, change, cause, remedy):
    claude.script(change)
    reply = await relay.ask(SPEC)
    assert (reply.cause, reply.remedy, reply.cost_usd) == (cause, remedy, 0)


@pytest.mark.parametrize(
    "change", [{"stop_reason": "max_tokens"}, refusal(None, "exceeded the 64 output token maximum")]
)
async def test_running_out_of_tokens_is_a_truncation(relay, claude, change):
    claude.script(change)
    assert (await relay.ask(SPEC)).outcome == "truncated"


async def test_the_deadline_ends_the_program_and_its_children(relay, claude):
    claude.script("hang")
    reply = await relay.ask(SPEC, deadline_s=2)
    assert (reply.cause, reply.remedy, reply.cost_usd) == ("deadline", "ask", 0)
    pids = claude.calls[0]["pids"]

    def alive():
        found = psutil.process_iter(["status"])
        return [p for p in found if p.pid in pids and p.info["status"] != "zombie"]

    wait_until(lambda: not alive(), 10)


@pytest.mark.parametrize("name", ["--help", "-p", "opus --tools Bash", "", "x@http://127.0.0.1:1"])
async def test_a_name_cannot_become_a_flag(relay, name):
    with pytest.raises(InputError, match="does not name a model"):
        await relay.quote(Model(spec=f"claude-code/{name}"))


async def test_a_missing_program_is_named(relay, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Install Claude Code"):
        await relay.quote(Model(spec=SPEC))


@pytest.mark.parametrize(
    ("name", "used", "served"),
    [
        ("opus", ["claude-opus-5", "claude-haiku-4-5-20251001"], "claude-opus-5"),
        ("claude-opus-4-0", ["claude-opus-4-20250514"], "claude-opus-4-20250514"),
        ("haiku", ["claude-haiku-4-5"], "claude-haiku-4-5"),
        ("opus", ["claude-opus-5", "claude-opus-4-8"], None),
        ("claude-opus-5", ["claude-opus-4-8"], None),
        ("opus", ["claude-sonnet-5"], None),
        ("opus", ["claude-haiku-4-5"], None),
    ],
)
async def test_a_fallback_is_no_answer_of_the_named_model(relay, claude, name, used, served):
    await relay.quote(Model(spec=f"claude-code/{name}"))
    claude.script({"modelUsage": {one: {} for one in used}})
    reply = await relay.ask(f"claude-code/{name}")
    assert reply.served_model == served if served else reply.cause == "other_model"


@pytest.mark.parametrize(
    ("name", "settings", "why"),
    [
        ("opus", {"apiKeyHelper": "/bin/key"}, "apiKeyHelper"),
        ("opus", {"env": {"ANTHROPIC_PROFILE": "work"}}, "ANTHROPIC_PROFILE"),
        ("sonnet[1m]", {}, "usage credits"),
    ],
)
async def test_calls_that_may_be_billed_need_a_price_and_count(relay, claude, name, settings, why):
    (claude.folder / "settings.json").write_text(json.dumps(settings))
    spec, price = f"claude-code/{name}", Price(output_usd_per_mtok=25)
    with pytest.raises(InputError, match=f"{why}.*--price"):
        await relay.quote(Model(spec=spec))
    assert (await relay.quote(Model(spec=spec, price=Price()))).subscription
    quote = await relay.quote(Model(spec=spec, price=price))
    assert (quote.price, quote.subscription) == (price, False)
    reply = await relay.ask(spec, price=price)
    assert (reply.cost_usd, reply.estimate_usd) == (Decimal("0.00024"), None)


async def test_settings_that_beat_the_plans_effort_are_refused(relay, claude):
    (claude.folder / "settings.json").write_text('{"env": {"CLAUDE_CODE_EFFORT_LEVEL": "max"}}')
    with pytest.raises(InputError, match="beats the plan's effort"):
        await relay.quote(Model(spec=SPEC, reasoning_effort="low"))
