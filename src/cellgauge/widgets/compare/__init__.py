"""The Compare dock: try every method, see why one wins, tune it and take its recipe."""
