"""One sparse overlap table, and every score derived from it."""
