"""The service's end of one child: its clock, its output and the little that it may say."""

import asyncio
import contextlib
import os
import re
import signal
import socket
import time
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, JsonValue, TypeAdapter
from pydantic_core import from_json

from echo_core.messages import Count, Message
from echo_core.sandbox import CPU_S, MEMORY_BYTES, OUTPUT_BYTES, WALL_S, Ended, Status
from echo_sandbox.programs.forks import START_S, Interrupted, Parent, Unconfined

MAX_DEPTH = 32
"""Of the lists and dicts in one line from a child."""


class Call(Message):
    kind: Literal["call"]
    call_id: Count
    name: str = Field(max_length=200)
    args: tuple[JsonValue, ...]
    kwargs: dict[str, JsonValue]


class Output(Message):
    kind: Literal["grid"]
    grid: JsonValue


class Fault(Message):
    kind: Literal["fault"]
    message: str = Field(min_length=1, max_length=1000)


class Done(Message):
    kind: Literal["done"]
    error: str | None = Field(min_length=1, max_length=1000)


class OutOfMemory(Message):
    kind: Literal["memory"]


Said = Call | Output | Fault | Done | OutOfMemory
_SAID: TypeAdapter[Said] = TypeAdapter(Annotated[Said, Field(discriminator="kind")])

Ending = tuple[Status, str]
GARBLED: Ending = "error", "The program sent the sandbox something that it cannot accept."
FLOODED: Ending = "limit", f"The program's output is over {OUTPUT_BYTES // 2**10} KiB. Print less."
FORBIDDEN: Ending = (
    "limit",
    "The program made a forbidden system call. It has no files, network, processes or signals.",
)
NO_MEMORY: Ending = "limit", f"The program needs more than {MEMORY_BYTES // 2**20} MiB of memory."
NO_CPU: Ending = "timeout", f"The program used more than {CPU_S} s of CPU time."
NO_TIME: Ending = "timeout", f"The program ran for more than {WALL_S} s."


class Over(Exception):
    """The program can go no further. With no ending, its exit code tells why."""

    def __init__(self, ending: Ending | None = None) -> None:
        self.ending = ending


