"""One mini-program in the sandbox, as a row of effects.

A step that is on record is not sent again. If the next one is due and the live program is gone,
it is started anew and given the answers so far, which touches no game.
"""

import contextlib
from typing import Literal

from pydantic import JsonValue, TypeAdapter

from echo_core.digests import sha256
from echo_core.errors import EchoError
from echo_core.messages import Failed, Message, Outcome, Sha256
from echo_core.sandbox import Finished, Job, Paused, Resume, SandboxClient, Status
from echo_orchestrator.exams.arc3.cortex.effects import Effects
from echo_orchestrator.exams.arc3.plan import GamesPlan

NOT_REPEATED = Failed(
    cause="not_repeatable",
    message="Started again after an interruption, a program did not make the same calls.",
    remedy="skip",
)


class Call(Message):
    call_id: int
    name: str
    args: tuple[JsonValue, ...]
    kwargs: dict[str, JsonValue]


class Answer(Message):
    result: JsonValue = None
    error: str | None = None
    stop: bool = False


class Step(Outcome):
    """Where a program paused, or how it ended."""

    outcome: Literal["step"] = "step"
    call: str | None = None
    """A `Call` as JSON text, because a program's numbers need not fit canonical JSON."""
    status: Status | None = None
    message: str = ""
    stdout: str = ""
    layers: tuple[str, ...] = ()


class _Answered(Message):
    code_sha256: Sha256
    answer_sha256: Sha256


STEP: TypeAdapter[Step | Failed] = TypeAdapter(Step | Failed)


class Program:
    def __init__(self, plan: GamesPlan, code: str, name: str, effects: Effects) -> None:
        self._plan, self._job = plan, Job(code=code)
        self._name, self._effects = name, effects
        self._calls: list[str | None] = []
        self._answers: list[Answer] = []
        self._paused: str | None = None
        self._in_step = False
        """True while the live program waits for the newest answer."""

    async def start(self) -> Step:
        return await self._once(self._job)

    async def answer(self, answer: Answer) -> Step:
        self._answers.append(answer)
        return await self._once(
            _Answered(
                code_sha256=sha256(self._job.code.encode()),
                answer_sha256=sha256(answer.model_dump_json().encode()),
            )
        )

    async def aclose(self) -> None:
        program, self._paused = self._paused, None
        if program:
            with contextlib.suppress(EchoError):  # the sandbox ends an idle program anyway
                await self._sandbox.resume(Resume(program=program, stop=True))

    @property
    def _sandbox(self) -> SandboxClient:
        return self._effects.context.services[SandboxClient]

    async def _once(self, request: Message) -> Step:
        performed = False

        async def perform() -> Step | Failed:
            nonlocal performed
            in_step, self._in_step = self._in_step, False
            step = await (self._resume(self._answers[-1]) if in_step else self._from_the_start())
            performed = True
            return step

        step = await self._effects.once(
            f"{self._name}/{len(self._answers)}",
            request,
            perform,
            STEP,
            account="the sandbox",
            incidental={"layers", "message", "stdout"},
        )
        self._in_step = performed
        self._calls.append(step.call)
        return step

    async def _from_the_start(self) -> Step | Failed:
        await self.aclose()
        step = self._read(await self._sandbox.start(self._plan.under_rule(self._job)))
        for call, answer in zip(self._calls, self._answers, strict=True):
            if step.call != call:
                return NOT_REPEATED
            step = await self._resume(answer)
        return step

    async def _resume(self, answer: Answer) -> Step:
        assert self._paused
        return self._read(await self._sandbox.resume(Resume(program=self._paused, **dict(answer))))

    def _read(self, said: Paused | Finished) -> Step:
        if isinstance(said, Finished):
            self._paused = None
            return Step(**said.model_dump(exclude={"outcome"}))
        self._paused = said.program
        return Step(call=said.model_dump_json(include=set(Call.model_fields)))
