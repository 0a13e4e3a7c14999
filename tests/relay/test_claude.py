from decimal import Decimal

import psutil
import pytest

from echo_core.errors import InputError
from echo_core.relay import Call, Chat, Model, Turn
from fakes.claude import SPENT, VERSION, install
from fakes.provider import KEY
from support.kit import wait_until

pytestmark = pytest.mark.anyio
SPEC = "claude-code/opus"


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
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ECHO_TOKEN", "HF_TOKEN"):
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
        (refusal(404), "not_found", "stop"),
        (refusal(529), "provider_error", "retry"),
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
