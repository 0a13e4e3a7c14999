import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from echo_core.errors import InputError, Unavailable
from echo_orchestrator.containers import info, pulling
from echo_orchestrator.exams.swebench import banks, images
from echo_orchestrator.exams.swebench.plan import SwePlan
from fakes.docker import describe, describe_podman, describe_podmans_socket, install

pytest.importorskip("docker", reason="the `swebench` extra is not installed")

PLOTS = "matplotlib/matplotlib"
CONTAINERD = {"DriverStatus": [["driver-type", "io.containerd.snapshotter.v1"]]}
LIMITED = (
    "Error response from daemon: toomanyrequests: You have reached your unauthenticated pull rate "
    "limit. https://www.docker.com/increase-rate-limit\n"
)


@pytest.fixture
def docker(tmp_path, monkeypatch):
    """The stand-in's folder."""
    monkeypatch.setenv("PATH", install(tmp_path))
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setattr(pulling, "FIRST_PAUSE_S", 0)
    monkeypatch.setattr(info, "ETC", tmp_path)
    return tmp_path


@pytest.fixture
def free_gb(docker, monkeypatch):
    """By folder. Each image that the stand-in holds has taken 10 GB."""
    free = {docker: 1000}

    def usage(path):
        return SimpleNamespace(free=(free[type(docker)(path)] - 10 * len(held(docker))) * 1e9)

    monkeypatch.setattr(images.shutil, "disk_usage", usage)
    return free


def items(*names, repo="django/django"):
    plan = SwePlan(name="test", exam="swebench", title="Test", bank="practice")
    item = banks.load(plan, data_dir=None, sample=None).items[0]
    instances = [item.instance.model_copy(update={"image": name, "repo": repo}) for name in names]
    return [item.model_copy(update={"instance": instance}) for instance in instances]


def held(docker):
    return sorted(path.name for path in (docker / "have").iterdir())


def test_each_image_is_announced_once():
    heading, *names = images.announce("sdist", items("a", "b", "a"))
    assert "not official" in heading
    assert [name.strip() for name in names] == ["a", "b"]


def test_only_what_the_kit_pulled_is_removed_even_after_a_resume(docker, capsys):
    (docker / "have/own").touch()
    (docker / "refuse-b").write_text("manifest unknown")
    wanted = items("own", "a", "b")
    with pytest.raises(Unavailable, match="--bank sdist"):
        images.fetch("verified", wanted)
    assert "Pulling a (1 of 2)" in capsys.readouterr().err
    (docker / "have/b").touch()  # the user's own pull
    images.fetch("verified", wanted)
    images.tidy("verified", wanted)
    assert held(docker) == ["b", "own"]


def test_two_runs_at_once_pull_each_image_once(docker):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(images.fetch, ["verified"] * 2, [items("a", "b")] * 2))
    assert (docker / "pulls").read_text().split() == ["a", "b"]


def test_an_image_in_use_stays_until_a_later_run_can_remove_it(docker):
    images.fetch("verified", items("a", "b"))
    (docker / "busy-a").touch()
    images.tidy("verified", items("a", "b"))
    assert held(docker) == ["a"]
    (docker / "busy-a").unlink()
    images.tidy("verified", items("a", "b"))
    assert held(docker) == []


@pytest.mark.parametrize("gone", ["info.json", "docker"])
def test_without_docker_the_exam_says_that_it_needs_it(docker, gone, monkeypatch):
    (docker / gone).unlink()
    if gone == "docker":
        monkeypatch.setenv("PATH", str(docker))
    with pytest.raises(InputError, match="needs Docker"):
        images.check_machine("practice", [])


def test_only_official_images_need_x86(docker):
    describe(docker, machine="arm64")
    images.check_machine("sdist", items("a"))
    with pytest.raises(InputError, match="are for x86_64"):
        images.fetch("verified", items("a"))
    assert not (docker / "cache").exists()


def test_disk_is_needed_only_for_images_still_to_pull(docker, free_gb):
    describe(docker, system="Debian")
    free_gb[docker] = 11
    (docker / "have/a").touch()
    images.check_machine("verified", items("a"))
    with pytest.raises(InputError, match="still to pull need"):
        images.check_machine("verified", items("a", "b"))


