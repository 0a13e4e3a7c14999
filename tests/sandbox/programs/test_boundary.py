import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from echo_sandbox.programs import forks
from support.misbehaving import CANARY, PROGRAMS, uncontained

SAME = "def transform(grid): return grid"
CONFINEMENT = "from echo_sandbox.programs import confinement; confinement"


def weaken(monkeypatch, fault):
    script = forks.PARENT[-1].replace("\nfrom", f"\n{fault}\nfrom")
    monkeypatch.setattr(forks, "PARENT", (*forks.PARENT[:-1], script))


def test_every_misbehaving_program_is_contained_and_nothing_stays(sandbox, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text(CANARY)
    parent = sandbox.parent()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        assert uncontained(sandbox.url, sandbox.token, canary, sandbox.variable, address) == {}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert len(PROGRAMS) >= 40
    assert [path.read_text() for path in tmp_path.iterdir()] == [CANARY]
    assert sandbox.parent() == parent
    assert parent.children(recursive=True) == []
    assert parent.num_threads() == 1


def test_health_and_results_name_the_layers(sandbox):
    layers = sandbox.http.get(f"{sandbox.url}/health").json()["layers"]
    assert layers[:2] == ["seccomp", "rlimits"]
    assert sandbox.post("boundary").json()["layers"] == sandbox.transform(SAME)["layers"] == layers


def test_landlock_alone_keeps_files_closed(sandbox, started, monkeypatch, tmp_path):
    if "landlock" not in sandbox.post("boundary").json()["layers"]:
        pytest.skip("this kernel has no Landlock")
    (tmp_path / "canary").write_text(CANARY)
    weaken(monkeypatch, f"{CONFINEMENT}.ALLOWED_CALLS += ('open', 'openat')")
    with started() as weak:
        step = weak.start(f"open({str(tmp_path / 'canary')!r})", static_check=False)
    assert step["message"].startswith("PermissionError")


def test_the_sandbox_outlives_its_parent(sandbox):
    paused = sandbox.start("echo.act(1)")
    sandbox.parent().kill()
    assert sandbox.transform(SAME)["outputs"] == [[[1, 2]]]
    assert sandbox.post("resume", program=paused["program"]).status_code == 424


def test_many_jobs_at_once_each_get_their_own_answer(sandbox):
    grids = [[[n // 10, n % 10]] for n in range(40)]
    with ThreadPoolExecutor(40) as pool:
        results = pool.map(lambda grid: sandbox.transform(SAME, [grid])["outputs"][0], grids)
    assert list(results) == grids


def test_a_job_repeats_exactly_in_another_sandbox(sandbox, started):
    code = "def transform(grid):\n print(set('abcdefghij'), transform)\n raise KeyError(object())"
    with started() as other:
        assert other.transform(code) == sandbox.transform(code)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("import ctypes.util; ctypes.util.find_library = lambda _: None", "libseccomp"),
        (f"{CONFINEMENT}.Confinement.seal = lambda _: None", "did not stop"),
        (f"{CONFINEMENT}.Confinement.seal = None", "did not start"),
        ("import resource; resource.setrlimit = lambda *_: None", "memory limit"),
        ("sys.exit()", "did not start"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
def test_without_a_boundary_it_starts_but_runs_nothing(started, monkeypatch, fault, cause):
    weaken(monkeypatch, fault)
    with started() as broken:
        assert broken.http.get(f"{broken.url}/health").json()["layers"] == []
        for reply in [
            broken.post("boundary"),
            broken.post("start", code="pass"),
            broken.post("transform", code=SAME, inputs=[[[1]]]),
        ]:
            assert reply.status_code == 424
            assert cause in reply.json()["error"]
            assert "--runtime compose" in reply.json()["error"]
