import json
import os
import re
import signal
import socket
from decimal import Decimal

import httpx
import pytest

from echo_core import __version__
from echo_core.folders import cache_dir
from echo_orchestrator.cli.containers import EXAM_A
from echo_orchestrator.containers.engine import docker, engine
from echo_orchestrator.containers.images import ensure_images
from echo_orchestrator.inputs.plan_files import plan_path
from fakes.provider import KEY, FakeProvider, in_flight
from fakes.server import serving
from fakes.wikipedia import FakeWikipedia
from support.kit import counts, echo_exam, lighthouse_model, lighthouses, report, start, wait_until

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]

SIZE = 24
SLOW_S = 3
"""So that a run is still going when a busy machine gets round to acting on it."""


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    ensure_images(EXAM_A, engine())
    folder = tmp_path_factory.mktemp("bank")
    plan = folder / "plan.toml"  # whose calls to a dead service do not pause for long
    text = plan_path("exam-a").read_text()
    plan.write_text(text.replace("[limits]", "[limits]\nbackoff_s = 0.05"))
    paid = ["--model", "openrouter/vendor/alpha", "--budget-usd", 1, "--concurrency", 4]
    return ["run", plan, *lighthouses(folder, SIZE), *paid]


@pytest.fixture(scope="module")
def expected(exam, tmp_path_factory):
    """The report of an unbroken run without Docker."""
    out = tmp_path_factory.mktemp("local")
    with serving(FakeProvider(lighthouse_model, key=KEY)) as url:
        echo_exam(*exam, "--out", out, env={"OPENROUTER_BASE_URL": url, "OPENROUTER_API_KEY": KEY})
    return report(out)


def project_of(out):
    """The Compose project whose orchestrator has this run's folder."""
    label = '{{.Label "com.docker.compose.project"}}'
    return docker("ps", f"--filter=volume={out}", f"--format={label}").strip()


def members(project, service=None, kind="container"):
    filters = [f"--filter=label=com.docker.compose.project={project}"]
    filters += [f"--filter=label=com.docker.compose.service={service}"] if service else []
    return docker(kind, "ls", "-q", *(["-a"] if kind == "container" else []), *filters).split()


def leftovers(project):
    return members(project) + members(project, kind="network")


def same_science(out, expected):
    return all(report(out)[part] == expected[part] for part in ("results", "gate"))


def test_two_runs_at_once_match_a_local_one_and_leave_nothing(exam, expected, provider, tmp_path):
    provider.delay_s = SLOW_S
    outs = [tmp_path / "one $HOME", tmp_path / "two"]
    commands = [start(*exam, "--runtime", "auto", "--out", out) for out in outs]
    wait_until(lambda: provider.calls)  # asking Docker all that while would slow the start
    projects = [wait_until(lambda out=out: project_of(out)) for out in outs]
    provider.delay_s = 0
    for command, out, project in zip(commands, outs, projects, strict=True):
        text = command.communicate()[0]
        assert command.returncode == 0, text
        assert "Runtime: compose" in text
        assert "Building" not in text
        assert same_science(out, expected)
        assert {path.stat().st_uid for path in [out, *out.rglob("*")]} == {os.getuid()}
        assert not leftovers(project)
    provenance = json.loads((outs[1] / "provenance.json").read_text())
    assert len(provenance["runtime"]["images"]) == 4
    assert "Debian" in provenance["runtime"]["base"]
    assert "recomputed from" in echo_exam("audit", outs[1]).text
    log = (cache_dir() / "logs" / "two.log").read_text()
    assert "firewall call=questions/1/search:1" in log
    assert "relay call=questions/1/M/openrouter/vendor/alpha:1" in log
    assert KEY not in log


def test_the_relays_container_gets_the_proxy_and_keeps_its_password_to_itself(tmp_path):
    """The proxy is a closed port of that very container."""
    env = {"http_proxy": "ann:canary-7d3e@relay:1", "no_proxy": "", "OPENROUTER_API_KEY": KEY}
    env |= {"OPENROUTER_BASE_URL": "http://outside.invalid"}
    paid = ["--model", "openrouter/vendor/alpha", "--budget-usd", 1, "--runtime", "compose"]
    command = ["run", "exam-a", *lighthouses(tmp_path, 1), *paid, "--out", tmp_path / "proxied"]
    said = echo_exam(*command, env=env, code=2).text
    assert "The proxy does not answer" in said
    assert "canary-7d3e" not in said + (cache_dir() / "logs" / "proxied.log").read_text()


def test_the_firewalls_image_searches_wikipedia(provider, tmp_path):
    _, questions, _, corpus = lighthouses(tmp_path, 4)
    wikipedia = FakeWikipedia(map(json.loads, corpus.read_text().splitlines()))
    out = tmp_path / "run"
    paid = ["--model", "openrouter/vendor/alpha", "--budget-usd", 1, "--runtime", "compose"]
    with serving(wikipedia) as url:
        env = {"ECHO_WIKIPEDIA_URL": f"{url}/w/api.php", "ECHO_CONTACT": "me@example.org"}
        echo_exam("run", "exam-a", "--questions", questions, *paid, "--out", out, env=env)
    assert counts(out, "M+R+ECHO") == (3, 0, 1, 0)
    [agent] = {request.user_agent for request in wikipedia.requests}
    assert agent.startswith(f"echo-exam/{__version__} (me@example.org) ")


