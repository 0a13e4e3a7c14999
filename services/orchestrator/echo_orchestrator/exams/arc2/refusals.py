"""How much of ECHO's gain it owes to the static check: only its arm is told of a refusal."""

from collections.abc import Sequence
from fractions import Fraction

from echo_core.messages import Message
from echo_orchestrator import statistics
from echo_orchestrator.exams.arc2.records import Played


class Refusals(Message):
    """On the tasks that were compared."""

    pxk_programs: int
    """Those that it submitted."""
    pxk_refused: int
    echo_programs: int
    """Those that it checked."""
    echo_refused: int
    tasks: int
    """Where ECHO scores higher, with an output that it gained through refusals."""
    gain: float
    """What those outputs add to its score."""
    rest: float
    """Its lead in score without them."""


def gain(plain: Played, echo: Played) -> Fraction:
    """The share of a task's outputs that only ECHO solved, and that a refusal may explain."""
    handicapped = any(attempt.refused for attempt in plain.attempts)
    earned = [
        right
        for attempt, right in echo.runs
        if not handicapped and (attempt.count("refuted") or not attempt.count("refused"))
    ]
    owed = [
        solved and not plain.solved[test] and not any(right[test] for right in earned)
        for test, solved in enumerate(echo.solved)
    ]
    return Fraction(sum(owed), len(owed))


def among(pairs: Sequence[tuple[Played, Played]], *, lead: Fraction | int) -> Refusals:
    """`pairs` are of Pxk and Pxk+ECHO, and `lead` is ECHO's, in tasks."""
    plain = [attempt for one, _ in pairs for attempt in one.attempts]
    echo = [attempt for _, one in pairs for attempt in one.attempts]
    gains = [(gain(p, e), sum(e.solved) > sum(p.solved)) for p, e in pairs]
    owed, count = sum((share for share, _ in gains), Fraction(0)), max(len(pairs), 1)
    return Refusals(
        pxk_programs=sum(bool(attempt.count("program")) for attempt in plain),
        pxk_refused=sum(attempt.refused for attempt in plain),
        echo_programs=sum(attempt.count("verified", "refuted", "refused") for attempt in echo),
        echo_refused=sum(attempt.count("refused") for attempt in echo),
        tasks=sum(share > 0 and higher for share, higher in gains),
        gain=statistics.rounded(float(owed / count)),
        rest=statistics.rounded(float((lead - owed) / count)),
    )
