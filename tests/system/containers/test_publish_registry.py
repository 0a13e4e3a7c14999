"""Publishes a Compose run, and follows the zip's own page with Docker alone."""

import json
import shutil
import socket
import subprocess

import pytest
import yaml

from echo_core.errors import InputError
from echo_orchestrator.containers.engine import docker
from echo_orchestrator.ledger.provenance import Image
from echo_orchestrator.publishing.shipping import require_present
from fakes.provider import FakeProvider
from fakes.server import serving
from support.kit import READERS, echo_exam, lighthouse_model, lighthouses, report, wait_until
from support.stacks import follow_the_page

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def provider_url():
    with serving(FakeProvider(lighthouse_model)) as url:
        yield url


@pytest.fixture(scope="module")
def run(provider_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("composed")
    flags = [*lighthouses(folder, 4), "--model", f"openai/vendor/alpha@{provider_url}"]
    flags += ["--verifier", "reads", "--runtime", "compose", "--out", folder / "run"]
    echo_exam("run", "exam-a", *flags, env={"ECHO_BASE": "debian"})
    return folder / "run"


@pytest.fixture
def registry(tmp_path):
    if not shutil.which("docker-registry"):
        pytest.skip("Debian's docker-registry is not installed")
    port = free_port()
    storage = {"filesystem": {"rootdirectory": str(tmp_path / "registry")}}
    config = {"version": 0.1, "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}}
    (tmp_path / "registry.yml").write_text(yaml.safe_dump(config))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        ["docker-registry", "serve", tmp_path / "registry.yml"], **quiet
    ) as server:
        try:
            wait_until(lambda: answers(port))
            yield f"127.0.0.1:{port}/lab"
        finally:
            server.terminate()
    shutil.rmtree(tmp_path / "registry", ignore_errors=True)


@pytest.mark.anyio
@pytest.mark.parametrize("way", ["registry", pytest.param("archives", marks=pytest.mark.thorough)])
async def test_a_stranger_audits_and_reruns_with_docker_alone(
    way, run, provider_url, tmp_path, request
):
    flags = ["--registry", request.getfixturevalue("registry")] if way == "registry" else []
    echo_exam("publish", run, *flags, "--include-documents", "--out", tmp_path / "out")
    (tmp_path / "out" / "readers").symlink_to(READERS)
    services, rerun = await follow_the_page(tmp_path / "out", provider_url)

    ran = json.loads((run / "provenance.json").read_text())["runtime"]["images"]
    assert services.keys() == ran.keys()
    for name, service in services.items():
        assert service["image"].startswith(f"{flags[1]}/echo-exam-{name}@" if flags else "sha256:")
        assert docker("inspect", "--format={{.Id}}", service["image"]).strip() == ran[name]["id"]
        if flags:
            docker("rmi", service["image"])  # the pulled name only: the kit's tag keeps the image
    assert report(rerun)["standing"] == "reproduction"
    assert report(rerun)["results"] == report(run)["results"]
    assert report(rerun)["curves"] == report(run)["curves"] != []
    assert rerun.stat().st_uid == tmp_path.stat().st_uid
    project = f"--filter=name=echo-rerun-{rerun.name.rpartition('-')[2]}"
    assert not docker("ps", "-aq", project) + docker("network", "ls", "-q", project)
    for archive in (tmp_path / "out").glob("*.tar"):
        archive.unlink()


def test_an_unreachable_registry_is_named_and_leaves_nothing(run, tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    flags = ["--registry", nowhere, "--include-documents"]
    done = echo_exam("publish", run, *flags, "--out", tmp_path, code=3)
    assert "registry cannot be reached" in done.text
    assert not list(tmp_path.iterdir())
    assert nowhere not in docker("images")


def test_an_image_that_is_gone_is_not_replaced():
    with pytest.raises(InputError, match=r"relay image, .* is gone"):
        require_present({"relay": Image(id=f"sha256:{'0' * 64}")})
