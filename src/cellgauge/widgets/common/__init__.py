"""What the docks share: layer access, the background runner and the look."""
