"""The docks and the napari glue. No other package imports napari or Qt."""
