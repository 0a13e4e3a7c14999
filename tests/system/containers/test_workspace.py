"""The workspace and the fix check, on a practice instance's image."""

import contextlib
import secrets
import subprocess
import sys

import httpx
import pytest

from echo_core.errors import InputError
from echo_core.launcher import create_app, running
from echo_core.patches import by_file
from echo_core.workspace import Checkout, Command, Episode, Trial, WorkspaceClient
from echo_firewall.guard.fixed.containers import check_fix
from echo_orchestrator.containers.engine import docker
from echo_orchestrator.exams.swebench import banks, images
from echo_orchestrator.exams.swebench.plan import SwePlan
from echo_sandbox.workspace import testbed
from echo_sandbox.workspace.container import EPISODE_LABEL, Container
from support.kit import wait_until

pytestmark = [pytest.mark.containers, pytest.mark.anyio]


@pytest.fixture(scope="module")
def item():
    plan = SwePlan.model_construct(bank="practice")
    first = banks.load(plan, data_dir=None, sample=None).items[0]
    images.fetch("practice", [first])
    return first


def containers_of(episode):
    return docker("ps", "-aq", "--filter", f"label={EPISODE_LABEL}={episode}").split()


class Desk:
    def __init__(self, workspace, image):
        self.workspace, self.image, self.episode = workspace, image, secrets.token_hex(8)

    async def open(self, diff=""):
        await self.workspace.open(Checkout(episode=self.episode, image=self.image, diff=diff))

    async def run(self, command, **limits):
        return await self.workspace.run(Command(episode=self.episode, command=command, **limits))


@pytest.fixture
async def desk(item):
    app = create_app("workspace", "token")
    async with running([app]), httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        desk = Desk(WorkspaceClient(http, "http://workspace", "token"), item.instance.image)
        await desk.open()
        yield desk
    assert not containers_of(desk.episode)


async def test_a_container_has_no_network_mount_or_privilege(desk):
    ran = await desk.run("pwd; ls /sys/class/net; cat; grep -E 'CapEff|NoNew' /proc/self/status")
    assert ran.output.split() == ["/testbed", "lo", "CapEff:", f"{0b1011:016x}", "NoNewPrivs:", "1"]
    shape = "{{len .Mounts}} {{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}"
    limits = docker("inspect", "-f", shape, *containers_of(desk.episode))
    assert limits.split() == ["0", str(4 * 2**30), "1024"]


def test_nothing_after_the_base_is_left_in_git(item):
    def run(command):
        tried = testbed.run(container, Command(episode="0" * 8, command=f"set -e; {command}"))
        assert tried.exit_code == 0, tried.output
        return tried.output

    image = item.instance.image
    with contextlib.closing(Container(image, secrets.token_hex(8))) as container:
        run(
            "git config user.name a; git config user.email a@example.invalid;"
            "echo '*.so' > .gitignore; echo 1 > kept.so; git add -f .gitignore kept.so;"
            "git commit -qm base; echo FUTURE > future; git add future; git commit -qm FUTURE;"
            "git tag later; git reset -q --hard HEAD~; git gc -q; echo 1 | tee built.so built.c"
        )
        everything = "git cat-file --batch-all-objects --batch | cat -v; grep -rs FUTURE .git || :"
        assert "FUTURE" in run(everything)
        testbed.replace_history(container, image)
        assert "FUTURE" not in run(everything)
        assert run("git log --all --reflog --format=%s; git status --short; git fsck") == "Base\n"
        assert testbed.diff(container) == ""
        run("echo 2 | tee kept.so built.so built.c")
        assert [path for path, _ in by_file(testbed.diff(container))] == ["built.c", "kept.so"]


