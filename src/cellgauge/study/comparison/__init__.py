"""Running methods, saved recipes and other tools' masks against references, and ranking them."""

from cellgauge.study.comparison.call import compare
from cellgauge.study.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
