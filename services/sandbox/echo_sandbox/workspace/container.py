"""One confined container, which lives as long as this process holds its standard input."""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from echo_core import extras
from echo_core.errors import InputError, Unavailable
from echo_core.workspace import CAPABILITIES

EPISODE_LABEL = "echo-exam.episode"
MEMORY = "4g"
MAX_PROCESSES = 1024
DOCKER_TIMEOUT_S = 120


@dataclass
class Clip:
    """The start and the end of a stream, in bounded memory."""

    keep_bytes: int
    head: bytes = b""
    tail: bytes = b""
    total_bytes: int = 0

    def add(self, chunk: bytes) -> None:
        room = self.keep_bytes - len(self.head)
        self.head += chunk[:room]
        self.tail = (self.tail + chunk[room:])[-self.keep_bytes :]
        self.total_bytes += len(chunk)

    def text(self, max_chars: int) -> str:
        text = (self.head + self.tail).decode(errors="replace")
        if len(text) <= max_chars:
            return text
        gap = f"\n[… the middle of {self.total_bytes:,} bytes is left out …]\n"
        half = (max_chars - len(gap)) // 2
        return text[:half] + gap + text[-half:]


@contextlib.contextmanager
def _asking_docker() -> Iterator[None]:
    try:
        from docker.errors import DockerException
    except ImportError as error:
        how = extras.how_to_install("swebench")
        raise Unavailable(f"The workspace needs `docker`. {how}") from error
    try:
        yield
    except (DockerException, OSError) as error:
        raise Unavailable(f"Docker failed: {error}. Check that `docker info` works.") from error


def _connect() -> Any:
    import docker

    host = os.environ.get("DOCKER_HOST", "")
    if host.startswith("unix://") and not Path(host.removeprefix("unix://")).exists():
        raise Unavailable(f"There is no socket at {host}. Start Docker, or correct DOCKER_HOST.")
    return docker.from_env(timeout=DOCKER_TIMEOUT_S).api


@contextlib.contextmanager
def _hijacked(stream: Any) -> Iterator[socket.socket]:
    """The socket under one of the SDK's streams, which offer no way to end only one direction."""
    with contextlib.closing(stream._sock) as raw, contextlib.closing(stream._response):
        yield raw


class Container:
    def __init__(self, image: str, episode: str) -> None:
        with _asking_docker(), contextlib.ExitStack() as held:
            self._api = held.enter_context(_connect())
            self._id = self._create(image, episode)
            connection = held.enter_context(contextlib.ExitStack())
            held.callback(self._remove)  # before the input closes, so that it is gone on return
            stdin = self._api.attach_socket(self._id, {"stdin": 1, "stream": 1})
            connection.enter_context(_hijacked(stdin))
            self._api.start(self._id)
            self._held = held.pop_all()

    def is_running(self) -> bool:
        with _asking_docker():
            return bool(self._api.containers(quiet=True, filters={"id": self._id}))

    def bash(
        self, script: str, stdin: bytes = b"", *, timeout_s: float, keep_bytes: int
    ) -> tuple[int | None, Clip]:
        """The exit code and the output. If time runs out, the code is None and it still runs."""
        output = Clip(keep_bytes)
        with _asking_docker():
            from docker.utils.socket import SocketError, frames_iter

            # The SDK loses output that comes with the reply's headers, so a line is awaited first.
            command = ["bash", "-c", f"read -r _; exec 2>&1\n{script}"]
            job = self._api.exec_create(self._id, command, stdin=True, workdir="/")
            with _hijacked(self._api.exec_start(job, socket=True)) as raw:
                deadline = time.monotonic() + timeout_s
                alarm = threading.Timer(timeout_s, _hang_up, [raw])
                alarm.daemon = True
                alarm.start()
                try:
                    with contextlib.suppress(ConnectionError, SocketError):  # the code tells why
                        raw.sendall(b"\n" + stdin)
                        raw.shutdown(socket.SHUT_WR)
                        for _, chunk in frames_iter(raw, tty=False):
                            output.add(chunk)
                finally:
                    alarm.cancel()
            while time.monotonic() < deadline:
                state = self._api.exec_inspect(job)
                if not state["Running"]:
                    return state["ExitCode"], output
                time.sleep(0.05)
        return None, output

    def close(self) -> None:
        self._held.close()

    def _create(self, image: str, episode: str) -> str:
        from docker.errors import APIError, ImageNotFound

        limits = self._api.create_host_config(
            auto_remove=True,
            network_mode="none",
            mem_limit=MEMORY,
            memswap_limit=MEMORY,
            pids_limit=MAX_PROCESSES,
            cap_drop=["ALL"],
            cap_add=CAPABILITIES,
            security_opt=["no-new-privileges"],
        )
        try:
            # Not detached, its input closes for good with the first client. Bash reaps orphans.
            created = self._api.create_container(
                image,
                entrypoint=["bash", "-c", "while read -r _; do :; done"],
                stdin_open=True,
                detach=False,
                user="root",
                labels={EPISODE_LABEL: episode},
                host_config=limits,
                use_config_proxy=False,
            )
        except APIError as error:
            if isinstance(error, ImageNotFound) or "invalid reference" in str(error):
                raise InputError(f"Docker has no image {image}. Fetch or build it.") from error
            raise
        return str(created["Id"])

    def _remove(self) -> None:
        with contextlib.suppress(Unavailable), _asking_docker():  # it may be going by itself
            self._api.remove_container(self._id, force=True, v=True)


def _hang_up(raw: socket.socket) -> None:
    with contextlib.suppress(OSError):
        raw.shutdown(socket.SHUT_RDWR)
