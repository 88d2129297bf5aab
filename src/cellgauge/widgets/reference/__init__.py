"""The Reference dock: drawing, correcting and saving a reference."""
