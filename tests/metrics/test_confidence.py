import numpy as np
import pytest
from scipy import stats

from cellgauge.metrics.confidence import mean_interval

VALUES = np.random.default_rng(0).uniform(0.2, 0.6, 24)


def students_interval(values):
    return tuple(stats.ttest_1samp(values, 0).confidence_interval())


def test_by_cells_it_is_students_interval():
    assert mean_interval(VALUES)[1:] == pytest.approx(students_interval(VALUES))


def test_equal_groups_give_the_interval_of_their_means():
    interval = mean_interval(VALUES, np.repeat(list("abcdef"), 4))
    assert interval[1:] == pytest.approx(students_interval(VALUES.reshape(6, 4).mean(axis=1)))


def test_it_needs_two_samples_and_stays_in_bounds():
    assert mean_interval([0.3]) is None
    assert mean_interval(VALUES, np.zeros(24)) is None
    assert mean_interval([0, 1], bounds=(0, 1)) == (0.5, 0, 1)
