"""The exact Wilcoxon signed-rank test and Holm's correction, in whole numbers and fractions."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction


def wilcoxon_p(differences: Sequence[int]) -> Fraction:
    """One-sided: the share of sign patterns that favour the positive side as much, or more.

    Zeros are dropped and ties get mid-ranks, which scipy's exact method does not allow.
    """
    signed = [difference for difference in differences if difference]
    sizes = sorted(map(abs, signed))
    doubled_ranks = [2 * sizes.index(abs(d)) + sizes.count(abs(d)) + 1 for d in signed]
    observed = sum(rank for rank, d in zip(doubled_ranks, signed, strict=True) if d > 0)
    patterns = Counter({0: 1})
    for rank in doubled_ranks:
        patterns += Counter({total + rank: ways for total, ways in patterns.items()})
    return Fraction(
        sum(ways for total, ways in patterns.items() if total >= observed), 2 ** len(signed)
    )


def holm(p_values: Sequence[Fraction], alpha: Fraction) -> list[bool]:
    """Which tests pass. From the smallest p up, the first failure ends it."""
    passed = [False] * len(p_values)
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[index] > alpha / (len(p_values) - place):
            break
        passed[index] = True
    return passed
