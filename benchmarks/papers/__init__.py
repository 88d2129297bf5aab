"""The tables and figures of both papers, rebuilt. Run ``python -m benchmarks.papers --help``."""
