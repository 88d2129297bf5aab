"""Methods and splitters: a folder per family, listed in :mod:`cellgauge.methods.registry`."""
