"""What the model is shown of an episode. Each prompt starts with the one before, for the cache."""

from collections import deque

from echo_core.relay import Turn
from echo_orchestrator.exams.swebench.plan import SwePlan
from echo_orchestrator.inputs.templates import fill


def opening(plan: SwePlan, issue: str) -> tuple[Turn, Turn]:
    shown = issue[: plan.agent.max_issue_chars]
    task = fill(plan.prompts["task"], issue=shown, steps=plan.agent.max_steps)
    rules = fill(plan.prompts["system"])
    return Turn(role="system", content=rules), Turn(role="user", content=task)


class History:
    def __init__(self, plan: SwePlan, issue: str) -> None:
        self.forgotten_steps = 0
        self._opening = opening(plan, issue)
        self._last_step = fill(plan.prompts["last_step"])
        self._max_bytes = plan.agent.max_history_chars
        self._steps: deque[tuple[bytes, bytes]] = deque()

    def add(self, reply: str, observation: str) -> None:
        """Past the limit, half goes at once: each step that leaves costs the whole cache."""
        told = observation.encode()[-(self._max_bytes - 1) :]
        self._steps.append((reply.encode()[len(told) - self._max_bytes :], told))
        if self._bytes() > self._max_bytes:
            while len(self._steps) > 1 and self._bytes() > self._max_bytes // 2:
                self._steps.popleft()
                self.forgotten_steps += 1

    def turns(self, *, last: bool) -> tuple[Turn, ...]:
        turns = list(self._opening)
        if self.forgotten_steps:
            turns[-1] = _with(turns[-1], f"Your first {self.forgotten_steps} steps are left out.")
        for said, told in self._steps:
            turns.append(Turn(role="assistant", content=said.decode(errors="ignore") or "…"))
            turns.append(Turn(role="user", content=told.decode(errors="ignore")))
        if last:
            turns[-1] = _with(turns[-1], self._last_step)
        return tuple(turns)

    def _bytes(self) -> int:
        return sum(len(said) + len(told) for said, told in self._steps)


def _with(turn: Turn, remark: str) -> Turn:
    return Turn(role=turn.role, content=f"{turn.content}\n\n{remark}")
