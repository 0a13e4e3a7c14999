"""Which llama-server a run gets, and what it records of it. The programs are stand-ins."""

import json
import os

import psutil
import pytest

from echo_core.digests import file_sha256
from echo_core.errors import InputError, Unavailable
from echo_core.relay import Model
from echo_core.transport import open_http
from echo_relay import llama_build
from echo_relay.app import create_app
from echo_relay.llama_build import choose_build
from echo_relay.prepare import describe_build, host_build
from fakes.llama import GPU, write_program
from fakes.server import serving
from support.kit import echo_exam, lighthouses, report, wait_until

BROKEN = "echo 'libcuda.so.1: no such file' >&2; false"


@pytest.fixture(autouse=True)
def spec(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr("platform.system", lambda: "Linux")
    (tmp_path / "fits").write_text("20")
    (tmp_path / "tiny.gguf").write_bytes(b"GGUF")
    return f"llama/{tmp_path / 'tiny.gguf'}"


def test_only_a_gpu_build_on_the_path_displaces_the_pinned_one(tmp_path, spec, monkeypatch):
    write_program(tmp_path)
    assert host_build([spec]) is None
    assert "lists no GPU" in describe_build()
    write_program(tmp_path, listing=BROKEN)
    assert host_build([spec]) is None
    assert "libcuda.so.1" in describe_build()
    program = write_program(tmp_path, gpu=True)
    assert host_build([spec]) == f"{program} on {GPU}"
    assert host_build(["openrouter/vendor/alpha"]) is None
    monkeypatch.setenv("ECHO_LLAMA_SERVER", "pinned-cpu")
    assert host_build([spec]) is None


@pytest.mark.parametrize(
    ("listing", "kind", "said"),
    [(BROKEN, InputError, "libcuda.so.1"), ("exec sleep 60", Unavailable, "did not end")],
)
def test_a_named_build_that_fails_or_hangs_is_refused(tmp_path, monkeypatch, listing, kind, said):
    monkeypatch.setenv("ECHO_LLAMA_SERVER", str(write_program(tmp_path, listing=listing)))
    if kind is Unavailable:
        monkeypatch.setattr(llama_build, "LIST_DEADLINE_S", 0.1)
    with pytest.raises(kind, match=said):
        choose_build()


@pytest.mark.parametrize("named", ["", "pinned-gpu"])
def test_doctor_fetches_no_build_to_ask_for_its_gpus(tmp_path, monkeypatch, named):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    monkeypatch.setattr("echo_core.conda.install", lambda *_: pytest.fail("it downloads"))
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("ECHO_LLAMA_SERVER", named)
    assert "the pinned llama.cpp on the GPUs that it finds, once" in describe_build()


@pytest.mark.anyio
async def test_a_reload_with_other_layers_stops_the_run(connect, tmp_path, spec):
    write_program(tmp_path, gpu=True)
    with serving(create_app("token")) as url:
        async with open_http() as http:
            relay = connect(http, url)
            assert (await relay.quote(Model(spec=spec))).gpu_layers == 20
            pid = int((await relay.ask(spec)).text)
            (tmp_path / "fits").write_text("7")
            psutil.Process(pid).kill()
            wait_until(lambda: not psutil.pid_exists(pid))
            await relay.ask(spec)  # the relay may not have seen it end
            refused = await relay.ask(spec)
    assert refused.remedy == "stop"
    assert "layers on the GPU" in refused.message


def test_a_run_on_a_gpu_is_local_and_declared(tmp_path, spec):
    program, out = write_program(tmp_path, gpu=True), tmp_path / "run"
    (tmp_path / "docker").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "docker").chmod(0o755)
    exam = ["run", "own", *lighthouses(tmp_path, 1), "--model", spec, "--runtime"]
    assert f"{GPU} is left unused" in echo_exam(*exam, "compose", cwd=tmp_path, code=2).text
    said = echo_exam(*exam, "auto", "--out", out).text
    assert "Runtime: local, because the relay's image has only the pinned CPU build" in said
    identity = json.loads((out / "provenance.json").read_bytes())["models"][spec]
    wanted = {"program_sha256": file_sha256(program), "offloaded_layers": "20 of 31"}
    assert identity.items() >= (wanted | {"devices": GPU}).items()
    (declared,) = [line for line in report(out)["declarations"] if GPU in line]
    assert "20 of 31" in declared
