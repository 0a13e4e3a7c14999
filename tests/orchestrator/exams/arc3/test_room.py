"""A context that follows the window and the quotas, and what it is foreseen to cost."""

import json

import pytest

from echo_core.errors import InputError
from echo_core.relay import Model, Price, Quote
from echo_core.sandbox import Job, Resume, SandboxClient
from echo_orchestrator.exams.arc3 import cortex
from echo_orchestrator.exams.arc3.api.history import PAGE
from echo_orchestrator.exams.arc3.cortex.room import Room
from echo_orchestrator.exams.arc3.plan import Quotas
from fakes.provider import Raw, prompt_tokens
from support.tables import fenced

pytestmark = pytest.mark.anyio

HOSTED = Model(spec="openrouter/vendor/alpha")
PRICE = Price(input_usd_per_mtok=1, output_usd_per_mtok=2)
(WORDY,) = fenced(f"print('so ' * 300)  # {'why ' * 500}")


@pytest.fixture
def hosted(table, provider):
    table.model = Model(spec=f"openai/vendor/alpha@{provider.url}", price=Price())
    provider.key, provider.answer = None, lambda _: WORDY
    return table


@pytest.mark.parametrize(
    ("quotas", "model", "quote", "room", "said"),
    [
        ({}, {}, {"context_tokens": 200_000}, (191_808, 8192), "200,000 tokens, as listed"),
        ({}, {}, {"max_output_tokens": 64_000}, (111_616, 16_384), "128,000 tokens are assumed"),
        ({}, {}, {"context_tokens": 4096}, (3072, 1024), "4,096 tokens, as listed"),
        ({}, {}, {"context_tokens": 64_000, "max_output_tokens": 4000}, (60_000, 4000), "listed"),
        ({}, {"context_tokens": 32_000}, {"context_tokens": 10**6}, (24_000, 8000), "declares"),
        ({}, {"spec": "openai/a@http://localhost:1/v1"}, {}, (3072, 1024), "4,096 tokens are"),
        ({"max_input_tokens": 7000}, {}, {"context_tokens": 8192}, (7000, 1192), "read 7,000"),
        ({"max_input_tokens": 3000, "max_output_tokens": 512}, {}, {}, (3000, 512), None),
    ],
)
def test_a_call_gets_the_window_or_else_just_what_the_plan_sets(quotas, model, quote, room, said):
    given = Quotas(**quotas), HOSTED.model_copy(update=model), Quote(price=Price(), **quote)
    found, remarks = Room.of(*given), cortex.remarks(*given)
    assert (found.input_tokens, found.output_tokens) == room
    assert said in remarks[0] if said else not remarks


async def test_reported_usage_fills_the_limit_and_never_passes_it(hosted, provider):
    episode = await hosted.play(max_calls=8, max_input_tokens=4000)
    read = [prompt_tokens(body) for body in provider.calls]
    assert [turn.context_tokens for turn in episode.turns] == read
    assert episode.turns[-1].evicted
    assert 3000 < max(read) <= 4000


@pytest.mark.parametrize("reports", [None, 0, 7, 4 * 10**9])
async def test_a_server_that_miscounts_gets_a_careful_estimate(hosted, provider, reports):
    provider.reports = lambda _: reports
    episode = await hosted.play(max_calls=6, max_input_tokens=4000)
    assert (episode.ending, episode.turns[1].evicted) == ("calls", 0)
    for turn, body in zip(episode.turns, provider.calls, strict=True):
        assert prompt_tokens(body) < turn.context_tokens <= 4000


async def test_a_prompt_refused_as_too_long_is_shortened_and_never_sent_again(hosted, provider):
    hosted.window, provider.window = 200_000, 6000
    episode = await hosted.play(max_calls=9)
    assert (episode.ending, episode.error, len(provider.bought)) == ("calls", None, 9)
    assert 2 <= provider.refused == episode.too_long <= 4
    assert 0 < episode.turns[-1].evicted < 8
    provider.window, sent = None, len(provider.calls)
    assert await hosted.sit() == episode
    assert len(provider.calls) == sent


