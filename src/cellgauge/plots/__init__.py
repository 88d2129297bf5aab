"""Matplotlib figures, drawn once for docks, commands and reports."""
