"""A verifier from an installed package. It runs in a process of its own, which can be ended."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import weakref
from importlib.metadata import EntryPoint, entry_points
from multiprocessing import Pipe

from pydantic import TypeAdapter

from echo_core.errors import InputError
from echo_core.firewall import BASELINES, VERIFIERS, Claim, Verdict
from echo_core.messages import Failed
from echo_core.suggestions import did_you_mean
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.verifiers import failure, too_slow

GROUP = "echo_exam.verifiers"
LOADING_S = 60
"""Loading, perhaps of a model, may take this much longer than a verdict."""
ANSWER: TypeAdapter[Verdict | Failed] = TypeAdapter(Verdict | Failed)


def entry_point(name: str) -> EntryPoint:
    offered = entry_points(group=GROUP)
    found = [one for one in offered if one.name.lower() == name]
    if not found:
        names = [*VERIFIERS, *BASELINES, *sorted(offered.names)]
        raise InputError(
            f"There is no verifier {name!r}.{did_you_mean(name, names)} Use one of: "
            f"{', '.join(names)}. Or install the package that has it, beside the kit. "
            "A checker's scores of replies that exist come with `--scores NAME=FILE`."
        )
    if len(found) > 1:
        packages = " and ".join(sorted(map(package_of, found)))
        raise InputError(f"Two verifiers are named {name!r}, in {packages}. Uninstall one.")
    return found[0]


def package_of(entry: EntryPoint) -> str:
    assert entry.dist
    return f"the package {entry.dist.name} {entry.dist.version}"


class Installed:
    """Give it one claim at a time. After a crash or a hang, the next claim gets a new process."""

    def __init__(self, name: str, timeout_s: float) -> None:
        self.name, self._timeout_s = name, timeout_s
        self._worker: _Worker | None = None

    async def load(self) -> "_Worker":
        if not (self._worker and self._worker.end.alive):
            self._worker = _Worker(self.name, LOADING_S + self._timeout_s)
            if failed := await self._worker.exchange(b"", LOADING_S + self._timeout_s):
                self._worker.end()
                why = Failed.model_validate_json(failed).message
                raise InputError(f"The verifier {self.name} cannot be loaded. {why} Mend it.")
        return self._worker

    async def verify(self, claim: Claim, context: Context) -> Verdict | Failed:
        try:
            worker = await self.load()
        except InputError as error:
            return failure(str(error))
        answer = await worker.exchange(claim.model_dump_json().encode(), self._timeout_s)
        return ANSWER.validate_json(answer)

    def end(self) -> None:
        if self._worker:
            self._worker.end()


class _Worker:
    def __init__(self, name: str, longest_s: float) -> None:
        self._pipe, theirs = Pipe()
        arguments = [name, str(theirs.fileno()), str(longest_s)]
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", *arguments],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                stdout=2,  # what it prints stays out of a command's results
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # and Ctrl-C stays away from it
            )
        self.end = weakref.finalize(self, _end, process)

    async def exchange(self, message: bytes, timeout_s: float) -> bytes:
        """Its answer. If none comes it is ended, and a `Failed` stands in."""
        failed = too_slow(timeout_s)
        try:
            self._pipe.send_bytes(message)
            if await asyncio.to_thread(self._pipe.poll, timeout_s):
                return self._pipe.recv_bytes()
        except (EOFError, OSError):
            failed = failure("Its process ended.")
        except asyncio.CancelledError:
            self.end()
            raise
        self.end()
        return failed.model_dump_json().encode()


def _end(process: subprocess.Popen[bytes]) -> None:
    with process, contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
