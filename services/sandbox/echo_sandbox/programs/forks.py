"""The service's end of the warm parent."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from echo_core.errors import Unavailable
from echo_core.sandbox import CPU_S, MEMORY_BYTES

START_S = 20
"""For the parent to start or answer, and for a child to become ready."""

PARENT = (
    # As `-I -S`, but `-I` would ignore the hash seed.
    *(sys.executable, "-S", "-s", "-P", "-Xutf8", "-c"),
    "import sys; sys.path += input().split('\\0')\n"
    "from echo_sandbox.programs.parent import serve\n"
    f"serve(memory_bytes={MEMORY_BYTES}, cpu_s={CPU_S})",
)


class Unconfined(Unavailable):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"This machine cannot confine foreign code, so none is run: {cause}. Use `--runtime "
            "compose`, with images for the machine's own processor."
        )


class Interrupted(Unavailable):
    """The job ended through no fault of its program."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The sandbox lost a job: {cause}. Run it again.")


class Parent:
    """Its answers take about a millisecond, so calls block, and no cancellation can split one."""

    def __init__(self) -> None:
        self._children: set[int] = set()
        self._socket, theirs = socket.socketpair(type=_packets())
        self._socket.settimeout(START_S)
        with theirs:
            self._process = subprocess.Popen(
                PARENT,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env={"PYTHONHASHSEED": "0"},
                cwd="/",
                start_new_session=True,
            )
        greeting = self._ask("\0".join(_import_path()) + "\n")
        if "refusal" in greeting:
            self.close()
            raise Unconfined(greeting["refusal"])
        self.layers: tuple[str, ...] = tuple(greeting["layers"])

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def fork(self, channel: int, output: int) -> int:
        pid: int = self._ask("0", (channel, output))["pid"]
        self._children.add(pid)
        return pid

    def end(self, pid: int) -> int:
        """Kills and reaps a child, and gives its exit code."""
        answer = self._ask(str(pid))
        self._children.discard(pid)
        if answer["left"]:
            raise Unconfined("a process outlived its job")
        return int(answer["exit_code"])

    def close(self) -> None:
        """The kernel kills the children with their parent."""
        self._socket.close()
        self._process.kill()
        self._process.wait()
        while self._children:
            # As a container's first process, the service inherits them.
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self._children.pop(), 0)

    def _ask(self, order: str, descriptors: Sequence[int] = ()) -> dict[str, Any]:
        try:
            socket.send_fds(self._socket, [os.fsencode(order)], descriptors)
            answer: dict[str, Any] = json.loads(self._socket.recv(4096))
        except (OSError, ValueError) as error:
            self.close()
            raise Interrupted("its parent process ended") from error
        return answer


def _packets() -> socket.SocketKind:
    if sys.platform != "linux":
        raise Unconfined("seccomp needs Linux")
    return socket.SOCK_SEQPACKET


def _import_path() -> list[str]:
    specs = map(find_spec, ("echo_core", "echo_sandbox", "pyseccomp"))
    files = [Path(spec.origin).absolute() for spec in specs if spec and spec.origin]
    return [str(file.parents[file.name == "__init__.py"]) for file in files]
