"""The small network behind the ``auto`` method and splitter."""
