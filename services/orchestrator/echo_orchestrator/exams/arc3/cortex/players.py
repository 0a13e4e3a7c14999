"""What becomes of a reply: one action for `llm`, and a mini-program for `cortex`."""

import asyncio
import contextlib
import re
from dataclasses import dataclass, field
from typing import Protocol
from weakref import WeakKeyDictionary

from echo_core.games import CLICK
from echo_core.sandbox import CODE_BYTES
from echo_orchestrator.exams.arc3.api import Api, consequences, help_text
from echo_orchestrator.exams.arc3.cortex import replies
from echo_orchestrator.exams.arc3.cortex.effects import Effects
from echo_orchestrator.exams.arc3.cortex.program import Answer, Call, Program, Step
from echo_orchestrator.exams.arc3.cortex.prompts import clipped
from echo_orchestrator.exams.arc3.cortex.referee import Referee
from echo_orchestrator.exams.arc3.cortex.room import Room
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.records import Event
from echo_orchestrator.exams.arc3.world import Over, Refused
from echo_orchestrator.inputs.templates import fill
from echo_orchestrator.ledger.ledger import Ledger

MAX_CALLS = 500
"""Of `echo.`, in one program."""
MAX_CALL_CHARS = 2**20
"""Of all its calls together, since each one is kept in a receipt."""
ERROR_BYTES = 400
PROGRAMS_AT_ONCE = 4
"""The sandbox refuses a ninth, and an interrupted run may have left some there."""

_CLAIM = re.compile(r"^[ \t]*hypothesis\b.*", re.IGNORECASE | re.MULTILINE)
_seats: WeakKeyDictionary[Ledger, asyncio.Semaphore] = WeakKeyDictionary()


@dataclass(frozen=True)
class Result:
    status: str
    feedback: str
    sent: str = "(nothing)"
    """The reply as later prompts repeat it, without its reasoning."""
    events: tuple[Event, ...] = ()
    over: Over | None = None


class Player(Protocol):
    rules: str
    question: str

    def notes(self, room: Room) -> list[str]:
        """What it has learned, which is never evicted."""

    async def take(self, reply: str, number: int, room: Room) -> Result: ...


class Chooser:
    def __init__(self, plan: GamesPlan, referee: Referee) -> None:
        self.rules, self.question = fill(plan.prompts["llm"]), fill(plan.prompts["ask_action"])
        self._plan, self._referee = plan, referee

    def notes(self, room: Room) -> list[str]:
        return []

    async def take(self, reply: str, number: int, room: Room) -> Result:
        action = await asyncio.to_thread(replies.read_action, reply)
        if action is None:
            return Result("unreadable", fill(self._plan.prompts["no_action"]))
        place = {"row": action.row, "col": action.column} if action.id == CLICK else {}
        sent = " ".join(map(str, ("ACTION", action.id, *place.values())))
        levels = self._referee.observation.levels
        try:
            after = await self._referee.act(action)
        except Refused as refusal:
            event = Event(
                kind="refused", detail={"action": action.id, **place, "message": str(refusal)}
            )
            return Result("rejected", str(refusal), sent, (event,))
        except Over as over:
            return Result("limit", str(over), sent, over=over)
        changed = self._referee.changes[-1]
        event = Event(kind="action", detail={"action": action.id, **place, "changed": changed})
        news = " A level is completed." if after.levels > levels else ""
        return Result("acted", f"{changed} pixels changed.{news}", sent, (event,))


@dataclass
class _Run:
    """One program's course."""

    out_of_order: list[Event] = field(default_factory=list)
    next_id: int = 1
    calls: int = 0
    chars: int = 0
    over: Over | None = None


