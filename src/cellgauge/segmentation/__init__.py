"""From an image to its foreground: a module per method, over shared solvers."""

from cellgauge.segmentation.auto import AUTO
from cellgauge.segmentation.bls import BLS
from cellgauge.segmentation.canny import CANNY
from cellgauge.segmentation.chan_vese import CHAN_VESE
from cellgauge.segmentation.drlse import DRLSE
from cellgauge.segmentation.isodata import ISODATA
from cellgauge.segmentation.kmeans import KMEANS
from cellgauge.segmentation.llbwip import LLBWIP
from cellgauge.segmentation.lsbr import LSBR
from cellgauge.segmentation.max_entropy import MAX_ENTROPY
from cellgauge.segmentation.merging import MERGING
from cellgauge.segmentation.method import Method
from cellgauge.segmentation.otsu import OTSU
from cellgauge.segmentation.rsfe import RSFE
from cellgauge.segmentation.three_step import THREE_STEP
from cellgauge.segmentation.threshold import THRESHOLD
from cellgauge.segmentation.two_step import TWO_STEP
from cellgauge.segmentation.watershed import WATERSHED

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
        CANNY,
        CHAN_VESE,
        BLS,
        LSBR,
        RSFE,
        DRLSE,
        TWO_STEP,
        THREE_STEP,
        WATERSHED,
        MERGING,
    )
}
