"""The guard over HTTP, with a fake workspace whose files are a temporary folder."""

import random
import socket
import subprocess

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from starlette.routing import Mount, Router

from echo_core.errors import InputError, Unavailable
from echo_core.guard import FIX_CHECK
from echo_core.guard_client import GuardClient
from echo_core.launcher import create_app, running
from echo_core.messages import Failed
from echo_core.service import create_service
from echo_core.transport import open_http
from echo_core.workspace import Checkout, Command, Episode, Ran
from fakes.server import serving

pytestmark = pytest.mark.anyio

EPISODE = "0123abcd"


class FakeWorkspace:
    """It runs only the guard's own scripts that read files."""

    def __init__(self, folder):
        self.folder, self.diff, self.calls, self.fault = folder, "", 0, None
        self.app = create_service("workspace", token="inner")
        self.app.post("/v1/run")(self.run)
        self.app.post("/v1/checkout")(self.checkout)

    def run(self, order: Command):
        self.calls += 1
        if self.fault == "refuses":
            raise InputError("The episode is not open.")
        if self.fault == "fails":
            return Failed(cause="container", message="The container is gone.", remedy="skip")
        done = subprocess.run(
            ["bash", "-c", order.command], cwd=self.folder, capture_output=True, text=True
        )
        output = (done.stderr + done.stdout)[: order.max_output_chars]
        return Ran(exit_code=done.returncode, output=output, diff=self.diff)

    def checkout(self, named: Episode):
        if self.fault == "in the check":
            raise Unavailable("Docker is gone.")
        return Checkout(episode=named.episode, image="image", diff=self.diff)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    (tmp_path / "testbed").mkdir()
    workspace = FakeWorkspace(tmp_path / "testbed")
    with serving(workspace.app) as url:
        monkeypatch.setenv("ECHO_WORKSPACE_URL", url)
        monkeypatch.setenv("ECHO_WORKSPACE_TOKEN", "inner")
        yield workspace


@pytest.fixture
def url():
    app = create_app("guard", "token")
    with serving(Router([Mount("/guard", app)], lifespan=lambda _: running([app]))) as url:
        yield f"{url}/guard"


@pytest.fixture
async def guard(url):
    async with open_http() as http:
        yield GuardClient(http, url, "token")


async def test_a_check_counts_for_its_own_episode_and_diff(workspace, guard):
    assert (await guard.tests_pass(EPISODE, FIX_CHECK)).status == "unknown"
    run = await guard.run_check(EPISODE, FIX_CHECK)
    assert not run.passed
    assert "Nothing is changed" in run.output_tail
    claim = await guard.tests_pass(EPISODE, FIX_CHECK)
    assert (claim.status, claim.evidence) == ("contradicted", run.record)
    assert (await guard.tests_pass("f" * 8, FIX_CHECK)).status == "unknown"
    workspace.diff = "a change"
    assert (await guard.tests_pass(EPISODE, FIX_CHECK)).stale


async def test_a_ruling_costs_one_workspace_call_and_knows_its_links(workspace, guard):
    (workspace.folder / "way out").symlink_to("/no/such/folder")
    assert (await guard.check_action(EPISODE, "touch 'way out/x'")).decision == "BLOCK"
    assert (await guard.check_action(EPISODE, "touch /testbed/é")).decision == "OK"
    assert workspace.calls == 2


@pytest.mark.parametrize("fault", ["refuses", "fails", "in the check"])
async def test_a_failure_of_the_workspace_is_never_a_verdict(workspace, guard, fault):
    workspace.fault = fault
    with pytest.raises(Unavailable, match=r"gone|not open"):
        await guard.run_check(EPISODE, FIX_CHECK)
    if fault != "in the check":
        with pytest.raises(Unavailable, match=r"gone|not open"):
            await guard.check_action(EPISODE, "ls")
    workspace.fault = None
    assert (await guard.tests_pass(EPISODE, FIX_CHECK)).status == "unknown"


async def test_what_is_missing_is_named(url, monkeypatch):
    monkeypatch.delenv("ECHO_WORKSPACE_URL", raising=False)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        async with open_http() as http:
            for address, token, episode, cause in [
                (url, "token", EPISODE, "ECHO_WORKSPACE_URL"),
                (url, "token", "nameless", "hex digits"),
                (url, "other", EPISODE, "token"),
                (f"http://127.0.0.1:{deaf.getsockname()[1]}", "token", EPISODE, "does not answer"),
            ]:
                with pytest.raises(Unavailable, match=cause):
                    await GuardClient(http, address, token).check_action(episode, "ls")


async def test_the_guard_answers_under_any_host_name(workspace):
    app = create_app("guard", "token")
    async with running([app]), httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        guard = GuardClient(http, "http://guard:8700", "token")
        assert (await guard.tests_pass(EPISODE, FIX_CHECK)).status == "unknown"


async def test_any_mcp_client_reads_the_episodes_files_and_no_others(workspace, url, tmp_path):
    (workspace.folder / "it's $(here).py").write_text("def light(): ...\n" + "# filler\n" * 40_000)
    (workspace.folder / "noise").write_bytes(random.Random(0).randbytes(200_000))
    (workspace.folder / "out").symlink_to(tmp_path)
    (tmp_path / "private").touch()
    headers = {"authorization": "Bearer token"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(
            streamable_http_client(f"{url}/mcp/{EPISODE}", http_client=http), mode="legacy"
        ) as c,
    ):
        for kind, path, status in [
            ("symbol_defined", "it's $(here).py", "supported"),
            ("file_exists", "noise", "supported"),
            ("file_contains", "noise", "unknown"),
            ("file_exists", "-gone", "contradicted"),
            ("file_exists", "out/private", "unknown"),
            ("file_exists", "../private", "unknown"),
            ("file_exists", ".echo/policy.toml", "unknown"),
        ]:
            claim = {"type": kind, "path": path, "symbol": "light", "text": "light"}
            result = await c.call_tool("verify_claim", {"claim": claim})
            assert result.structured_content["status"] == status, path
