import asyncio
import os
import subprocess
import sys

import psutil
import pytest

from echo_core.digests import file_sha256
from echo_core.errors import InputError
from echo_core.relay import Model
from echo_core.transport import open_http
from echo_relay.app import create_app
from echo_relay.prepare import prepare_model
from fakes.llama import write_program
from fakes.server import serving


@pytest.mark.anyio
async def test_the_server_is_started_revived_and_stopped(connect, tmp_path, monkeypatch):
    program, weights = write_program(tmp_path), tmp_path / "tiny.gguf"
    weights.write_bytes(b"GGUF")
    monkeypatch.setenv("ECHO_LLAMA_SERVER", str(program))
    spec = f"llama/{weights}"
    with serving(create_app("token")) as url:
        async with open_http() as http:
            relay = connect(http, url)
            quote = await relay.quote(Model(spec=spec))
            assert quote.repeatable
            assert quote.identity["gguf_sha256"] == file_sha256(weights)
            late = await relay.ask(spec, seed=1, deadline_s=0.1)
            assert (late.cause, late.remedy, late.cost_usd) == ("deadline", "retry", 0)
            first = psutil.Process(int((await relay.ask(spec)).text))
            assert first.environ()["LLAMA_API_KEY"] not in first.cmdline()
            assert first.cmdline()[-2:] == ["--device", "none"]
            first.kill()
            await asyncio.sleep(0.2)
            await relay.ask(spec)  # may still meet the dying process
            second = int((await relay.ask(spec)).text)
    assert second != first.pid
    assert not psutil.pid_exists(second)


@pytest.mark.parametrize(
    "spec", ["openai/x", "llama/", "llama/no/such.gguf", "llama/../x", "openai/x@http://u:p@h"]
)
def test_a_bad_spec_is_refused(spec):
    with pytest.raises(InputError):
        prepare_model(spec, with_server=False)


def test_a_cached_model_needs_no_heavy_library(tmp_path):
    folder = tmp_path / "models" / "owner--repo" / "Q4_K_M"
    folder.mkdir(parents=True)
    (folder / "m.gguf").write_bytes(b"GGUF")
    code = (
        "import sys; sys.modules.update(numpy=None, huggingface_hub=None, rattler=None);"
        "import echo_relay.app, echo_relay.prepare as p;"
        "print(p.prepare_model('llama/owner/repo:q4_k_m', with_server=False))"
    )
    env = os.environ | {"ECHO_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert printed.strip() == str(folder / "m.gguf")


@pytest.mark.anyio
@pytest.mark.skipif(os.environ.get("REAL_MODEL_TESTS") != "1", reason="set REAL_MODEL_TESTS=1")
async def test_a_real_model_answers_the_same_twice(connect, monkeypatch):
    monkeypatch.delenv("ECHO_CACHE_DIR")
    spec = "llama/HuggingFaceTB/SmolLM2-360M-Instruct"
    prepare_model(spec)
    with serving(create_app("token")) as url:
        async with open_http() as http:
            relay = connect(http, url)
            assert "3c585b3" in (await relay.quote(Model(spec=spec))).identity["build"]
            first, second = await relay.ask(spec), await relay.ask(spec)
    assert "Paris" in first.text
    assert first == second
