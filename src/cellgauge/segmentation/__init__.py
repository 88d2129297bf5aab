"""From an image to its foreground: a module per method, over shared solvers."""

from cellgauge.segmentation.auto import AUTO
from cellgauge.segmentation.method import Method
from cellgauge.segmentation.otsu import OTSU

#: Every method by name, in the order of the menus.
METHODS: dict[str, Method] = {method.name: method for method in (AUTO, OTSU)}
