"""One task: each arm's independent runs, and then their scores."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from pydantic import TypeAdapter

from echo_core.grader import GraderClient, GridCase
from echo_core.grids import Grid
from echo_core.messages import MAX_TEXT_CHARS, Failed
from echo_core.relay import Answered, Chat, Model, Turn
from echo_core.sandbox import SandboxClient, Transform, Transformed
from echo_orchestrator.exam import Context, Foreseen
from echo_orchestrator.exams.arc2 import prompts, verifying
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.exams.arc2.records import Attempt, Event, Pair, Played, Record, Step, Task
from echo_orchestrator.exams.arc2.reply_grids import read_grid
from echo_orchestrator.exams.arc2.reply_programs import read_program
from echo_orchestrator.inputs.templates import fill
from echo_orchestrator.services import Services

TRANSFORMED: TypeAdapter[Transformed | Failed] = TypeAdapter(Transformed | Failed)
EXPECTED_TOKENS = 3000
EXPECTED_STEP_BYTES = 3000
CUT_OFF = "The token limit ran out before any answer."
NO_PROGRAM = "No reply held a program."
ABSTAINED = "No program reproduced the examples, so ECHO submits nothing."

Submission = list[tuple[Grid | None, str | None]]
"""For each test input, a grid or why there is none."""


class _NoResult(Exception):
    """A call or a service failed, which says nothing about the model's skill."""


async def play(plan: ArcPlan, model: Model | None, item: Task, context: Context) -> Record:
    assert model
    price = context.quote(model).price
    layers: set[tuple[str, ...]] = set()
    arms = {}
    worst_usd = sum((call.worst_usd(price) for call in foresee(plan, item)), Decimal(0))
    async with context.ledger.room(worst_usd):
        for arm in plan.chosen_arms:
            runs = [
                _Run(plan, player, arm, _key(item, arm, model.spec, n), item, context, layers)
                for n, player in enumerate((model, _varied(model, plan))[: plan.attempts])
            ]
            arms[arm] = Played(attempts=tuple([await run.attempt() for run in runs]))
    return Record(model=model.spec, task=item, arms=arms, layers=tuple(sorted(layers)))


async def judge(plays: Sequence[Record], services: Services) -> list[Record]:
    cases = [
        GridCase(
            gold=tuple(pair.output for pair in record.task.test),
            attempts=tuple(attempt.outputs for attempt in played.attempts),
        )
        for record in plays
        for played in record.arms.values()
    ]
    scores = iter(await services[GraderClient].score_grids(cases))

    def scored(record: Record) -> Record:
        arms = {a: Played(attempts=p.attempts, score=next(scores)) for a, p in record.arms.items()}
        return record.model_copy(update={"arms": arms})

    return list(map(scored, plays))


def replies_in(record: Record) -> Iterator[tuple[str, str]]:
    for arm, played in record.arms.items():
        for number, attempt in enumerate(played.attempts):
            key = _key(record.task, arm, record.model, number)
            for call, step in enumerate(attempt.steps, 1):
                if step.reply or step.event != "cut_off":
                    yield _call_key(key, call), step.reply


def _key(task: Task, arm: Arm, model: str, number: int) -> str:
    return f"{task.id}/{arm}/{model}/{number + 1}"


def _call_key(run_key: str, call: int) -> str:
    return f"{run_key}/call/{call}"


def foresee(plan: ArcPlan, task: Task) -> list[Foreseen]:
    """Every run at its full number of calls."""
    opening = len(prompts.for_program(plan, task).encode())
    repeated = [opening + step * EXPECTED_STEP_BYTES for step in range(plan.k)]
    sizes = {
        Arm.M: [len(prompts.for_grid(plan, task, pair.input).encode()) for pair in task.test],
        Arm.P: [opening],
        Arm.PXK: repeated,
        Arm.ECHO: repeated,
    }
    return [
        Foreseen(size, plan.max_tokens, EXPECTED_TOKENS)
        for arm in plan.chosen_arms
        for size in sizes[arm] * plan.attempts
    ]