class Process:
    def __init__(self, parent: Parent) -> None:
        self._parent = parent
        self._loop = asyncio.get_running_loop()
        self._unread, self._stdout = bytearray(), bytearray()
        self._ran_s = 0.0
        self._exit_code: int | None = None
        with contextlib.ExitStack() as ours, contextlib.ExitStack() as theirs:
            self._channel, channel = socket.socketpair()
            ours.enter_context(self._channel)
            theirs.enter_context(channel)
            self._output, output = os.pipe()
            ours.callback(os.close, self._output)
            theirs.callback(os.close, output)
            self._pid = parent.fork(channel.fileno(), output)
            self._held = ours.pop_all()
        self._channel.setblocking(False)
        os.set_blocking(self._output, False)
        self._loop.add_reader(self._output, self._collect_output)

    @property
    def flooded(self) -> bool:
        return len(self._stdout) > OUTPUT_BYTES

    async def begin(self, job: str) -> None:
        try:
            async with asyncio.timeout(START_S):
                first = from_json(await self._exchange(job))
        except (TimeoutError, Over) as error:
            raise Interrupted("its process did not start") from error
        if first["kind"] == "rejected":
            raise Over(("rejected", first["message"]))

    async def hear(self, after: str = "") -> Call | Output | Fault:
        """Sends `after`, and runs the program's clock until its next line."""
        started = time.monotonic()
        try:
            line = await self._in_time(after, started)
        finally:
            self._ran_s += time.monotonic() - started
        try:
            value = from_json(line, allow_inf_nan=False, cache_strings=False)
            said = _SAID.validate_python(value)
        except ValueError:
            raise Over(GARBLED) from None
        if isinstance(said, OutOfMemory):
            raise Over(NO_MEMORY)
        if isinstance(said, Done):
            raise Over(("error", said.error) if said.error else ("ok", ""))
        if isinstance(said, Call):
            self._collect_output()
            if self.flooded or _deeper_than(MAX_DEPTH, value):
                raise Over(GARBLED)
        return said

    def finish(self, ending: Ending | None) -> Ended:
        self.close()
        if self._exit_code is None:
            raise Interrupted("its parent process ended")
        status, message = FLOODED if self.flooded else ending or _ending_of(self._exit_code)
        stdout = self._stdout[:OUTPUT_BYTES].decode(errors="ignore")
        return Ended(status=status, message=repeatable(message), stdout=repeatable(stdout))

    def close(self) -> None:
        if self._channel.fileno() < 0:
            return
        with self._held:
            self._loop.remove_reader(self._output)
            with contextlib.suppress(Interrupted):
                exit_code, left = self._parent.end(self._pid)
                if left:
                    raise Unconfined("a process outlived its job")
                self._exit_code = exit_code
            self._collect_output()

    async def _in_time(self, after: str, started: float) -> bytes:
        exchange = asyncio.ensure_future(self._exchange(after))
        left_s = WALL_S - self._ran_s
        try:
            while not (await asyncio.wait([exchange], timeout=max(left_s, 0.05)))[0]:
                left_s = WALL_S + self._queued_s() - self._ran_s - (time.monotonic() - started)
                if left_s <= 0:
                    raise Over(NO_TIME)
            self._check_clock(started)
            return exchange.result()
        finally:
            if exchange.cancel():
                await asyncio.wait([exchange])
            else:
                exchange.exception()

    def _check_clock(self, started: float) -> None:
        ran_s = self._ran_s + time.monotonic() - started
        if ran_s > WALL_S and ran_s > WALL_S + self._queued_s():
            raise Over(NO_TIME)

    def _queued_s(self) -> float:
        """How long the child has waited for a processor, which is not its fault."""
        try:
            return int(Path(f"/proc/{self._pid}/schedstat").read_text().split()[1]) / 1e9
        except OSError:
            return 0

    async def _exchange(self, line: str) -> bytes:
        # A child that has died may have left its last words.
        with contextlib.suppress(ConnectionError):
            if line:
                await self._loop.sock_sendall(self._channel, line.encode() + b"\n")
        while (end := self._unread.find(b"\n", 0, OUTPUT_BYTES)) < 0:
            if len(self._unread) >= OUTPUT_BYTES:
                raise Over(FLOODED)
            try:
                chunk = await self._loop.sock_recv(self._channel, OUTPUT_BYTES)
            except ConnectionError:
                raise Over from None
            if not chunk:
                raise Over
            self._unread += chunk
        said = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return said

    def _collect_output(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while not self.flooded and (chunk := os.read(self._output, OUTPUT_BYTES)):
                self._stdout += chunk
            self._loop.remove_reader(self._output)
        if self.flooded:
            self._channel.shutdown(socket.SHUT_RDWR)


def repeatable(text: str) -> str:
    """Without the addresses in Python's default `repr`, which differ between runs."""
    return re.sub(r" at 0x[0-9a-f]{6,16}\b", "", text)


def _ending_of(exit_code: int) -> Ending:
    # A program cannot send a signal, and a node that shuts down ends its processes with either.
    if -exit_code in (signal.SIGKILL, signal.SIGTERM):
        raise Interrupted("it was killed from outside, perhaps for lack of memory")
    known = {-signal.SIGSYS: FORBIDDEN, -signal.SIGXCPU: NO_CPU}
    how = f"crashed with signal {-exit_code}" if exit_code < 0 else f"quit with code {exit_code}"
    return known.get(exit_code, ("error", f"The program {how}."))


def _deeper_than(depth: int, value: object) -> bool:
    if not isinstance(value, list | dict):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_deeper_than(depth - 1, inner) for inner in inside)
