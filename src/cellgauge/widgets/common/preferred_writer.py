"""Making napari save labels through cellgauge unless the user picks another format."""

from npe2 import PluginManager


def prefer_our_writer() -> None:
    """Put our writer first, for ``layer.save`` and in the dialog of File > Save.

    napari's own also takes ``.tif``, and would save a partial reference as a complete one. Of two
    such writers npe2 uses the one that it found first, and has no public way to rank them.
    """
    writers = PluginManager.instance()._contrib._writers
    writers.sort(key=lambda entry: entry[-1].plugin_name != "napari-cellgauge")
