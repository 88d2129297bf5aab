"""Calibrate, prepare, segment, split and clean, as a value that can be saved."""
