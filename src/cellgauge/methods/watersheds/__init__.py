"""Methods that flood the image from seeds."""
