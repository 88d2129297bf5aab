"""Searching methods and settings for the recipe that best repeats a reference."""

from cellgauge.study.tuned_recipe import TunedRecipe, Tuning
from cellgauge.study.tuning.tuner import tune

__all__ = ["TunedRecipe", "Tuning", "tune"]