def test_matplotlibs_images_count_at_their_size(docker, free_gb):
    describe(docker, system="Debian")
    free_gb[docker] = 30
    images.check_machine("verified", items(*"abc"))
    with pytest.raises(InputError, match="about 36 GB"):
        images.fetch("verified", items(*"abc", repo=PLOTS))
    assert "about 36 GB" in images.announce("verified", items(*"abc", repo=PLOTS))[0]
    assert not held(docker)


@pytest.mark.parametrize(
    ("address", "place"),
    [("/run/containerd/containerd.sock", "store"), ("/run/docker/containerd/containerd.sock", "")],
)
def test_a_containerd_store_needs_more_and_on_its_own_disk(docker, free_gb, address, place):
    describe(docker, system="Ubuntu", Containerd={"Address": address}, **CONTAINERD)
    for folder in ("store", "containerd"):
        (docker / folder).mkdir()
    (docker / "containerd/config.toml").write_text(f'root = "{docker / "store"}"')
    free_gb[docker / place] = 40
    with pytest.raises(InputError, match=f"about 51 GB.* 40 GB free in {docker / place}\\."):
        images.check_machine("verified", items(*"abc", repo=PLOTS))


def test_images_that_outgrow_their_estimate_stop_before_the_disk_is_full(docker, free_gb):
    describe(docker, system="Debian")
    free_gb[docker] = 22
    with pytest.raises(InputError, match="has 2 GB free"):
        images.fetch("verified", items(*"abc"))
    assert held(docker) == ["a", "b"]


def test_a_virtual_machines_disk_is_read_from_the_first_image(docker):
    (docker / "run-output").write_text("     Avail\n4000000000\n")
    with pytest.raises(InputError, match="has 4 GB free"):
        images.fetch("verified", items(*"ab"))
    assert held(docker) == ["a"]


@pytest.mark.parametrize("kind", ["rootless", "userns", "podman"])
def test_too_few_ids_are_found_before_the_first_pull(docker, free_gb, kind):
    def grant(count):
        if kind == "podman":
            (docker / "podman.sock").touch()
            return describe_podman(docker, ids=count)
        owner = os.getuid() if kind == "rootless" else "dockremap"
        for file in ("subuid", "subgid"):
            (docker / file).write_text(f"other:1:900000\n{owner}:1000000:{count}\n")
        return describe(docker, SecurityOptions=["name=seccomp,profile=builtin", f"name={kind}"])

    wanted = [*items("a"), *items("b", repo=PLOTS)]
    grant(65536)
    images.check_machine("verified", items("a"))
    with pytest.raises(InputError, match=r"up to 65536 only.*/etc/subuid"):
        images.fetch("verified", wanted)
    assert not held(docker)
    grant(262144)
    images.fetch("verified", wanted)
    assert held(docker) == ["a", "b"]


def test_podman_needs_its_socket_and_a_registrys_name(docker, free_gb):
    describe_podman(docker, ids=65536)
    with pytest.raises(InputError, match=r"systemctl --user start podman\.socket"):
        images.fetch("verified", items("a"))
    describe_podmans_socket(docker)
    images.fetch("verified", items("a"))
    assert (docker / "pulls").read_text() == "docker.io/a\n"


def test_a_pull_outlasts_passing_failures(docker):
    (docker / "refuse-a").write_text(f"unexpected EOF\nnet/http: TLS handshake timeout\n{LIMITED}")
    images.fetch("verified", items("a"))
    assert held(docker) == ["a"]


@pytest.mark.parametrize(
    ("said", "advice", "tries"),
    [
        (LIMITED, "docker login", pulling.TRIES),
        ("failed to register layer: write /x: no space left on device\n", "disk is full", 1),
        ("failed to register layer: lchown /testbed/build: invalid argument\n", "/etc/subuid", 1),
    ],
)
def test_a_pull_that_keeps_failing_says_what_to_do(docker, said, advice, tries):
    (docker / "refuse-a").write_text(said * 9)
    with pytest.raises(Unavailable, match=advice):
        images.fetch("verified", items("a"))
    assert (docker / "tries").read_text() == "a\n" * tries
