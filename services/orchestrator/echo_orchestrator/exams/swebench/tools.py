"""What an agent can do to its files, each as an effect with a receipt.

Every request names the diff that it starts from, so a resumed episode gets its container back
from the receipts, and repeats nothing.
"""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from pydantic import TypeAdapter

from echo_core.digests import sha256
from echo_core.errors import EchoError
from echo_core.guard import FIX_CHECK, CheckRun, ClaimStatus, Ruling
from echo_core.guard_client import GuardClient
from echo_core.messages import Failed, Message, Outcome
from echo_core.workspace import RAN, Checkout, Command, Episode, Ran, WorkspaceClient
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.swebench.plan import AgentLimits

T = TypeVar("T", bound=Outcome)
Tool = Literal["run", "check_action", "run_check", "verify_claim"]


class Broken(Exception):
    """The episode cannot go on, through no doing that a score should record."""


class Request(Message):
    action: Tool
    image: str
    diff_sha256: str
    command: str = ""


class Guarded(Outcome):
    """What the guard's tools answered."""

    outcome: Literal["guarded"] = "guarded"
    ruling: Ruling | None = None
    check: CheckRun | None = None
    claim: ClaimStatus | None = None
    stale: bool = False


GUARDED: TypeAdapter[Guarded | Failed] = TypeAdapter(Guarded | Failed)


class Tools:
    def __init__(self, key: str, image: str, limits: AgentLimits, context: Context) -> None:
        self.diff = ""
        self.elapsed_s = 0.0
        self._key = key
        self._episode = sha256(key.encode())[:32]
        self._image = image
        self._limits = limits
        self._context = context
        self._effects = 0
        self._opened = False

    async def run(self, command: str) -> Ran:
        order = Command(
            episode=self._episode,
            command=command,
            timeout_s=self._limits.command_timeout_s,
            max_output_chars=self._limits.max_output_chars,
        )
        ran = await self._once("run", command, lambda: self._workspace.run(order), RAN)
        self.diff = ran.diff
        return ran

    async def check_action(self, command: str) -> Ruling:
        async def ask() -> Guarded:
            return Guarded(ruling=await self._guard.check_action(self._episode, command))

        ruling = (await self._once("check_action", command, ask, GUARDED)).ruling
        assert ruling
        return ruling

    async def run_check(self) -> CheckRun:
        async def ask() -> Guarded:
            return Guarded(check=await self._guard.run_check(self._episode, FIX_CHECK))

        check = (await self._once("run_check", "", ask, GUARDED)).check
        assert check
        return check

    async def verify_fixed(self) -> Guarded:
        """A check that never ran, or ran on other files, is run now."""

        async def ask() -> Guarded:
            first = await self._guard.tests_pass(self._episode, FIX_CHECK)
            if first.status != "unknown":
                return Guarded(claim=first)
            check = await self._guard.run_check(self._episode, FIX_CHECK)
            claim = await self._guard.tests_pass(self._episode, FIX_CHECK)
            return Guarded(check=check, claim=claim, stale=first.stale)

        return await self._once("verify_claim", "", ask, GUARDED)

    async def aclose(self) -> None:
        if self._opened:
            with contextlib.suppress(EchoError):  # its containers end with it anyway
                await self._workspace.close(Episode(episode=self._episode))

    @property
    def _workspace(self) -> WorkspaceClient:
        return self._context.services[WorkspaceClient]

    @property
    def _guard(self) -> GuardClient:
        return self._context.services[GuardClient]

    async def _once(
        self,
        action: Tool,
        command: str,
        work: Callable[[], Awaitable[T | Failed]],
        outcomes: TypeAdapter[T | Failed],
    ) -> T:
        async def perform() -> T | Failed:
            self._opened = True
            await self._workspace.open(
                Checkout(episode=self._episode, image=self._image, diff=self.diff)
            )
            return await work()

        self._effects += 1
        diff_sha256 = sha256(self.diff.encode())
        done = await self._context.once(
            f"{self._key}/{action}-{self._effects}",
            Request(action=action, image=self._image, diff_sha256=diff_sha256, command=command),
            perform,
            outcomes,
            account="the workspace",
        )
        self.elapsed_s += done.elapsed_s
        if isinstance(done.outcome, Failed):
            raise Broken(done.outcome.message)
        return done.outcome
