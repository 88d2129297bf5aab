import math

import numpy as np
import pytest
from scipy import stats

from cellgauge import InputError
from cellgauge.study.ranking import paired_t_test, rank


@pytest.mark.parametrize("seed", range(10))
def test_the_t_test_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(2, 3 + 7 * seed))
    first[1] = np.nan
    expected = stats.ttest_rel(first, second, nan_policy="omit")
    test = paired_t_test(first, second)
    assert (test.t, test.p) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-9)
    assert test.difference + test.margin == pytest.approx(expected.confidence_interval().high)
    assert test.pairs == expected.df + 1


def test_bonferroni_multiplies_by_the_number_of_pairs():
    rng = np.random.default_rng(3)
    scores = {name: rng.normal(shift, 1, 12) for shift, name in enumerate("ABCD")}
    expected = 6 * stats.ttest_rel(scores["A"], scores["C"]).pvalue
    assert expected < 1
    assert rank(scores).corrected_p("C", "A") == pytest.approx(expected)


def test_pairing_finds_a_small_steady_gain_among_very_different_images():
    images = np.linspace(40, 90, 10)
    wobble = np.tile([0.1, -0.1], 5)
    scores = {"C": images - wobble - 0.01, "A": images + 1, "B": images + wobble}
    ranking = rank(scores, higher_is_better=True)
    assert str(ranking) == "A > B = C"
    assert ranking.leaders == ["A"]
    assert str(rank(scores)) == "C = B > A"


def test_identical_scores_tie_and_a_constant_gap_does_not():
    assert str(rank({"A": [1, 2, 3], "B": [1, 2, 3], "C": [2, 3, 4]})) == "A = B > C"


def test_the_ends_of_a_chain_never_read_as_equal_if_they_differ():
    images, noise = np.linspace(1, 2, 10), np.tile([0.5, -0.5], 5)
    ranking = rank({"A": images, "B": images + 0.1 + noise, "C": images + 0.2, "D": images + 9})
    assert str(ranking) == "A = B >= C > D"
    assert ranking.groups(ranking.order) == {"A": "a", "B": "ab", "C": "b", "D": "c"}


def test_one_image_cannot_tell_anything_apart():
    ranking = rank({"A": [0.1], "B": [0.9]})
    assert ranking.leaders == ["A", "B"]
    assert math.isnan(ranking.corrected_p("A", "B"))


def test_a_contestant_without_scores_is_left_out():
    assert rank({"A": [1, 2], "B": [None, None]}).order == ["A"]
    assert (str(rank({})), rank({}).leaders) == ("", [])


def test_unequal_lengths_are_refused():
    with pytest.raises(InputError, match="same number"):
        rank({"A": [1, 2], "B": [1]})
