"""The ``cellgauge`` command."""
