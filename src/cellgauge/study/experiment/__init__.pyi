from .results import Results as Results
from .results import result_mask as result_mask
from .results import save_correction as save_correction
from .scoring import Scores as Scores
from .scoring import evaluate_files as evaluate_files
from .segmenting import Run as Run
from .segmenting import segment_files as segment_files
