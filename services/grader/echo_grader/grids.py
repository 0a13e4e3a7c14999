"""ARC-AGI-2's rule: a test output is solved when either attempt matches it exactly."""

from echo_core.errors import InputError
from echo_core.grader import GridCase, GridScore


def score(case: GridCase) -> GridScore:
    if any(len(attempt) != len(case.gold) for attempt in case.attempts):
        raise InputError("Each attempt needs one grid, or null, for each gold grid.")
    right = tuple(
        tuple(grid == gold for grid, gold in zip(attempt, case.gold, strict=True))
        for attempt in case.attempts
    )
    solved = tuple(any(attempt[n] for attempt in right) for n in range(len(case.gold)))
    return GridScore(right=right, solved=solved)
