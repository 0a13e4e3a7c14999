"""ARC-AGI-3's official score for one play of a game, as `arc-agi` 0.9.9 computes it."""

from fractions import Fraction

from echo_core.errors import InputError
from echo_core.grader import LevelCase

BEST_LEVEL = Fraction(115, 100)


def score(case: LevelCase) -> float:
    """Level n weighs n. Beating people earns a little, but never more than the levels' share."""
    if len(case.actions) > len(case.baseline_actions):
        raise InputError("More levels are completed than the game has baselines. Check both lists.")
    done = list(enumerate(zip(case.baseline_actions, case.actions, strict=False), 1))
    earned = sum(
        n * min(BEST_LEVEL, Fraction(people, own) ** 2) for n, (people, own) in done if own
    )
    all_weight = sum(range(len(case.baseline_actions) + 1))
    return float(100 * min(earned, sum(n for n, _ in done)) / Fraction(all_weight))
