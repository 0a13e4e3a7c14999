"""The gate: a pure check between a proposal and an action."""

from collections.abc import Sequence
from enum import StrEnum

from echo_core.games import CLICK, RESET, SIDE, Action, State


class Verdict(StrEnum):
    OK = "ok"
    MODIFY = "modify"
    BLOCK = "block"


def why_blocked(action: Action, *, state: State, available: Sequence[int]) -> str | None:
    """None where it may be taken."""
    if state == "WIN":
        return "The game is won, and takes no more actions."
    if action.id == RESET:
        return None
    if state == "GAME_OVER":
        return f"The game is over. Only action {RESET} (RESET) restarts the level."
    if action.id not in available:
        return f"Action {action.id} is not available. Choose from {list(available)}."
    if action.id == CLICK and not (0 <= action.row < SIDE and 0 <= action.column < SIDE):
        place = f"({action.row}, {action.column})"
        return f"The click at {place} is off the board. Rows and columns are 0 to {SIDE - 1}."
    return None


def review(action: Action, *, state: State, available: Sequence[int]) -> Verdict:
    """MODIFY means that RESET takes the proposal's place, as a lost game allows nothing else."""
    if why_blocked(action, state=state, available=available) is None:
        return Verdict.OK
    return Verdict.MODIFY if state == "GAME_OVER" else Verdict.BLOCK
