"""What each process of a `ray` run spends on one call, with a head and two workers in Docker.

Run it as `python -m benchmarks.cluster`, after `make setup RUNTIME=ray`. It counts CPU seconds and
bytes, so other work on the machine changes little.
"""

import contextlib
import os
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import psutil

from echo_orchestrator.containers.engine import docker
from fakes.provider import FakeProvider
from fakes.server import serving
from support.arc import mirror_model
from support.cluster import in_containers, many_tasks
from support.kit import start

ROLES = {
    "runtimes.ray.driver": "driver",
    "echo_core.launcher": "relay and grader",
    "echo_orchestrator run": "command",
    "ray.util.client.server": "Ray's client server",
    "ray::Door": "door",
    "ray::ServeController": "Serve's controller",
    "ray::ServeReplica": "replica",
    "echo_sandbox.programs.parent": "replica",
}
"""By a part of the command line."""
WORKERS = 2
COPIES = 25
"""Of each of the four scripted ARC tasks."""


@dataclass
class Sample:
    at_s: float
    calls: int
    closed: bool
    cpu_s: Counter
    memory_mib: Counter
    wire_bytes: int
    ledger_bytes: int


def sample(places, bridge, ledger, account):
    cpu_s, memory_mib = Counter(), Counter()
    for place, root in places.items():
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                line = " ".join(process.cmdline())
                role = next((role for part, role in ROLES.items() if part in line), "rest of Ray")
                name = f"{place.rstrip('0123456789')}: {role}"
                # The sandbox's parent reaps the jobs, and so has their time.
                cpu_s[name] += sum(process.cpu_times()[: 4 if role == "replica" else 2])
                memory_mib[name] += process.memory_info().rss / 2**20
    text = ledger.read_bytes()
    wire = psutil.net_io_counters(pernic=True)[bridge]
    calls = text.count(f'"account":"{account}"'.encode())
    closed = b'"kind":"close"' in text
    sent = wire.bytes_sent + wire.bytes_recv
    return Sample(time.monotonic(), calls, closed, cpu_s, memory_mib, sent, len(text))


def watch(cluster, nodes, args, run, account):
    bridge = "br-" + docker("network", "inspect", "--format={{.Id}}", cluster.network)[:12]
    ledger, samples = run / "receipts.jsonl", []
    with start("run", *args, "--runtime", "ray", "--out", run, env=cluster.env) as command:
        places = {"home": psutil.Process(command.pid), **nodes}
        while command.poll() is None:
            if ledger.exists():
                with contextlib.suppress(psutil.NoSuchProcess):
                    samples.append(sample(places, bridge, ledger, account))
            time.sleep(0.5)
        if command.returncode:
            raise SystemExit(command.stdout.read())
    return samples


def show(title, samples):
    """From the middle of the run, where calls start as fast as they end."""
    total = samples[-1].calls
    first = next(one for one in samples if one.calls >= total // 4)
    last = next(one for one in samples if one.calls == total)
    calls, wall_s = last.calls - first.calls, last.at_s - first.at_s
    print(f"\n{title}: {calls} of {total} calls, in {wall_s:.0f} s")
    print(f"{'':30}{'CPU ms a call':>15}{'CPU s at start':>16}{'MiB':>7}")
    for name in sorted(last.cpu_s):
        call_ms = 1000 * (last.cpu_s[name] - first.cpu_s[name]) / calls
        among = WORKERS if name.startswith("worker") else 1
        start_s, mib = samples[0].cpu_s[name] / among, last.memory_mib[name] / among
        print(f"{name:30}{call_ms:15.1f}{start_s:16.1f}{mib:7.0f}")
    print(f"Between home and head: {(last.wire_bytes - first.wire_bytes) / calls:,.0f} B a call")
    print(f"Ledger: {samples[-1].ledger_bytes / total:,.0f} B a call")
    played = [one for one in samples if not one.closed][-1]
    ended_s = max(one.cpu_s["home: command"] for one in samples)
    print(f"Report: {ended_s - played.cpu_s['home: command']:.1f} CPU s")


def main(folder):
    os.environ["ECHO_CONFIG_DIR"] = str(folder / "config")
    with in_containers() as cluster, serving(FakeProvider(mirror_model)) as url:
        workers = {f"worker{n}": cluster.start_worker() for n in range(WORKERS)}
        cluster.wait_for(*workers.values())
        nodes = {
            name: psutil.Process(int(docker("inspect", "--format={{.State.Pid}}", container)))
            for name, container in {"head": cluster.head, **workers}.items()
        }
        memx = ["memx", "--split", "dev"]
        show("MEMORIA-X, batches of 20", watch(cluster, nodes, memx, folder / "memx", "memx"))
        arc = ["arc-agi-2", "--arm", "P", "--model", f"openai/vendor/alpha@{url}"]
        arc += many_tasks(folder, COPIES)
        samples = watch(cluster, nodes, arc, folder / "arc", "the sandbox")
        show("ARC-AGI-2, a job and its model call", samples)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
