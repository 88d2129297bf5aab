"""The Experiment dock: from a folder of images to a figure."""
