import pytest

from echo_core.errors import InputError, Unavailable
from echo_core.relay import Call, Chat, Model, Turn
from echo_orchestrator.exams.arc3.cortex.replies import read_program
from fakes.llama import FakeLlama
from fakes.provider import Raw, error
from fakes.server import serving

PROPS = {
    "default_generation_settings": {"n_ctx": 4096},
    "total_slots": 4,
    "model_path": "/models/tiny.gguf",
    "build_info": "b1",
}
LOADING = Raw(error(503, "Loading model", type="unavailable_error"), 503)
OVERFLOW = Raw(error(400, "no room", type="exceed_context_size_error"), 400)


@pytest.fixture
def spec(provider):
    provider.routes["props"] = Raw(PROPS)
    return f"llama/tiny@{provider.url}/v1"


@pytest.mark.anyio
async def test_a_running_server_is_described_and_asked_repeatably(relay, provider, spec):
    quote = await relay.quote(Model(spec=spec))
    assert (quote.repeatable, quote.context_tokens) == (True, 4096)
    assert (quote.identity["model_file"], quote.identity["build"]) == ("tiny.gguf", "b1")
    assert "-np 1" in quote.caveat
    reply = await relay.ask(spec, reasoning_effort="none")
    assert (reply.text, reply.cost_usd) == ("Answer: Paris", 0)
    wanted = {"temperature": 0, "seed": 0, "cache_prompt": False, "max_tokens": 64}
    assert wanted.items() <= provider.calls[0].items()
    assert provider.calls[0]["chat_template_kwargs"] == {"enable_thinking": False}
    assert provider.requests[-1][1] == "/v1/chat/completions"


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("fault", "cause", "remedy"),
    [
        (LOADING, "overloaded", "retry"),
        (OVERFLOW, "context_overflow", "skip"),
        ("broken", "connection_lost", "retry"),
    ],
)
async def test_a_servers_faults_cost_nothing(relay, provider, spec, fault, cause, remedy):
    provider.faults = [fault]
    reply = await relay.ask(spec)
    assert (reply.cause, reply.remedy, reply.cost_usd) == (cause, remedy, 0)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("props", "kind", "said"),
    [(LOADING, Unavailable, "still loading"), (Raw({}, 404), InputError, "openai/tiny@")],
)
async def test_a_server_that_cannot_answer_is_named(relay, provider, spec, props, kind, said):
    provider.routes["props"] = props
    with pytest.raises(kind, match=said):
        await relay.quote(Model(spec=spec))


async def ask_by_ids(relay, spec):
    turns = (Turn(role="user", content="Your move."),)
    chat = Chat(model=Model(spec=spec), messages=turns, max_tokens=64)
    counted = await relay.count(chat)
    return await relay.chat(Call(chat=chat.model_copy(update={"ids_sha256": counted.ids_sha256})))


@pytest.mark.anyio
async def test_a_router_is_asked_about_the_named_model(relay):
    llama = FakeLlama(routes_to="owner/a+b:Q4_K_M")
    llama.script("Paris")
    with serving(llama.app) as url:
        spec = f"llama/{llama.routes_to}@{url}"
        assert (await relay.quote(Model(spec=spec))).context_tokens == 8192
        assert (await ask_by_ids(relay, spec)).text == "Paris"
        with pytest.raises(InputError, match=r"model 'other' not found.*/models"):
            await relay.quote(Model(spec=f"llama/other@{url}"))
    assert llama.kept_alive == 0


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("ending", "reply", "program"),
    [
        ("", "[THINK]\necho.act(1)\n[/THINK]\necho.act(2)", "echo.act(2)"),
        ("<think>\n", "```\necho.act(1)\n```</think>\necho.act(2)", "echo.act(2)"),
        ("<think>\n", "Perhaps:\n```\necho.act(1)\n```", None),
        ("<think>\n", "echo.act(1)\n<think>Again.</think>", None),
        ("<|channel|>analysis<|message|>", "echo.act(1)", None),
        ("<think>\n\n</think>\n\n", "echo.act(2)", "echo.act(2)"),
    ],
)
async def test_thoughts_in_a_plain_completion_are_never_the_program(relay, ending, reply, program):
    llama = FakeLlama()
    llama.script(reply)
    llama.template += ending
    with serving(llama.app) as url:
        assert read_program((await ask_by_ids(relay, f"llama/m@{url}")).text) == program
