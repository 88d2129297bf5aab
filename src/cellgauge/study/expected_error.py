"""The error to expect on further images, from the errors on a few.

The mean of thirty cells is at the mercy of one clump or one odd image, so it often names the wrong
method. With few images, a figure that gives less weight to both predicts better, and so does a
slight preference for methods that adapt to each image. Both fade as images are added.
"""

from collections.abc import Sequence

import numpy as np

from cellgauge.recipe.recipe import Recipe
from cellgauge.study.match_errors import MatchErrors

#: Added to errors before they are compared as ratios, so that nearly perfect ones compare equal.
OFFSET = 0.02
#: At this many images, the plain mean has half the say.
_IMAGES_FOR_THE_MEAN = 20
#: An image counts in full from this many cells.
_FULL_IMAGE = 10
#: The factors by which a lead on a few images tends to be overstated.
_LOCAL_RULE, _GLOBAL_THRESHOLD, OTHER_SPLITTER = 1.08, 1.2, 1.1


def typical_error(cells: MatchErrors) -> tuple[float, int]:
    """Return the squared mean root of one image's match errors, and the weight of that image."""
    added = cells.number - 1
    roots = np.sqrt((cells.total - added).clip(0)) + added
    return float(roots.sum() / cells.number.sum()) ** 2, min(len(roots), _FULL_IMAGE)


def expected_error(mean: float, typical: Sequence[tuple[float, int]], factor: float = 1) -> float:
    """Return a figure by which to choose among recipes; only its order means anything.

    Parameters
    ----------
    mean
        The match error over all images.
    typical
        The :func:`typical_error` of each image with cells.
    factor
        The recipe's :func:`handicap`.
    """
    errors, weights = np.transpose(typical)
    robust = np.average(np.log(errors + OFFSET), weights=weights) + np.log(factor)
    trust = len(errors) / (len(errors) + _IMAGES_FOR_THE_MEAN)
    return float(np.exp(trust * np.log(mean + OFFSET) + (1 - trust) * robust) - OFFSET)


def handicap(recipe: Recipe | None) -> float:
    """Return how much worse a recipe tends to do on other images than on a few, by its kind."""
    method = recipe.declared_method if recipe else None
    if method is None or method.uses_model or method.returns_cells:
        return 1.0
    return _LOCAL_RULE if method.reach else _GLOBAL_THRESHOLD
