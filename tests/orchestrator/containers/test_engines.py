"""Engines other than Docker as root, by what their `docker info` says."""

from pathlib import Path

import psutil
import pytest

from echo_core.errors import InputError, Unavailable
from echo_orchestrator.containers import stack
from echo_orchestrator.containers.engine import engine
from echo_orchestrator.containers.images import ensure_images
from echo_orchestrator.inputs.plan_files import read_plan
from echo_orchestrator.ledger.provenance import Image, Runtime
from echo_orchestrator.options import Options, Order
from echo_orchestrator.runs.start import write_first_run
from echo_orchestrator.runtimes import local
from echo_orchestrator.runtimes.placing import open_sitting
from fakes.docker import describe, describe_podman, describe_podmans_socket, install
from support.kit import echo_exam

OTHERS = {
    "Podman cannot": describe_podman,
    "rootless": lambda folder: describe_podman(folder, ids=65536),
    "Podman cannot make": describe_podmans_socket,
    "no images for s390x": lambda folder: describe(folder, "s390x", "Debian"),
    "does not answer": lambda folder: (folder / "info.json").write_text("{}"),
}


@pytest.fixture
def docker(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", install(tmp_path))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    return tmp_path


@pytest.mark.parametrize("says", [describe_podman, describe_podmans_socket])
def test_podman_is_read_through_either_client_and_builds_no_services(docker, says):
    says(docker)
    found = engine()
    assert (found.version, found.machine) == ("Podman 4.3.1", "x86_64")
    assert (found.data_dir, found.rootless) == (str(docker), False)
    with pytest.raises(InputError, match=r"Podman cannot.*--runtime local"):
        ensure_images(["grader"], found)


def test_doctor_names_podman_even_after_a_wrappers_notice(docker):
    describe_podman(docker, ids=65536)
    said = docker / "info.json"
    said.write_text(f"Emulate Docker CLI using podman.\n{said.read_text()}")
    assert "Podman 4.3.1, x86_64, 23.5 GiB" in echo_exam("doctor").text


@pytest.mark.parametrize(
    "said",
    [
        *("", "Usage: docker", "null", "[]", "{}", "{", '{"host": null}', '{"host": {"arch": 1}}'),
        '{"ServerVersion": "", "Architecture": "", "MemTotal": 0, "OperatingSystem": ""}',
    ],
)
def test_what_describes_no_engine_is_said_plainly(docker, said):
    (docker / "info.json").write_text(said)
    with pytest.raises(Unavailable, match=r"neither a Docker nor a Podman.*--runtime local"):
        engine()


def test_a_docker_that_cannot_be_run_is_said_plainly(docker, monkeypatch):
    (docker / "docker").chmod(0o644)
    monkeypatch.setenv("PATH", str(docker))
    with pytest.raises(Unavailable, match="Permission denied"):
        engine()


@pytest.mark.parametrize("why", OTHERS)
def test_auto_falls_to_local_and_says_why(docker, why):
    pytest.importorskip("arcengine")
    OTHERS[why](docker)
    run = write_first_run(read_plan("arc-agi-3"), Options(plan="arc-agi-3"), docker / "run")

    def stop(line):
        raise InterruptedError(line)

    with (
        pytest.raises(InterruptedError, match=f"Runtime: local, because .*{why}"),
        open_sitting(run, Order(), "auto", stop),
    ):
        pass


def test_the_workspace_is_told_of_podmans_socket(docker):
    describe_podman(docker)
    before = psutil.Process().children()
    with local.services_for({"workspace"}, Path("podman")):
        (child,) = [one for one in psutil.Process().children() if one not in before]
        assert child.environ()["DOCKER_HOST"] == f"unix://{docker}/podman.sock"


def test_under_colima_the_socket_and_its_group_are_the_virtual_machines(docker):
    describe(docker, system="Ubuntu 24.04", Name="colima")
    (docker / "run-output").write_text("991\n")
    runtime = Runtime(name="compose", images={"workspace": Image(id="sha256:1")})
    assert list(stack._docker_socket(runtime).values()) == [stack.SOCKET, "991"]
    assert f"source={stack.SOCKET}," in (docker / "runs").read_text()
