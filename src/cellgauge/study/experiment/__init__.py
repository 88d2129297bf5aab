"""Segmenting and scoring the files of a whole experiment, in runs that resume."""

from cellgauge.study.experiment.scoring import Scores, evaluate_files
from cellgauge.study.experiment.segmenting import Run, segment_files

__all__ = ["Run", "Scores", "evaluate_files", "segment_files"]