@pytest.mark.parametrize(
    "victim",
    [
        *("relay", "orchestrator"),
        *(pytest.param(name, marks=pytest.mark.thorough) for name in ("firewall", "grader")),
    ],
)
def test_a_killed_service_stops_the_run_and_a_resume_ends_the_same(
    exam, expected, provider, tmp_path, victim
):
    provider.delay_s = SLOW_S
    out = tmp_path / "run"
    with start(*exam, "--runtime", "compose", "--out", out) as command:
        wait_until(lambda: len(provider.calls) > 4)
        project = project_of(out)
        docker("kill", *members(project, victim))
        provider.delay_s = 0
        text = command.communicate()[0]
    assert command.returncode == 3, text
    assert "echo-exam resume" in text
    assert not leftovers(project)
    assert "Runtime: compose" in echo_exam("resume", out, "--retry-unknown").text
    assert same_science(out, expected)
    assert len(provider.calls) <= 2 * SIZE + 4
    assert Decimal(report(out)["cost_usd"]) >= provider.billed_usd


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_ending_the_command_ends_its_containers(exam, provider, tmp_path, how):
    provider.delay_s = SLOW_S
    out = tmp_path / "run"
    with start(*exam, "--runtime", "compose", "--out", out) as command:
        wait_until(lambda: len(provider.calls) > 4)
        project = project_of(out)
        os.killpg(command.pid, how)
        command.communicate()
    wait_until(lambda: not leftovers(project) and out.stat().st_uid == os.getuid())
    assert len(provider.calls) < 2 * SIZE
    assert report(out)["status"] == "partial"
    if how == signal.SIGINT:
        assert command.returncode == 3
        assert Decimal(report(out)["cost_usd"]) == provider.billed_usd


def test_one_service_runs_on_the_host_and_the_rest_in_compose(exam, expected, provider, tmp_path):
    with start("serve", "firewall", "--port", 0, env={"ECHO_TOKEN": "t0ken"}) as server:
        try:
            env = {"ECHO_TOKEN": "t0ken", "ECHO_FIREWALL_URL": server.stdout.readline().split()[-1]}
            echo_exam(*exam, "--runtime", "compose", "--out", tmp_path / "run", env=env)
        finally:
            server.terminate()
        assert "/v1/search" in server.communicate()[0]
    assert same_science(tmp_path / "run", expected)
    assert any("firewall ran at" in line for line in report(tmp_path / "run")["declarations"])


def test_up_publishes_on_loopback_only_and_down_removes_it():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in echo_exam("up", "grader", "--port", port, code=2).text
    try:
        echo_exam("up", "grader", "--port", port, env={"ECHO_TOKEN": "t0ken"})
        url = f"http://127.0.0.1:{port}/v1/grade"
        body = {"cases": [{"question": "Capital?", "gold": ["Lisbon"], "answer": "Lisbon"}]}
        assert httpx.post(url, json=body).status_code == 401
        headers = {"authorization": "Bearer t0ken", "x-echo-call": "mine"}
        assert httpx.post(url, json=body, headers=headers).json()["grades"][0]["grade"] == "correct"
        ports = docker("ps", "--filter=name=echo-exam-debug", "--format={{.Ports}}")
        assert f"127.0.0.1:{port}->8700/tcp" in ports.splitlines()
        assert "call=mine" in echo_exam("logs").text
    finally:
        echo_exam("down")
    assert f":{port}->" not in docker("ps", "--format={{.Ports}}")


def test_a_models_own_key_a_pause_and_a_warning_cross_the_containers(provider, tmp_path):
    provider.key, provider.faults = "a-key-of-its-own-0123", [in_flight(2)]
    spec = f"openai/vendor/alpha@{provider.url}"
    model = f'models = [{{ spec = "{spec}", key_variable = "LAB_API_KEY" }}]'
    plan = tmp_path / "plan.toml"
    plan.write_text(re.sub(r"(?ms)^models = .*?^]", model, plan_path("exam-a").read_text()))
    flags = [*lighthouses(tmp_path, 4), "--price", "1,2", "--budget-usd", "0.005"]
    flags += ["--arm", "M", "--runtime", "compose", "--out", tmp_path / "run"]
    env = {"LAB_API_KEY": provider.key, "LAB_BASE_URL": provider.url}
    provider.answer = lambda _: "word " * 500
    text = echo_exam("run", plan, *flags, env=env, code=3).text
    assert "(rate limited)" in text
    assert "likely too small" in text
    assert Decimal(report(tmp_path / "run")["cost_usd"]) == provider.billed_usd > 0
