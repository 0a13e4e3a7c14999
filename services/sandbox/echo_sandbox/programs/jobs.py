"""Runs jobs: the self-test, the queue, and the programs that are paused."""

import asyncio
import contextlib
import json
import os
import secrets
from collections.abc import Awaitable
from typing import Any

from echo_core.errors import Unavailable
from echo_core.grids import Grid, fault_in
from echo_core.sandbox import (
    CODE_BYTES,
    MEMORY_BYTES,
    Ended,
    Finished,
    Job,
    Paused,
    Resume,
    Transform,
    Transformed,
)
from echo_sandbox.programs.container_layers import container_layers
from echo_sandbox.programs.forks import Interrupted, Parent, Unconfined
from echo_sandbox.programs.process import (
    FORBIDDEN,
    GARBLED,
    NO_MEMORY,
    Call,
    Fault,
    Over,
    Process,
    repeatable,
)

AT_ONCE = 4
MAX_PROGRAMS = 8
"""Mini-programs alive at one time, running or paused."""
IDLE_S = 300

_SELF_TEST = {
    "a harmless program did not run": ("pass", ""),
    "seccomp did not stop a forbidden call": ("import os; os.getppid()", FORBIDDEN[1]),
    "the memory limit did not hold": (f"bytes({MEMORY_BYTES})", NO_MEMORY[1]),
}


class Jobs:
    def __init__(self, *, idle_s: float) -> None:
        self.layers: tuple[str, ...] = ()
        self.refusal: str | None = "The sandbox has not started."
        self._idle_s = idle_s
        self._parent: Parent | None = None
        self._turns = asyncio.Semaphore(min(AT_ONCE, 2 * (os.cpu_count() or 1)))
        self._paused: dict[str, tuple[Process, asyncio.TimerHandle]] = {}
        self._programs: set[str] = set()

    async def open(self) -> None:
        """Proves the boundary on programs of its own, or notes why nothing may run."""
        try:
            for failure, (code, expected) in _SELF_TEST.items():
                step = await self._start(Job(code=code, static_check=False), "self-test")
                if not isinstance(step, Finished) or step.message != expected:
                    raise Unconfined(failure)
            self.layers, self.refusal = self._warm_parent().layers + container_layers(), None
        except Unconfined as error:
            self.refusal = str(error)
        except (Interrupted, OSError):
            self.refusal = str(Unconfined("a confined process did not start"))
        if self.refusal:
            self.close()

    def close(self) -> None:
        for program in list(self._paused):
            self._abandon(program)
        if self._parent:
            self._parent.close()

    def require_boundary(self) -> None:
        if self.refusal:
            raise Unavailable(self.refusal)

    async def transform(self, job: Transform) -> Transformed:
        self.require_boundary()
        async with self._turns:
            # A transform touches nothing, so one that was lost can be repeated.
            with contextlib.suppress(Interrupted):
                return await self._transform(job)
            return await self._transform(job)

    async def start(self, job: Job) -> Paused | Finished:
        self.require_boundary()
        async with self._turns:
            if len(self._programs) >= MAX_PROGRAMS:
                raise Unavailable(
                    f"The sandbox holds {MAX_PROGRAMS} unfinished programs. Resume or stop one."
                )
            program = secrets.token_hex(16)
            with contextlib.suppress(Interrupted):
                return await self._start(job, program)
            return await self._start(job, program)

    async def resume(self, reply: Resume) -> Paused | Finished:
        self.require_boundary()
        async with self._turns:
            if reply.program not in self._paused:
                raise Unavailable(
                    "The sandbox has no such paused program: it has ended, or waited over "
                    f"{self._idle_s:g} s, or the sandbox has restarted. Start it again."
                )
            process, timer = self._paused.pop(reply.program)
            timer.cancel()
            return await self._step(reply.program, process, _answer(process, reply))

    def _warm_parent(self) -> Parent:
        if self._parent and not self._parent.alive:
            self._parent.close()
            self._parent = None
        self._parent = self._parent or Parent()
        return self._parent

    async def _transform(self, job: Transform) -> Transformed:
        results: list[Grid | str] = []
        with contextlib.closing(Process(self._warm_parent())) as process:
            try:
                await _begin(process, job)
                while True:
                    said = await process.hear()
                    if isinstance(said, Call) or len(results) == len(job.inputs):
                        raise Over(GARBLED)
                    results.append(
                        said.message if isinstance(said, Fault) else _grid_or_fault(said.grid)
                    )
            except Over as over:
                ended = process.finish(over.ending)
        # How far a flooding program came depends on timing.
        return _transformed(ended, [] if process.flooded else results, len(job.inputs), self.layers)

    async def _start(self, job: Job, program: str) -> Paused | Finished:
        process = Process(self._warm_parent())

        async def first_line() -> object:
            await _begin(process, job)
            return await process.hear()

        return await self._step(program, process, first_line())

    async def _step(
        self, program: str, process: Process, line: Awaitable[object]
    ) -> Paused | Finished:
        self._programs.add(program)
        try:
            call = await line
            if not isinstance(call, Call):
                raise Over(GARBLED)
            timer = asyncio.get_running_loop().call_later(self._idle_s, self._abandon, program)
            self._paused[program] = process, timer
            return Paused(program=program, **call.model_dump(exclude={"kind"}))
        except Over as over:
            return Finished(**dict(process.finish(over.ending)), layers=self.layers)
        finally:
            if program not in self._paused:
                self._programs.discard(program)
                process.close()

    def _abandon(self, program: str) -> None:
        process, timer = self._paused.pop(program)
        self._programs.discard(program)
        timer.cancel()
        process.close()


async def _begin(process: Process, job: Job) -> None:
    if (size := len(job.code.encode())) > CODE_BYTES:
        too_long = f"The program has {size:,} bytes, and at most {CODE_BYTES:,} are allowed."
        raise Over(("rejected", too_long))
    await process.begin(json.dumps(dict(job)))


async def _answer(process: Process, reply: Resume) -> object:
    if reply.stop:
        raise Over(("limit", reply.error or "The program was stopped."))
    return await process.hear(reply.model_dump_json(include={"result", "error"}))


def _grid_or_fault(value: Any) -> Grid | str:
    fault = fault_in(value)
    return f"The returned grid {fault}." if fault else tuple(map(tuple, value))


def _transformed(
    ended: Ended, results: list[Grid | str], inputs: int, layers: tuple[str, ...]
) -> Transformed:
    status, message = ended.status, ended.message
    if status == "ok" and len(results) < inputs:
        status, message = GARBLED
    results = results + [message] * (inputs - len(results))
    faults = tuple(repeatable(result) if isinstance(result, str) else None for result in results)
    if status == "ok" and any(faults):
        status, message = "error", next(filter(None, faults))
    outputs = tuple(None if isinstance(result, str) else result for result in results)
    return Transformed(
        status=status,
        message=message,
        stdout=ended.stdout,
        outputs=outputs,
        faults=faults,
        layers=layers,
    )
