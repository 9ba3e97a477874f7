import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from easthaven_evaluation import statistics

counts = st.integers(0, 3000)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)


@seeded
@given(counts, counts)
def test_wilsons_interval_is_scipys(wins, losses):
    if wins + losses:
        expected = stats.binomtest(wins, wins + losses).proportion_ci(method="wilson")
        assert statistics.wilson_interval(wins, wins + losses) == pytest.approx(tuple(expected))


def test_an_interval_reaches_the_ends_exactly():
    assert statistics.wilson_interval(0, 7)[0] == 0
    assert statistics.wilson_interval(7, 7)[1] == 1
    assert statistics.wilson_interval(0, 0) == (0, 1)
    with pytest.raises(ValueError, match="8 successes in 7"):
        statistics.wilson_interval(8, 7)


def test_the_ceiling_spans_both_readings_of_undecided_deals():
    low, high = statistics.ceiling_interval(solved=80, undecided=5, deals=100)
    assert (low, high) == pytest.approx((0.7112, 0.9069), abs=1e-4)


def test_the_share_is_of_the_ceilings_upper_end():
    share, (low, high) = statistics.share_of_ceiling(wins=17, solved=80, undecided=5)
    assert low < share == 0.2 < high
    assert statistics.share_of_ceiling(0, 0, 0) == (None, (0, 1))


@seeded
@given(counts, counts, st.integers(1, 3000))
def test_the_paired_test_is_the_exact_binomial_one(only_first, only_second, both):
    first = [True] * only_first + [False] * only_second + [True] * both
    second = [False] * only_first + [True] * only_second + [True] * both
    paired = statistics.paired_difference(first, second)
    differing = only_first + only_second
    expected = stats.binomtest(only_first, differing).pvalue if differing else 1
    assert paired.p_value == pytest.approx(expected, abs=1e-9)
    assert paired.difference == pytest.approx(np.mean(first) - np.mean(second))
    assert paired.interval[0] <= paired.difference <= paired.interval[1]


def test_the_paired_interval_covers_the_truth_95_times_in_100():
    outcomes = np.random.default_rng(0).choice(4, (2000, 200), p=[0.25, 0.10, 0.05, 0.60])
    intervals = [statistics.paired_difference(run < 2, run % 2 == 0).interval for run in outcomes]
    assert 0.935 < np.mean([low <= 0.05 <= high for low, high in intervals]) < 0.97


def test_a_means_interval_is_students_and_stays_within_what_is_possible():
    assert statistics.mean_interval([1, 3]) == pytest.approx((2 - 12.706, 2 + 12.706), abs=1e-3)
    assert statistics.mean_interval([1, 3], within=(0, 4)) == (0, 4)
    assert statistics.mean_interval([3], within=(-100, 100)) == (-100, 100)
