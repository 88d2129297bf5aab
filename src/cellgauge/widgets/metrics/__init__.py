"""The Metrics dock: a live scatter of how a mask scores against a reference."""
