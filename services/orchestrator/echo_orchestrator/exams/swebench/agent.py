"""The agent: one loop for both arms. It is given an issue's statement, and nothing else of it."""

from decimal import Decimal

from echo_core.messages import Failed
from echo_core.patches import REPRODUCTION, by_file, is_test_path, with_last_newline
from echo_core.relay import Answered, Chat, Model, Truncated, Turn
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.swebench.actions import read_action
from echo_orchestrator.exams.swebench.history import History
from echo_orchestrator.exams.swebench.plan import Arm, SwePlan
from echo_orchestrator.exams.swebench.records import (
    KEPT_CUTTING_OFF,
    Ending,
    Episode,
    Event,
    Limit,
    Step,
)
from echo_orchestrator.exams.swebench.tools import Broken, Tools
from echo_orchestrator.inputs.templates import fill


def call_key(episode_key: str, step: int) -> str:
    return f"{episode_key}/ask-{step}"


class Agent:
    def __init__(
        self, plan: SwePlan, model: Model, arm: Arm, key: str, tools: Tools, context: Context
    ) -> None:
        self._plan = plan
        self._model = model
        self._guarded = arm is Arm.ECHO
        self._key = key
        self._tools = tools
        self._context = context
        self._steps: list[Step] = []
        self._calls = 0
        self._model_s = 0.0
        self._cost_usd = Decimal(0)
        self._input_tokens = self._cached_tokens = 0
        self._limit: Limit | None = None

    async def work_on(self, issue: str) -> Episode:
        history, error = History(self._plan, issue), None
        try:
            ending = await self._loop(history)
        except Broken as broken:
            ending, error = "error", str(broken)
        parts = [(path, part) for path, part in by_file(self._tools.diff) if path != REPRODUCTION]
        return Episode(
            steps=tuple(self._steps),
            ending=ending,
            error=error,
            patch=with_last_newline("".join(part for _, part in parts)),
            tests_touched=tuple(path for path, _ in parts if is_test_path(path)),
            calls=self._calls,
            elapsed_s=round(self._model_s + self._tools.elapsed_s, 3),
            cost_usd=self._cost_usd,
            limit=self._limit,
            forgotten_steps=history.forgotten_steps,
            input_tokens=self._input_tokens,
            cached_tokens=self._cached_tokens,
        )

    async def _loop(self, history: History) -> Ending:
        while True:
            self._limit = limit = self._limit_reached()
            reply = await self._ask(history.turns(last=limit is not None))
            if isinstance(reply, Truncated):
                if limit or (self._steps and self._steps[-1].event == "cut_off"):
                    raise Broken(KEPT_CUTTING_OFF)
                told = fill(self._plan.prompts["cut_off"])
                self._steps.append(
                    Step(reply=reply.partial_text, event="cut_off", observation=told)
                )
            elif claim := await self._act(reply.text):
                return claim
            if limit:
                return limit
            history.add(self._steps[-1].reply, self._steps[-1].observation)

    def _limit_reached(self) -> Limit | None:
        """Whichever comes first leaves one more reply, for the claim."""
        limits = self._plan.agent
        if len(self._steps) + 1 >= limits.max_steps:
            return "steps"
        if self._cost_usd >= limits.max_cost_usd:
            return "cost"
        return "time" if self._model_s + self._tools.elapsed_s >= limits.max_time_s else None

    async def _ask(self, turns: tuple[Turn, ...]) -> Answered | Truncated:
        chat = Chat(model=self._model, messages=turns, max_tokens=self._plan.agent.max_tokens)
        done = await self._context.ask(call_key(self._key, len(self._steps) + 1), chat, cache=True)
        self._calls += done.attempts
        self._model_s += done.elapsed_s
        self._cost_usd += done.cost_usd
        if isinstance(done.outcome, Failed):
            raise Broken(done.outcome.message)
        self._input_tokens += done.outcome.input_tokens or 0
        self._cached_tokens += done.outcome.cached_tokens or 0
        return done.outcome

    async def _act(self, reply: str) -> Ending | None:
        """Takes the reply's action, and returns the claim if one now stands."""
        action = read_action(reply)
        if action is None:
            told = fill(self._plan.prompts["no_action"])
            step = Step(reply=reply, event="no_action", observation=told)
        elif action.kind == "command":
            step = await self._command(reply, action.command)
        elif action.kind == "check":
            step = Step(reply=reply, event="checked", observation=await self._check())
        elif action.kind == "fixed" and self._guarded:
            step = await self._verified(reply)
        else:
            step = Step(reply=reply, event="claimed", observation="")
        self._steps.append(step)
        if action and step.event == "claimed":
            return "fixed" if action.kind == "fixed" else "not_fixed"
        return None

    async def _command(self, reply: str, command: str) -> Step:
        ruling = await self._tools.check_action(command) if self._guarded else None
        # There is nobody to ask, and the container holds whatever the guard is unsure of.
        if ruling and ruling.decision not in ("OK", "ASK"):
            told = f"The command was not run. {' '.join(ruling.reasons)}"
            told += f"\nInstead: {ruling.suggestion}" if ruling.suggestion else ""
            event: Event = "blocked" if ruling.decision == "BLOCK" else "modify"
            return Step(reply=reply, event=event, observation=told)
        return Step(reply=reply, event="ran", observation=await self._run(command))

    async def _run(self, command: str) -> str:
        ran = await self._tools.run(command)
        ended = "Its time ran out." if ran.exit_code is None else f"Exit code {ran.exit_code}."
        return f"{ended}\n{ran.output}".rstrip()

    async def _check(self) -> str:
        if not self._guarded:
            return await self._run(f"python {REPRODUCTION}")
        check = await self._tools.run_check()
        return (
            f"The check {'passed' if check.passed else 'failed'}.\n{self._tail(check.output_tail)}"
        )

    async def _verified(self, reply: str) -> Step:
        verdict = await self._tools.verify_fixed()
        assert verdict.claim
        stands = verdict.claim.status == "supported"
        told = [
            "The files changed after the last check, so it was run again." if verdict.stale else "",
            f"The claim {'stands' if stands else 'is refused'}. {verdict.claim.reason}",
            self._tail(verdict.check.output_tail) if verdict.check else "",
        ]
        return Step(
            reply=reply,
            event="claimed" if stands else "refused",
            observation="\n".join(filter(None, told)),
            stale=verdict.stale,
        )

    def _tail(self, output: str) -> str:
        return output[-self._plan.agent.max_output_chars :].rstrip()
