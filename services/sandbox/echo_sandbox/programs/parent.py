"""The warm parent: forks and reaps. It passes descriptors on and never reads a job.

Its standard input is a socket to the service, and it ends when that closes. An order is the
process id to end, or 0 with two descriptors for a new child.
"""

import gc
import json
import os
import signal
import socket
import sys
import unicodedata  # noqa: F401  The compiler wants it for accented names, when files are gone.
import warnings
from typing import NoReturn

from echo_sandbox.programs import child
from echo_sandbox.programs.confinement import Confinement

RECURSION_DEPTH = 4000
"""Room for a recursive flood fill of the largest grid, at several frames a cell."""


def serve(*, memory_bytes: int, cpu_s: int) -> None:
    service = socket.socket(fileno=0)

    def answer(**fields: object) -> None:
        service.send(json.dumps(fields).encode())

    try:
        confinement = Confinement(memory_bytes=memory_bytes, cpu_s=cpu_s)
    except OSError as error:
        answer(refusal=str(error)[:300])
        return
    _prepare_for_children()
    answer(layers=confinement.layers)
    while True:
        order, descriptors, _, _ = socket.recv_fds(service, 32, 2)
        if not order:
            return
        if pid := int(order):
            answer(exit_code=_end(pid), left=_has_members(pid))
            continue
        pid = os.fork()
        if not pid:
            _become_child(confinement, *descriptors)
        os.setpgid(pid, pid)
        for descriptor in descriptors:
            os.close(descriptor)
        answer(pid=pid)


def _prepare_for_children() -> None:
    os.environ.clear()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGXCPU, signal.SIG_DFL)
    sys.setrecursionlimit(RECURSION_DEPTH)
    # Each of these would look for a file, which ends a child.
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _: None
    sys.meta_path.clear()
    child.warm_up()
    # Freeing nested lists takes stack, which cannot grow once a child's memory is full.
    nested: list[object] = []
    for _ in range(30_000):
        nested = [nested]
    del nested
    gc.freeze()


def _become_child(confinement: Confinement, channel: int, output: int) -> NoReturn:
    try:
        confinement.restrict()
        os.dup2(channel, child.CHANNEL)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.closerange(3, max(channel, output) + 1)
        child.run(confinement.seal)
    finally:
        os._exit(1)


def _end(pid: int) -> int:
    os.killpg(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _has_members(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return False
    return True
