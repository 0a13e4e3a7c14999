import hashlib
import os
import subprocess
import sys

import pytest
from fastapi import FastAPI, Response

from echo_core.errors import InputError, Unavailable
from echo_core.relay import Model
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
PARTS = ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"]
FILES = ["README.md", "m-Q4_K_M.gguf", *PARTS]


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


def hub(downloads):
    app = FastAPI()

    @app.get("/api/models/owner/repo/tree/main")
    def listing():
        return [{"type": "file", "path": name, "size": 4, "oid": "0" * 40} for name in FILES]

    def headers(name):
        return {"x-repo-commit": "a" * 40, "etag": hashlib.sha1(name.encode()).hexdigest()}

    @app.head("/owner/repo/resolve/{revision}/{name:path}")
    def describe(name: str):
        if name not in FILES:
            return Response(status_code=404, headers={"x-error-code": "EntryNotFound"})
        return Response(b"GGUF", headers=headers(name))

    @app.get("/owner/repo/resolve/{revision}/{name:path}")
    def download(name: str):
        downloads.append(name)
        return Response(b"GGUF", headers=headers(name))

    return app


def test_a_gguf_repository_is_downloaded_once_and_in_all_its_parts(tmp_path):
    code = """if True:
        from echo_core.errors import InputError
        from echo_relay.prepare import prepare_model
        for choice in ("", ":q8_0", "", "/absent.gguf"):
            try:
                print(prepare_model("llama/owner/repo" + choice, with_server=False).name)
            except InputError as error:
                print(error)
    """
    downloads = []
    env = {k: v for k, v in os.environ.items() if not k.upper().startswith("HF_")}
    env |= {"ECHO_CACHE_DIR": str(tmp_path), "HF_HOME": str(tmp_path / "hf"), "no_proxy": "*"}
    with serving(hub(downloads)) as url:
        env |= {"HF_ENDPOINT": url, "HF_HUB_DISABLE_TELEMETRY": "1"}
        printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    default, split, again, absent = printed.splitlines()
    assert (default, split, again) == (FILES[1], PARTS[0].removeprefix("Q8_0/"), FILES[1])
    assert "neither a file here nor on the Hub" in absent
    assert downloads == FILES[1:]
    assert len(list(tmp_path.glob("models/*/Q8_0/*.gguf"))) == 2
