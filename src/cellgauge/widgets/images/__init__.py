"""Opening microscope files in napari, and the Images dock, which chooses among their images."""
