"""One job in the sandbox, against a fresh `python -I` and a `docker run` for each.

Run it as `python -m benchmarks.sandbox IMAGE`, with any local image that has `python3`.
"""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import time
from statistics import median

import psutil

from echo_core.launcher import listen

ROUNDS, JOBS = 10, 10_000
GRIDS = [[[(r * c + n) % 10 for c in range(10)] for r in range(10)] for n in range(4)]
JOB = json.dumps({"code": "def transform(grid): return [r[::-1] for r in grid]", "inputs": GRIDS})
NUMPY_JOB = json.dumps(
    {"code": "import numpy\ndef transform(grid): return numpy.fliplr(grid)", "inputs": GRIDS}
)
EXPECTED = [[row[::-1] for row in grid] for grid in GRIDS]
RUNNER = (
    "import json, sys; job = json.load(sys.stdin); exec(job['code']); "
    "print(json.dumps({'outputs': [transform(grid) for grid in job['inputs']]}))"
)
DOCKER = (
    "docker run --rm -i --pull never --network none -m 128m --pids-limit 16 --entrypoint python3"
)


@contextlib.contextmanager
def service():
    """Started as the `local` runtime starts it. Yields its process and a way to run the job."""
    with listen("127.0.0.1", 0) as listener:
        connection = http.client.HTTPConnection(*listener.getsockname())
        orders = json.dumps(
            {"log": os.devnull, "fd": listener.fileno(), "tokens": {"sandbox": "token"}}
        )
        headers = {"authorization": "Bearer token", "content-type": "application/json"}

        def job(body=JOB):
            connection.request("POST", "/sandbox/v1/transform", body.encode(), headers)
            return connection.getresponse().read()

        with subprocess.Popen(
            [sys.executable, "-m", "echo_core.launcher"],
            stdin=subprocess.PIPE,
            text=True,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        ) as child:
            print(orders, file=child.stdin, flush=True)
            yield psutil.Process(child.pid), job


def fresh(*command):
    return lambda: subprocess.check_output([*command, "-I", "-c", RUNNER], input=JOB.encode())


def timed_ms(job):
    started = time.perf_counter()
    reply = job()
    elapsed_ms = 1000 * (time.perf_counter() - started)
    assert json.loads(reply)["outputs"] == EXPECTED, reply
    return elapsed_ms


def speed(job, image):
    ways = {
        "sandbox, over HTTP": (job, 50),
        "the same, with numpy": (lambda: job(NUMPY_JOB), 50),
        # Outside the virtual environment, whose start-up files would slow the baseline.
        "python -I": (fresh(sys._base_executable), 10),
        "docker run": (fresh(*DOCKER.split(), image), 1),
    }
    times = {name: [] for name in ways}
    for _ in range(ROUNDS):  # in turn, so that a change in the machine's speed meets all
        for name, (way, repeats) in ways.items():
            times[name] += [timed_ms(way) for _ in range(repeats)]
    own_ms = median(times["sandbox, over HTTP"])
    for name, taken in times.items():
        print(f"{name:20}{median(taken):8.1f} ms{median(taken) / own_ms:8.1f} times")


def memory(job, process):
    (parent,) = process.children()
    for done in range(JOBS + 1):
        if done % (JOBS // 4) == 0:
            held = [f"{p.memory_info().rss / 2**20:.1f} MiB" for p in (process, parent)]
            print(
                f"after {done:6,} jobs: service {held[0]}, parent {held[1]}, "
                f"{process.num_fds()} descriptors, {len(parent.children())} children",
                flush=True,
            )
        timed_ms(job)


if __name__ == "__main__":
    with service() as (process, job):
        timed_ms(job)
        speed(job, sys.argv[1])
        memory(job, process)