async def test_a_refusal_of_the_shortest_prompt_is_an_error_that_a_resume_mends(hosted, provider):
    provider.window = 500
    episode = await hosted.play(max_calls=1)
    assert (episode.ending, episode.turns) == ("error", ())
    provider.window = None
    assert (await hosted.sit()).ending == "calls"


async def test_a_short_quota_shortens_the_context_and_not_the_episode(hosted, provider):
    hosted.window = 200_000
    provider.answer = lambda _: fenced(f"# {'why ' * 3000}\npass")[0]
    episode = await hosted.play(max_calls=10, max_tokens=130_000, max_output_tokens=4000)
    assert (episode.ending, len(episode.turns)) == ("calls", 10)
    assert episode.turns[-1].evicted
    assert 90_000 < episode.tokens <= 130_000


async def test_a_short_quota_also_shortens_what_cannot_be_evicted(hosted, provider):
    hosted.window = 200_000
    provider.answer = lambda _: fenced("print('x ' * 30_000)")[0]
    episode = await hosted.play(max_calls=8, max_tokens=60_000, max_output_tokens=1000)
    assert (episode.ending, len(episode.turns)) == ("calls", 8)
    assert len(episode.turns[0].feedback) < 2000


async def test_a_window_too_small_for_the_rules_is_refused_before_the_run(hosted, provider):
    hosted.set(max_calls=1)
    small = hosted.model.model_copy(update={"context_tokens": 2048})
    with pytest.raises(InputError, match="leaves 1,024 tokens for a prompt"):
        await cortex.check_identity(
            hosted.plan.model_copy(update={"models": [small]}), hosted.services
        )


async def test_a_wide_window_keeps_more_of_what_was_printed_within_the_worst_case(hosted, provider):
    hosted.window, provider.reports = 200_000, lambda read: 4 * read
    flood = "for n in range(900): print('hypothesis:', n, 'x' * 50)"
    provider.answer = lambda _: fenced(f"{flood}  # {'y' * 16_000}")[0]
    episode = await hosted.play(max_calls=3)
    assert len(episode.turns[0].feedback) > 30_000
    assert provider.calls[1]["messages"][1]["content"].rpartition("claims:")[2].count("hyp") == 64
    plan = hosted.plan.model_copy(update={"models": (HOSTED,), "arms": ("cortex",)})
    foreseen = cortex.foresee(plan, HOSTED, Quote(price=PRICE, context_tokens=200_000))
    for cost, turn in zip(foreseen, episode.turns, strict=True):
        assert PRICE.cost_usd(turn.context_tokens, 8192) <= cost.worst_usd


@pytest.mark.parametrize(
    "message",
    [
        {"content": "<think>ACTION 1</think>ACTION 4"},
        {"content": "ACTION 4", "reasoning": "ACTION 1", "reasoning_content": "ACTION 1"},
        {
            "content": [
                {"type": "text", "text": "ACTION 4\n"},
                {"type": "thinking", "text": "ACTION 1\n"},
                {"type": "text", "thought": True, "text": "ACTION 1\n"},
            ]
        },
        {"content": None, "reasoning": "ACTION 1"},
    ],
)
async def test_thoughts_are_neither_acted_on_nor_sent_back(hosted, provider, message):
    provider.fault = lambda _: Raw({"choices": [{"finish_reason": "stop", "message": message}]})
    episode = await hosted.play(arm="llm", max_calls=2)
    assert [action.id for action in episode.actions] == ([4, 4] if message["content"] else [])
    assert "ACTION 1" not in json.dumps(provider.calls)


async def test_a_whole_page_of_frames_fits_in_the_sandbox(services):
    sandbox = services[SandboxClient]
    code = "f = echo.frames()\nprint(sum(a != b for x, y in zip(f, f[1:]) for a, b in zip(x, y)))"
    paused = await sandbox.start(Job(code=code))
    frames = [[f"{n:064x}"] * 64 for n in range(PAGE)]
    ended = await sandbox.resume(Resume(program=paused.program, result=frames))
    assert (ended.status, ended.stdout) == ("ok", f"{64 * (PAGE - 1)}\n")
