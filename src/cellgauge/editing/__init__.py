"""Edits to labels, as pure functions that return the pixels to change."""
