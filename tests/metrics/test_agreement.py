import numpy as np
import pytest

import cellgauge as cg
from cellgauge.metrics.agreement import agreement_region


def test_the_region_holds_the_usual_scores_and_better_ones_but_no_outlier():
    tet, tee = np.random.default_rng(0).uniform(0.85, 0.95, (2, 40))
    region = agreement_region(np.append(tet, [0.4, 0]), np.append(tee, [0.5, 1]))
    assert region.contains(tet, tee).all()
    assert region.contains(np.array([1, 0.99, 0.4, 0.8]), np.array([1, 0.9, 0.5, 1])).tolist() == [
        True,
        True,
        False,
        False,
    ]


def test_cells_are_judged_against_a_second_reference():
    reference = np.zeros((30, 60), int)
    reference[5:15, 5:15], reference[5:15, 30:40] = 1, 2
    mask = reference.copy()
    mask[5:8, 30:40] = 0
    for second in (reference, np.roll(reference, 1, axis=0)):
        result = cg.evaluate(mask, reference, second_reference=second)
        assert result.cells.as_good_as_second.tolist() == [True, False]
        assert result.summary.as_good_as_second == 1
    with pytest.raises(cg.InputError, match="second reference is 29×60"):
        cg.evaluate(mask, reference, second_reference=reference[1:])
