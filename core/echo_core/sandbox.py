"""The sandbox's messages and client."""

from typing import Annotated, Literal, get_args

from pydantic import Field, JsonValue, TypeAdapter

from echo_core.client import ServiceClient
from echo_core.grids import Grid
from echo_core.messages import MAX_TEXT_CHARS, Count, Message, Outcome

MEMORY_BYTES = 128 * 2**20
"""Beyond the interpreter and its modules, whose size differs between machines."""
CPU_S = 2
WALL_S = 5
"""While the program runs: neither its start-up nor a pause at an `echo.` call counts."""
CODE_BYTES = 16 * 2**10
OUTPUT_BYTES = 64 * 2**10
MAX_INPUTS = 20

Importable = Literal[
    "math", "itertools", "functools", "collections", "copy", "heapq", "operator", "typing", "numpy"
]
IMPORTS: tuple[Importable, ...] = get_args(Importable)

Status = Literal["ok", "rejected", "error", "timeout", "limit"]
"""rejected: it never ran (the static check, its syntax or its size). error: it raised, crashed or
returned no grid. timeout: CPU or wall time. limit: memory, output, or a forbidden system call."""


class Job(Message):
    code: str = Field(max_length=MAX_TEXT_CHARS)
    static_check: bool = True
    """The check is early feedback only. The boundary holds without it."""
    imports: tuple[Importable, ...] = Field(default=IMPORTS, exclude_if=lambda v: v == IMPORTS)
    """What the check lets the program import."""


class Ended(Outcome):
    status: Status
    message: str = ""
    """The cause, in words for the program's author. Empty when ok."""
    stdout: str = ""

    @property
    def refused(self) -> bool:
        """For a rule of the static check, which names a line. Bad syntax would fail anywhere."""
        return self.status == "rejected" and self.message.startswith("Line ")


class Transform(Job):
    inputs: tuple[Grid, ...] = Field(min_length=1, max_length=MAX_INPUTS)


class Transformed(Ended):
    """An input on which the program raises does not keep the others from their turn."""

    outcome: Literal["transformed"] = "transformed"
    outputs: tuple[Grid | None, ...]
    """One for each input. None where it gave no grid."""
    faults: tuple[str | None, ...]
    """One for each input: why it gave no grid."""
    layers: tuple[str, ...]


class Paused(Message):
    """A program that waits for the result of `echo.NAME(*args, **kwargs)`. It is not trusted."""

    outcome: Literal["paused"] = "paused"
    program: str
    call_id: Count
    """1 for its first call, as the program itself says."""
    name: str
    args: tuple[JsonValue, ...]
    kwargs: dict[str, JsonValue]


class Finished(Ended):
    outcome: Literal["finished"] = "finished"
    layers: tuple[str, ...]


class Resume(Message):
    program: str = Field(max_length=100)
    result: JsonValue = None
    error: str | None = Field(default=None, max_length=2000)
    """Raised in the program as a ValueError, in place of a result."""
    stop: bool = False
    """Ends the program where it stands, with the status `limit` and `error` as its message."""


STEP: TypeAdapter[Paused | Finished] = TypeAdapter(
    Annotated[Paused | Finished, Field(discriminator="outcome")]
)


class Boundary(Message):
    layers: tuple[str, ...] = ()
    """Those in force around each job."""


class SandboxClient(ServiceClient):
    name = "sandbox"

    async def boundary(self) -> Boundary:
        """Raises where foreign code cannot be confined."""
        return await self.post("/v1/boundary", Boundary(), Boundary)

    async def transform(self, job: Transform) -> Transformed:
        return await self.post("/v1/transform", job, Transformed)

    async def start(self, job: Job) -> Paused | Finished:
        """Runs a mini-program up to its first `echo.` call."""
        return await self.post("/v1/start", job, STEP)

    async def resume(self, reply: Resume) -> Paused | Finished:
        return await self.post("/v1/resume", reply, STEP)
