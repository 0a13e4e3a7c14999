"""The programs' warm parent: it prepares the confinement that each child puts on."""

import gc
import os
import signal
import socket
import sys
import unicodedata  # noqa: F401  The compiler wants it for accented names, when files are gone.
import warnings
from collections.abc import Sequence
from functools import partial

from echo_sandbox import forking
from echo_sandbox.programs import child, modules
from echo_sandbox.programs.confinement import Confinement

RECURSION_DEPTH = 4000
"""Room for a recursive flood fill of the largest grid, at several frames a cell."""


def serve(*, memory_bytes: int, cpu_s: int, imports: Sequence[str]) -> None:
    service = socket.socket(fileno=0)
    with warnings.catch_warnings(action="ignore"):  # numpy remarks on its settings
        modules.load(imports)
    try:
        confinement = Confinement(memory_bytes=memory_bytes, cpu_s=cpu_s)
    except OSError as error:
        forking.answer(service, refusal=str(error)[:300])
        return
    _prepare_for_children()
    forking.answer(service, layers=confinement.layers)
    forking.take_orders(service, partial(_become_child, confinement))


def _prepare_for_children() -> None:
    os.environ.clear()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGXCPU, signal.SIG_DFL)
    sys.setrecursionlimit(RECURSION_DEPTH)
    # Each of these would look for a file, which ends a child.
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _: None
    modules.close()
    child.warm_up()
    # Freeing nested lists takes stack, which cannot grow once a child's memory is full.
    nested: list[object] = []
    for _ in range(30_000):
        nested = [nested]
    del nested
    gc.freeze()


def _become_child(confinement: Confinement, channel: int, output: int) -> None:
    confinement.restrict()
    os.dup2(channel, child.CHANNEL)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.closerange(3, max(channel, output) + 1)
    child.run(confinement.seal)
