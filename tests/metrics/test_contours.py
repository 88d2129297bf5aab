import numpy as np
import pytest
from scipy import ndimage as ndi
from scipy.spatial.distance import cdist

import cellgauge as cg


@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (40, 50), (2, 9, 9), (7, 12, 13)])
def test_distances_run_between_the_pixels_that_erosion_removes(shape):
    random = np.random.default_rng(0)
    cell = random.random(shape) < 0.9
    found = cell & (random.random(shape) < 0.8)
    found.flat[0] = cell.flat[0] = True
    surfaces = (np.argwhere(side & ~ndi.binary_erosion(side)) for side in (found, cell))
    distances = cdist(*surfaces).min(axis=1)
    # A second id on each side keeps them from being read as binary.
    mask, reference = found.astype(int), cell.astype(int)
    mask.flat[np.argmin(cell)] = 2
    reference.flat[np.flatnonzero(~cell)[-1]] = 2
    whole = cg.Reference(reference, axes="ZYX"[-len(shape) :])
    summary = cg.evaluate(mask, whole).summary
    assert (summary.hausdorff, summary.mad) == pytest.approx((distances.max(), distances.mean()))
