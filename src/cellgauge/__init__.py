"""Segment cells in fluorescence images, and measure cell by cell how well it went."""

import lazy_loader

__version__ = "0.2.0"

# Names load on first use, so that `cellgauge --help` and plugin discovery stay quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