class Programmer:
    def __init__(self, plan: GamesPlan, arm: str, referee: Referee, effects: Effects) -> None:
        planner, self._remembers = arm != "cortex-no-planner", arm != "cortex-no-memory"
        self.api = Api(referee, planner=planner, memory=self._remembers)
        since = "so far" if self._remembers else "of this program"
        history = fill(plan.prompts.get("history", ""), since=since)  # a stored plan may lack it
        api = f"{help_text(planner)}\n{history}".rstrip()
        self.rules = plan.with_import_rule(fill(plan.prompts["cortex"], api=api))
        self.question = fill(plan.prompts["ask_program"])
        self.layers: tuple[str, ...] = ()
        self._plan, self._effects = plan, effects
        self._claims: list[str] = []
        self._sent_in: dict[str, int] = {}

    def notes(self, room: Room) -> list[str]:
        claims = fill(self._plan.prompts["claims"], claims="\n".join(self._claims[-room.claims :]))
        return [self.api.notes(room.scale), claims if self._claims else ""]

    async def take(self, reply: str, number: int, room: Room) -> Result:
        code = await asyncio.to_thread(replies.read_program, reply)
        if code is None:
            return Result("unreadable", fill(self._plan.prompts["no_program"]))
        run = _Run()
        ended = await self._run(code, number, run)
        events = (*self.api.take_events(), *run.out_of_order)
        self.layers = ended.layers or self.layers
        if self._remembers:
            new = [clipped(one.strip(), room.claim_bytes) for one in _CLAIM.findall(ended.stdout)]
            self._claims = list(dict.fromkeys([*self._claims, *new][::-1]))[: room.claims][::-1]
        printed = clipped(ended.stdout.strip(), room.printed_bytes)
        lines = [
            f"Status: {ended.status}. {clipped(ended.message, ERROR_BYTES)}".strip(),
            f"Printed:\n{printed}" if printed else "",
            consequences(events, room.scale),
            self._repetition(code, number),
        ]
        sent = f"```python\n{clipped(code, CODE_BYTES)}\n```"
        return Result(str(ended.status), "\n".join(filter(None, lines)), sent, events, run.over)

    def _repetition(self, code: str, number: int) -> str:
        """Comments, blank lines and spacing make no other program."""
        lines = (line for line in code.split("\n") if line.strip()[:1] not in ("", "#"))
        bare = re.sub(r"(?<=\S) ++(?:#[^\n'\"]*+$)?", "", "\n".join(lines), flags=re.MULTILINE)
        earlier, self._sent_in[bare] = self._sent_in.get(bare), number
        return fill(self._plan.prompts["repeated"], number=earlier) if earlier else ""

    async def _run(self, code: str, number: int, run: _Run) -> Step:
        seats = _seats.setdefault(self._effects.context.ledger, asyncio.Semaphore(PROGRAMS_AT_ONCE))
        program = Program(self._plan, code, f"program/{number}", self._effects)
        async with seats, contextlib.aclosing(program):
            try:
                step = await program.start()
                while step.call:
                    step = await program.answer(await self._answer(step.call, run))
            except Over as over:
                run.over = over
                return Step(status="error", message=str(over))
        return step

    async def _answer(self, said: str, run: _Run) -> Answer:
        run.calls += 1
        run.chars += len(said)
        if run.calls > MAX_CALLS or run.chars > MAX_CALL_CHARS:
            most = f"{MAX_CALLS} echo calls, of {MAX_CALL_CHARS:,} characters in all"
            return Answer(stop=True, error=f"A program may make {most}.")
        call = Call.model_validate_json(said)
        if call.call_id != run.next_id:
            why = f"Call {call.call_id} is repeated or out of order: {run.next_id} is due."
            run.out_of_order.append(
                Event(kind="refused", detail={"name": call.name, "message": why})
            )
            return Answer(error=why)
        run.next_id += 1
        try:
            self._effects.require_time()
            return Answer(result=await self.api.call(call.name, call.args, call.kwargs))
        except Refused as refusal:
            return Answer(error=clipped(str(refusal), ERROR_BYTES))
        except Over as over:
            run.over = over
            return Answer(stop=True, error=clipped(str(over), ERROR_BYTES))