@dataclass
class _Run:
    plan: ArcPlan
    model: Model
    arm: Arm
    key: str
    task: Task
    context: Context
    layers: set[tuple[str, ...]]
    steps: list[Step] = field(default_factory=list)
    cost_usd: Decimal = Decimal(0)
    refused: bool = False

    async def attempt(self) -> Attempt:
        error = None
        try:
            submission = await (self._by_grids() if self.arm == Arm.M else self._by_program())
        except _NoResult as failure:
            error = str(failure)
            submission = self._nothing(error)
        return Attempt(
            steps=tuple(self.steps),
            outputs=tuple(grid for grid, _ in submission),
            faults=tuple(fault for _, fault in submission),
            error=error,
            refused=self.refused,
            cost_usd=self.cost_usd,
        )

    async def _by_grids(self) -> Submission:
        submission: Submission = []
        for pair in self.task.test:
            prompt = prompts.for_grid(self.plan, self.task, pair.input)
            reply = await self._ask([Turn(role="user", content=prompt)])
            if reply is None:
                self.steps.append(Step(reply="", event="cut_off"))
                raise _NoResult(CUT_OFF)
            read = await asyncio.to_thread(read_grid, reply)
            if isinstance(read, str):
                self.steps.append(Step(reply=reply, event="unreadable"))
                submission.append((None, read))
            else:
                self.steps.append(Step(reply=reply, event="grid"))
                submission.append((read, None))
        return submission

    async def _by_program(self) -> Submission:
        turns = [Turn(role="user", content=prompts.for_program(self.plan, self.task))]
        for _ in range(1 if self.arm == Arm.P else self.plan.k):
            step = await self._consider(await self._ask(turns))
            self.steps.append(step)
            if step.event == "verified":
                break
            # Only the program comes back, so that long reasoning is not paid for again.
            said = f"```python\n{step.code}\n```" if step.code else "(no program)"
            turns += [
                Turn(role="assistant", content=said),
                Turn(role="user", content=step.feedback),
            ]
        if all(step.event == "cut_off" for step in self.steps):
            raise _NoResult(CUT_OFF)
        programs = [s.code for s in self.steps if s.code and s.event in ("program", "verified")]
        if not programs:
            return self._nothing(ABSTAINED if self.arm == Arm.ECHO else NO_PROGRAM)
        ran = await self._run("test", programs[-1], self.task.test)
        self.refused = ran.refused
        return [
            (grid, fault or ran.message if grid is None else None)
            for grid, fault in zip(ran.outputs, ran.faults, strict=True)
        ]

    async def _consider(self, reply: str | None) -> Step:
        texts = self.plan.prompts
        if reply is None:
            return Step(reply="", event="cut_off", feedback=fill(texts["cut_off"]))
        code = await asyncio.to_thread(read_program, reply)
        if not code:
            return Step(reply=reply, event="unreadable", feedback=fill(texts["unreadable"]))
        if self.arm != Arm.ECHO:
            return Step(reply=reply, event="program", code=code, feedback=fill(texts["again"]))
        ran = await self._run(f"examples/{len(self.steps) + 1}", code, self.task.train)
        if faults := verifying.faults(self.task.train, ran):
            feedback = fill(texts["feedback"], faults="\n".join(faults))
            event: Event = "refused" if ran.refused else "refuted"
            return Step(reply=reply, event=event, code=code, feedback=feedback)
        return Step(reply=reply, event="verified", code=code)

    async def _ask(self, turns: Sequence[Turn]) -> str | None:
        """None where the token limit cut the reply off."""
        chat = Chat(model=self.model, messages=tuple(turns), max_tokens=self.plan.max_tokens)
        done = await self.context.ask(_call_key(self.key, len(self.steps) + 1), chat)
        self.cost_usd += done.cost_usd
        if isinstance(done.outcome, Failed):
            raise _NoResult(done.outcome.message)
        return done.outcome.text if isinstance(done.outcome, Answered) else None

    async def _run(self, purpose: str, code: str, pairs: Sequence[Pair]) -> Transformed:
        job = Transform(code=code[:MAX_TEXT_CHARS], inputs=tuple(pair.input for pair in pairs))
        done = await self.context.once(
            f"{self.key}/{purpose}",
            job,
            lambda: self.context.services[SandboxClient].transform(self.plan.under_rule(job)),
            TRANSFORMED,
            account="the sandbox",
            deterministic=True,
            incidental={"layers", "message", "faults", "stdout"},
        )
        if isinstance(ran := done.outcome, Failed):
            raise _NoResult(ran.message)
        self.layers.add(ran.layers)
        return ran

    def _nothing(self, why: str) -> Submission:
        return [(None, why)] * len(self.task.test)


def _varied(model: Model, plan: ArcPlan) -> Model:
    seed = None if model.seed is None else (model.seed + 1) % 2**31
    temperature = max(model.temperature, plan.second_temperature)
    return model.model_copy(update={"seed": seed, "temperature": temperature})
