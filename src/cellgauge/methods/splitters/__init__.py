"""Splitters that cut clumps by their shape."""
