"""What both warm parents do: fork and reap. They pass descriptors on, and never read a job.

A parent's standard input is a socket to its service. An order is the process id to end, or 0 with
the descriptors for a new child. Each answer is a JSON object.
"""

import contextlib
import json
import os
import signal
import socket
from collections.abc import Callable
from typing import BinaryIO


def answer(service: socket.socket, **fields: object) -> None:
    service.sendall(json.dumps(fields).encode())


def take_orders(service: socket.socket, become_child: Callable[..., None]) -> None:
    """Returns when the socket closes, and leaves no child behind."""
    children: set[int] = set()
    try:
        while True:
            order, descriptors, _, _ = socket.recv_fds(service, 32, 2)
            if not order:
                return
            if pid := int(order):
                children.remove(pid)
                answer(service, exit_code=_end(pid), left=_has_members(pid))
            else:
                pid = _fork(become_child, descriptors)
                children.add(pid)
                answer(service, pid=pid)
    finally:
        for pid in children:
            _end(pid)


def kill(pid: int) -> None:
    """A child, and whatever it started."""
    for send in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            send(pid, signal.SIGKILL)


def in_a_child(work: Callable[[BinaryIO], None]) -> bytes:
    """What `work` writes, in a process of its own. If it fails, OSError has its words."""
    source, sink = os.pipe()
    with os.fdopen(source, "rb") as reader:
        with os.fdopen(sink, "wb", buffering=0) as writer:
            if not (pid := os.fork()):
                try:
                    work(writer)
                    os._exit(0)
                except Exception as error:
                    writer.write(str(error).encode(errors="replace")[:200])
                finally:
                    os._exit(1)
        written = reader.read()
    if os.waitpid(pid, 0)[1]:
        raise OSError(written.decode(errors="replace") or "it ended the process that tried it")
    return written


def _fork(become_child: Callable[..., None], descriptors: list[int]) -> int:
    if not (pid := os.fork()):
        try:
            become_child(*descriptors)
        finally:
            os._exit(1)
    os.setpgid(pid, pid)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _end(pid: int) -> int:
    kill(pid)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _has_members(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError as error:  # macOS refuses to signal a group of zombies
        return not isinstance(error, ProcessLookupError)
    return True
