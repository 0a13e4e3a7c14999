"""The cluster that a run starts itself. `make test-ray` runs these."""

import contextlib
import os
import socket
from pathlib import Path

import psutil
import pytest

from echo_core import extras
from echo_orchestrator.runtimes.ray.home import spreading
from support.cluster import SMALL_MEMX, has_receipts, slowly_until
from support.kit import echo_exam, report, start, wait_until
from support.misbehaving import CANARY, uncontained

pytestmark = [
    *(pytest.mark.containers, pytest.mark.thorough, pytest.mark.timeout(900)),
    pytest.mark.skipif(not extras.installed("ray"), reason="`make test-ray` installs Ray"),
]


@pytest.fixture(autouse=True)
def _no_named_cluster(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


def living(processes):
    alive = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            alive += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return alive


def test_a_killed_run_leaves_nothing_and_resumes_to_the_results_of_local(tmp_path):
    run, local = tmp_path / "ray", tmp_path / "local"
    flags = ["--runtime", "ray", "--out", run]
    with start("run", *SMALL_MEMX, *flags, env={"OPENROUTER_API_KEY": CANARY}) as command:
        try:
            slowly_until(lambda: has_receipts(run, 1) or command.poll() is not None)
            assert command.poll() is None, command.stdout.read()
            ray = psutil.Process(command.pid).children(recursive=True)
            environments = {process.name(): process.environ() for process in living(ray)}
            sockets = [one for process in living(ray) for one in process.net_connections()]
        finally:
            command.kill()
    assert not [name for name, env in environments.items() if CANARY in str(env)]
    hosts = {end.ip for one in sockets for end in (one.laddr, one.raddr) if end}
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    wait_until(lambda: not living(ray), 20)
    assert not Path(environments["raylet"]["HOME"]).exists()

    assert "Runtime: ray." in echo_exam("resume", run).text
    echo_exam("run", *SMALL_MEMX, "--out", local)
    assert report(run)["results"] == report(local)["results"]
    assert (run / "records.jsonl").read_bytes() == (local / "records.jsonl").read_bytes()
    echo_exam("audit", run)


def test_a_replica_contains_every_misbehaving_program(tmp_path, monkeypatch):
    canary = tmp_path / "canary"
    canary.write_text(CANARY)
    monkeypatch.setenv("LC_CANARY", CANARY)  # of the few variables that Ray does inherit
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        spreading("sandbox", 2, 5, tmp_path / "log", print) as (there, cluster),
    ):
        address = listener.getsockname()
        assert uncontained(there.url, there.token, canary, "LC_CANARY", address) == {}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert cluster.replicas == min(2, os.cpu_count())
    assert canary.read_text() == CANARY


def test_a_cluster_that_does_not_answer_is_refused_before_the_run_starts(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {"RAY_ADDRESS": f"ray://127.0.0.1:{closed.getsockname()[1]}"}
        flags = ["--runtime", "ray", "--out", tmp_path / "run"]
        said = echo_exam("run", *SMALL_MEMX, *flags, env=env, code=2).text
    assert "No Ray cluster answers" in said
    assert not (tmp_path / "run").exists()
