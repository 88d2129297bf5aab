"""Global thresholds, from a histogram."""
