"""The former name of :mod:`cellgauge.io.unreadable`."""

from cellgauge.io.unreadable import UnreadableFile, reading

__all__ = ["UnreadableFile", "reading"]
