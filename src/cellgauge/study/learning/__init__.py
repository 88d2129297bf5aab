"""Learning a recipe's weights from the cells that a user drew."""

from cellgauge.study.learning.learned import LearnedRecipe, Learning
from cellgauge.study.learning.learner import learn

__all__ = ["LearnedRecipe", "Learning", "learn"]
