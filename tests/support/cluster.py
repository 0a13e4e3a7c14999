"""A Ray head and its workers, from the nodes' image, on a Docker network with no way out."""

import contextlib
import secrets
import shutil
import subprocess
import time

from echo_orchestrator.containers.engine import docker, engine
from echo_orchestrator.containers.images import ensure_node_image
from support.arc import mirror_tasks
from support.kit import receipts, wait_until

CONFINED = (
    *("--init", "--read-only", "--tmpfs=/tmp", "--shm-size=256m", "--cap-drop=ALL"),
    *("--security-opt=no-new-privileges", "--memory=4g", "--pids-limit=4096"),
)
START_S = 400
SMALL_MEMX = ("memx", "--split", "dev", "--limit", 2, "--arm", "empty", "--arm", "learned")


def slowly_until(condition):
    return wait_until(lambda: condition() or time.sleep(0.5), START_S)


def has_receipts(folder, count):
    path = folder / "receipts.jsonl"
    return path.exists() and path.read_bytes().count(b'"kind":"receipt"') >= count


def states(folder):
    return {line["state"] for line in receipts(folder, "receipt")}


def many_tasks(folder, copies):
    """The flags for that many copies of each scripted ARC task."""
    flag, tasks = mirror_tasks(folder)
    for task in list(tasks.iterdir()):
        for copy in range(1, copies):
            shutil.copyfile(task, task.with_stem(f"{task.stem}-{copy}"))
    return [flag, tasks]


class Containers:
    def __init__(self, network):
        self.network = network
        self.image = ensure_node_image(engine())
        self.auth = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self.started = []

    def start_head(self):
        self.head = self._start([], "--head", "--num-cpus=0")
        ip = "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"
        self.host = docker("inspect", f"--format={ip}", self.head).strip()
        self.env = self.auth | {"RAY_ADDRESS": f"ray://{self.host}:10001"}
        self.wait_for(self.head)

    def start_worker(self, *docker_flags):
        return self._start(docker_flags, f"--address={self.host}:6379", "--num-cpus=1")

    def wait_for(self, *containers):
        def is_up(container):
            logs = subprocess.run(["docker", "logs", container], capture_output=True, text=True)
            state = docker("inspect", "--format={{.State.Status}}", container).strip()
            assert state != "exited", logs.stdout + logs.stderr
            return "Ray runtime started" in logs.stdout

        slowly_until(lambda: all(map(is_up, containers)))

    def processes(self, container):
        return docker("top", container, "-eo", "pid,args")

    def _start(self, docker_flags, *ray_flags):
        flags = [*CONFINED, *(f"--env={name}={value}" for name, value in self.auth.items())]
        flags += ["--detach", "--pull=never", f"--network={self.network}", *docker_flags]
        # Ray gives a node 30 s to start, which is too little on a busy machine.
        flags += ["--restart=on-failure:5"]
        store = "--object-store-memory=200000000"
        self.started.append(docker("run", *flags, self.image, store, *ray_flags).strip())
        return self.started[-1]


@contextlib.contextmanager
def in_containers():
    """The head is up, and this machine reaches it over the network's bridge."""
    cluster = Containers(f"echo-test-{secrets.token_hex(4)}")
    docker("network", "create", "--internal", cluster.network)
    try:
        cluster.start_head()
        yield cluster
    finally:
        if cluster.started:
            docker("rm", "--force", *cluster.started)
        docker("network", "rm", cluster.network)
