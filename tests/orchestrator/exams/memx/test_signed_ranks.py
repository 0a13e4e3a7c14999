from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from echo_orchestrator.exams.memx.signed_ranks import holm, wilcoxon_p


@given(
    st.lists(st.integers(-3, 3), min_size=2, max_size=10).filter(lambda d: np.count_nonzero(d) > 1)
)
def test_p_agrees_with_scipys_permutation_test_with_ties_and_zeros(differences):
    def positive_ranks(sample, axis):
        ranks = stats.rankdata(abs(sample), axis=axis) - (sample == 0).sum(axis, keepdims=True)
        return (ranks * (sample > 0)).sum(axis)

    theirs = stats.permutation_test(
        [np.array(differences)],
        positive_ranks,
        permutation_type="samples",
        alternative="greater",
        n_resamples=np.inf,
    )
    assert float(wilcoxon_p(differences)) == pytest.approx(theirs.pvalue)


def test_the_extremes():
    assert wilcoxon_p([5] * 10) == Fraction(1, 1024)
    assert wilcoxon_p([0] * 10) == wilcoxon_p([-1] * 10) == 1


@pytest.mark.parametrize(
    ("per_mille", "passed"),
    [([10, 1, 5], [True, True, True]), ([6, 1, 6], [False, True, False]), ([4, 4, 4], [False] * 3)],
)
def test_holm_stops_at_the_first_failure(per_mille, passed):
    assert holm([Fraction(p, 1000) for p in per_mille], Fraction(1, 100)) == passed
