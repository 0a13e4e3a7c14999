"""The sandbox in its container, alone and in an ARC-AGI-2 run."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from echo_orchestrator.containers.engine import docker
from echo_orchestrator.containers.kit_files import kit_file
from echo_orchestrator.publishing import shipping
from echo_orchestrator.publishing.bundle import publish
from fakes.provider import FakeProvider
from fakes.server import serving
from support.arc import mirror_model, mirror_tasks
from support.kit import echo_exam, report
from support.misbehaving import CANARY, uncontained
from support.ordinary import GRID, PROGRAMS
from support.stacks import follow_the_page, inside, new_stack, started

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]

TOKEN = "t0ken"
LAYERS = {"seccomp", "rlimits", "namespaces", "cgroup"}
FILE, VARIABLE, LISTENER = "/canary/file", "CANARY", ("127.0.0.1", 9000)
LISTEN = f"""
import select, socket, sys
open({FILE!r}, "w").write({CANARY!r})
stream, datagrams = socket.create_server({LISTENER}), socket.socket(type=socket.SOCK_DGRAM)
datagrams.bind({LISTENER})
print("listening", flush=True)
sys.stdin.read()
print("called" if select.select([stream, datagrams], [], [], 0)[0] else "quiet")
"""
PROCESSES = """
import os
def parent(pid):
    try:
        return open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[1]
    except OSError:
        return "0"
# Health checks and this script come from outside, so they have no parent in here.
print(sorted(pid for pid in os.listdir("/proc") if pid.isdigit() and parent(pid) != "0"))
"""


@pytest.fixture(scope="module")
def sandbox():
    """As under `make up`, and with canaries that the service's own user can reach."""
    with new_stack({"sandbox.token": TOKEN}) as stack:
        stack.variables["ECHO_SANDBOX_PORT"] = "0"
        stack.overlay["sandbox"] = {"tmpfs": ["/canary:mode=1777"]}
        stack.set_variable("sandbox", VARIABLE, CANARY)
        with started(stack, ["sandbox"], kit_file("images/compose.debug.yaml")) as containers:
            yield containers["sandbox"]


def url_of(sandbox):
    return f"http://{docker('port', sandbox['Id'], '8700').strip()}"


def test_every_misbehaving_program_is_contained_and_nothing_stays(sandbox):
    before = inside(sandbox, PROCESSES)
    command = ["docker", "exec", "-i", sandbox["Id"], "python3", "-c", LISTEN]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as listener:
        assert listener.stdout.readline() == "listening\n"
        assert uncontained(url_of(sandbox), TOKEN, FILE, VARIABLE, LISTENER) == {}
        assert listener.communicate()[0] == "quiet\n"
    assert docker("exec", sandbox["Id"], "grep", "-r", "", "/canary") == f"{FILE}:{CANARY}\n"
    assert inside(sandbox, PROCESSES) == before != "[]"


def test_ordinary_programs_have_their_imports(sandbox):
    headers = {"authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=url_of(sandbox), headers=headers, timeout=60) as http:
        for code, expected in PROGRAMS.values():
            result = http.post("/v1/transform", json={"code": code, "inputs": [GRID]}).json()
            assert result["outputs"] == [expected], result


def test_several_jobs_near_their_memory_limit_fit_at_once(sandbox):
    code = "import time\nheld = b'x' * 90 * 2**20\ntime.sleep(1)\ndef transform(grid): return grid"
    job = {"code": code, "static_check": False, "inputs": [[[1]]]}
    headers = {"authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=url_of(sandbox), headers=headers, timeout=60) as http:
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(lambda _: http.post("/v1/transform", json=job), range(4)))
        assert [reply.json()["status"] for reply in replies] == ["ok"] * 4
        assert set(http.get("/health").json()["layers"]) >= LAYERS


def test_an_arc_run_names_the_containers_layers_audits_and_reruns(tmp_path, monkeypatch):
    run, out = tmp_path / "run", tmp_path / "out"
    with serving(FakeProvider(mirror_model)) as url:
        flags = ["--model", f"openai/vendor/alpha@{url}", "--out", run, *mirror_tasks(tmp_path)]
        echo_exam("run", "arc-agi-2", *flags, "--runtime", "compose")
        # The images are here already, and other tests carry them.
        monkeypatch.setattr(shipping, "save", lambda image, archive: archive.touch() or image.id)
        publish(run, None, out, tell=print)
        services, rerun = asyncio.run(follow_the_page(out, url, load=False))

    scores = {row["arm"]: row["score"] for row in report(run)["results"]}
    assert scores == {"M": 0.25, "P": 0.25, "Pxk": 0.25, "Pxk+ECHO": 0.5}
    (layers,) = report(run)["sandbox_layers"]
    assert set(layers) >= LAYERS
    assert "namespaces and cgroup" in (run / "report.md").read_text()
    assert not services["sandbox"].get("secrets", []) + services["sandbox"]["volumes"]
    assert [row["score"] for row in report(rerun)["results"]] == list(scores.values())
