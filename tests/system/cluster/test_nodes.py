"""A head and two workers in containers. `make test-ray` runs these."""

import json
import subprocess

import pytest

from echo_core import extras
from echo_orchestrator.containers.engine import docker
from echo_orchestrator.ledger.provenance import source_sha256
from fakes.provider import FakeProvider
from fakes.server import serving
from support.arc import mirror_model
from support.cluster import (
    SMALL_MEMX,
    has_receipts,
    in_containers,
    many_tasks,
    slowly_until,
    states,
)
from support.kit import READERS, echo_exam, lighthouse_model, lighthouses, report, start

pytestmark = [
    *(pytest.mark.containers, pytest.mark.thorough, pytest.mark.timeout(1200)),
    pytest.mark.skipif(not extras.installed("ray"), reason="`make test-ray` installs Ray"),
]


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECHO_BASE", "debian")  # so that no test asks an outside registry
        with in_containers() as started:
            started.survivor = started.start_worker()
            started.wait_for(started.survivor)
            yield started


def with_a_worker_killed(cluster, run, args, is_at_work):
    victim = cluster.start_worker()
    cluster.wait_for(victim)
    with start("run", *args, "--runtime", "ray", "--out", run, env=cluster.env) as command:
        try:
            slowly_until(lambda: command.poll() is not None or is_at_work(victim))
            docker("kill", victim)
            said = command.communicate()[0]
        finally:
            command.kill()
    assert command.returncode == 0, said
    assert "Nodes: 2." in said
    assert states(run) == {"done", "retry"}
    assert "ServeReplica" not in cluster.processes(cluster.survivor)
    echo_exam("audit", run)


def slow_mirror_model(body):
    """Its programs run long enough to be caught at it."""
    return mirror_model(body).replace("(grid):\n", "(grid):\n    sum(range(10_000_000))\n")


def test_memoria_x_gives_the_results_of_local_when_a_worker_is_killed(cluster, tmp_path):
    run, local = tmp_path / "ray", tmp_path / "local"

    def is_at_work(victim):
        """Its replica has loaded MiniGrid, which it does for its first call."""
        maps = "cat /proc/[0-9]*/maps 2>/dev/null | grep pygame || true"
        return has_receipts(run, 4) and docker("exec", victim, "sh", "-c", maps)

    args = [*SMALL_MEMX, "--arm", "random", "--arm", "marginal"]
    with_a_worker_killed(cluster, run, args, is_at_work)
    echo_exam("run", *args, "--out", local)
    assert report(run)["results"] == report(local)["results"]
    assert (run / "records.jsonl").read_bytes() == (local / "records.jsonl").read_bytes()
    provenance = json.dumps(json.loads((run / "provenance.json").read_bytes()))
    assert f'"image": "{cluster.image}"' in provenance
    assert source_sha256() in provenance


def test_reads_is_spread_over_the_nodes_that_have_its_weights(tmp_path):
    def verdicts(folder):
        lines = (folder / "records.jsonl").read_text().splitlines()
        return [json.loads(line)["arms"]["M+R+ECHO"]["verdict"] for line in lines]

    with serving(FakeProvider(lighthouse_model)) as url, in_containers() as own:
        args = ["run", "own", *lighthouses(tmp_path, 24), "--model", f"openai/vendor/alpha@{url}"]
        echo_exam(*args, "--out", tmp_path / "local")
        subprocess.run(["chmod", "-R", "a+rX", READERS], check=True)
        workers = [own.start_worker(f"--volume={READERS}:/cache/readers:ro") for _ in range(2)]
        own.wait_for(*workers)
        said = echo_exam(*args, "--runtime", "ray", "--out", tmp_path / "ray", env=own.env).text
        own.wait_for(own.start_worker())
        refusal = echo_exam(*args, "--runtime", "ray", cwd=tmp_path, env=own.env, code=2).text
    assert "Nodes: 2. Replicas of the firewall: 2." in said
    assert verdicts(tmp_path / "ray") == verdicts(tmp_path / "local")
    assert "lacks the weights of `reads`" in refusal
    echo_exam("audit", tmp_path / "ray")


def test_arc_gives_the_results_of_local_when_a_worker_is_killed(cluster, tmp_path):
    run, local = tmp_path / "ray", tmp_path / "local"

    def is_at_work(victim):
        """The sandbox's warm parent has two children, which its self-test never has."""
        return has_receipts(run, 10) and cluster.processes(victim).count("-Xutf8") > 2

    with serving(FakeProvider(slow_mirror_model)) as url:
        args = ["arc-agi-2", "--model", f"openai/vendor/alpha@{url}", *many_tasks(tmp_path, 3)]
        with_a_worker_killed(cluster, run, args, is_at_work)
        echo_exam("run", *args, "--out", local)
    assert report(run)["results"] == report(local)["results"]
    assert [row["score"] for row in report(run)["results"]] == [0.25, 0.25, 0.25, 0.5]
    (layers,) = report(run)["sandbox_layers"]
    assert set(layers) >= {"seccomp", "rlimits", "namespaces", "cgroup"}


def test_two_runs_share_a_cluster(cluster, tmp_path):
    runs = [tmp_path / "one", tmp_path / "two"]
    args = ["run", *SMALL_MEMX, "--bank", "Island", "--runtime", "ray", "--out"]
    with start(*args, runs[0], env=cluster.env) as one:
        echo_exam(*args, runs[1], env=cluster.env)
        said = one.communicate()[0]
    assert one.returncode == 0, said
    assert states(runs[0]) == states(runs[1]) == {"done"}
    assert len({(run / "records.jsonl").read_bytes() for run in runs}) == 1


def test_a_node_with_other_source_is_refused(cluster, tmp_path):
    (tmp_path / "extra.py").touch()
    odd = cluster.start_worker(f"--volume={tmp_path}/extra.py:/opt/echo/src/echo_memx/extra.py:ro")
    cluster.wait_for(odd)
    flags = ["--runtime", "ray", "--out", tmp_path / "run"]
    said = echo_exam("run", *SMALL_MEMX, *flags, env=cluster.env, code=2).text
    docker("stop", odd)
    assert "has other source of the kit" in said
    assert not (tmp_path / "run").exists()