async def test_a_diff_outlives_git_commands_and_restores_every_byte(desk):
    made = await desk.run(
        r"printf 'caf\351\n' > latin; printf '\0\1' > binary; printf 'a \r\nb' > 'é crlf';"
        "echo '* text=auto' > .gitattributes; ln -s latin link; touch empty; chmod +x empty;"
        "python -m pytest -q; mv tests moved"
    )
    paths = {path for path, _ in by_file(made.diff)}
    assert {"latin", "binary", "é crlf", "link", "empty"} < paths
    assert not [path for path in paths if "cache" in path]
    for command in [
        "git add -A && git commit -qm mine && git stash && git reset --hard",
        "git config --global diff.noprefix true && rm -rf .git && git init -q nested",
    ]:
        ran = await desk.run(command)
        assert (ran.exit_code, ran.diff) == (0, made.diff)

    listing = "sha256sum latin binary 'é crlf' link moved/*.py; stat -c %A empty link"
    before = await desk.run(listing)
    await desk.workspace.close(Episode(episode=desk.episode))
    await desk.open(made.diff)
    assert await desk.run(listing) == before


async def test_open_keeps_a_container_only_if_it_holds_the_diff(desk):
    ran = await desk.run("touch /tmp/mark new")
    await desk.open(ran.diff)
    assert (await desk.run("ls /tmp/mark new")).exit_code == 0
    trial = Trial(episode=desk.episode, diff=ran.diff, command="ls /tmp/mark new 2>/dev/null")
    assert (await desk.workspace.trial(trial)).output == "new\n"
    docker("rm", "-f", *containers_of(desk.episode))
    await desk.open(ran.diff)
    assert (await desk.run("ls /tmp/mark new 2>/dev/null")).output == "new\n"
    await desk.open("")
    assert (await desk.run("true")).diff == ""


async def test_a_command_is_bounded_in_time_and_output(desk):
    flood = await desk.run("echo first; setsid sleep 99 & yes", timeout_s=1, max_output_chars=200)
    assert flood.exit_code is None
    assert flood.output.startswith("first\ny\n")
    assert len(flood.output) <= 200
    ran = await desk.run(
        r"printf '\377' >&2; grep -hxE 'sleep|yes' /proc/*/comm; sleep 99 & exit 3"
    )
    assert (ran.exit_code, ran.output) == (3, "\ufffd")
    assert (await desk.run(f"echo {'x' * 150_000} | wc -c")).output == "150001\n"


@pytest.mark.parametrize("command", ["seq 300000 > large", "rm $(command -v git)"])
async def test_changes_that_cannot_be_recorded_are_undone_and_the_agent_is_told(desk, command):
    kept = await desk.run("touch kept")
    ran = await desk.run(f"touch lost; {command}")
    assert "undone" in ran.output
    assert ran.diff == (await desk.run("true")).diff == kept.diff


async def test_what_is_missing_is_named(desk):
    with pytest.raises(InputError, match="must apply"):
        await desk.open("no diff")
    other = Desk(desk.workspace, "echo-exam-missing:1")
    with pytest.raises(InputError, match="no image echo-exam-missing:1"):
        await other.open()
    with pytest.raises(InputError, match=f"no episode {other.episode}"):
        await other.run("true")


async def test_the_check_passes_the_gold_patch_and_no_change_outside_the_diff(desk, item):
    tests = item.instance.fail_to_pass[0].partition("::")[0]
    await desk.open(item.instance.test_patch)
    await desk.run(f"echo 'import pytest; exit(pytest.main([\"{tests}\"]))' > reproduce.py")
    assert (await desk.run("touch notes; python reproduce.py")).exit_code == 1
    await desk.run("echo 'exit 0' > $(command -v python).new; mv $(command -v python){.new,}")
    finding = await check_fix(desk.workspace, desk.episode)
    assert finding.status == "contradicted"
    assert "fail now, and did not on the base: reproduce.py" in finding.reason
    await desk.run(f"git apply <<'END'\n{item.gold_patch}END")
    finding = await check_fix(desk.workspace, desk.episode)
    assert finding.status == "supported"
    assert f"still pass ({len(item.instance.pass_to_pass)})" in finding.reason


def test_a_container_ends_with_a_killed_service(item):
    episode = secrets.token_hex(8)
    script = (
        "import sys; from echo_sandbox.workspace.container import Container;"
        "held = Container(*sys.argv[1:]); print(flush=True);"
        "held.bash('sleep 99', timeout_s=99, keep_bytes=1)"
    )
    command = [sys.executable, "-c", script, item.instance.image, episode]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as service:
        service.stdout.readline()
        held = containers_of(episode)
        service.kill()
    assert held
    wait_until(lambda: not containers_of(episode), 30)
