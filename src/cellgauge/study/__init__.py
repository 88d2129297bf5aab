"""Work over many images and methods."""
