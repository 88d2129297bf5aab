"""Synthetic fields of cells with exact truth."""
