from concurrent.futures import ThreadPoolExecutor

import pytest

from echo_core.errors import InputError, Unavailable
from echo_orchestrator.exams.swebench import banks, images
from echo_orchestrator.exams.swebench.plan import SwePlan
from fakes.docker import describe, install

pytest.importorskip("docker", reason="the `swebench` extra is not installed")


@pytest.fixture
def docker(tmp_path, monkeypatch):
    """The stand-in's folder."""
    monkeypatch.setenv("PATH", install(tmp_path))
    monkeypatch.setenv("ECHO_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path


def items(*names):
    plan = SwePlan(name="test", exam="swebench", title="Test", bank="practice")
    item = banks.load(plan, data_dir=None, sample=None).items[0]
    instances = [item.instance.model_copy(update={"image": name}) for name in names]
    return [item.model_copy(update={"instance": instance}) for instance in instances]


def held(docker):
    return sorted(path.name for path in (docker / "have").iterdir())


def test_each_image_is_announced_once():
    heading, *names = images.announce("sdist", items("a", "b", "a"))
    assert "not official" in heading
    assert [name.strip() for name in names] == ["a", "b"]


def test_only_what_the_kit_pulled_is_removed_even_after_a_resume(docker, capsys):
    (docker / "have/own").touch()
    (docker / "refuse-b").touch()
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


def test_disk_is_needed_only_for_images_still_to_pull(docker, monkeypatch):
    describe(docker, system="Debian")
    monkeypatch.setattr(images, "OFFICIAL_IMAGE_GB", 10**9)
    (docker / "have/a").touch()
    images.check_machine("verified", items("a"))
    with pytest.raises(InputError, match="still to pull need"):
        images.check_machine("verified", items("a", "b"))
