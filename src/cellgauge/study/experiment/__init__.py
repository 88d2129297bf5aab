"""Segmenting and scoring the files of a whole experiment, in runs that resume."""

import lazy_loader

# Scoring need not wait for the methods to load, nor segmenting for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
