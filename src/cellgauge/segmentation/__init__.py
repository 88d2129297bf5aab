"""From an image to its foreground: a module per method, over shared solvers."""

from cellgauge.segmentation.auto import AUTO
from cellgauge.segmentation.isodata import ISODATA
from cellgauge.segmentation.kmeans import KMEANS
from cellgauge.segmentation.llbwip import LLBWIP
from cellgauge.segmentation.max_entropy import MAX_ENTROPY
from cellgauge.segmentation.method import Method
from cellgauge.segmentation.otsu import OTSU
from cellgauge.segmentation.threshold import THRESHOLD

#: Every method by name, in the order of the menus.
METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        AUTO,
        LLBWIP,
        OTSU,
        ISODATA,
        MAX_ENTROPY,
        THRESHOLD,
        KMEANS,
    )
}
