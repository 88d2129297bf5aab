"""Array work that methods, splitters and scores share."""
