"""Every method and splitter by name."""

from importlib.util import find_spec

from cellgauge.core.errors import InputError, unknown_name
from cellgauge.methods.auto.method import AUTO
from cellgauge.methods.auto.splitter import AUTO_SPLITTER
from cellgauge.methods.edges.canny import CANNY
from cellgauge.methods.external.cellpose import CELLPOSE
from cellgauge.methods.external.function import Function, entry_point_methods, function_method
from cellgauge.methods.external.stardist import STARDIST
from cellgauge.methods.level_sets.bls import BLS
from cellgauge.methods.level_sets.chan_vese import CHAN_VESE
from cellgauge.methods.level_sets.drlse import DRLSE
from cellgauge.methods.level_sets.llbwip import LLBWIP
from cellgauge.methods.level_sets.lsbr import LSBR
from cellgauge.methods.level_sets.rsfe import RSFE
from cellgauge.methods.level_sets.three_step import THREE_STEP
from cellgauge.methods.level_sets.two_step import TWO_STEP
from cellgauge.methods.method import Method
from cellgauge.methods.splitter import NONE, Splitter
from cellgauge.methods.splitters.farhan import FARHAN
from cellgauge.methods.splitters.geodesic import GEODESIC
from cellgauge.methods.splitters.rule_based import RULE_BASED
from cellgauge.methods.splitters.watershed import DISTANCE_WATERSHED
from cellgauge.methods.thresholds.isodata import ISODATA
from cellgauge.methods.thresholds.kmeans import KMEANS
from cellgauge.methods.thresholds.max_entropy import MAX_ENTROPY
from cellgauge.methods.thresholds.otsu import OTSU
from cellgauge.methods.thresholds.threshold import THRESHOLD
from cellgauge.methods.watersheds.merging import MERGING
from cellgauge.methods.watersheds.watershed import WATERSHED

#: In the order of the menus.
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

#: Tools that are methods only where they are installed.
OPTIONAL_METHODS = {method.name: method for method in (CELLPOSE, STARDIST)}
METHODS |= {
    name: one for name, one in OPTIONAL_METHODS.items() if all(map(find_spec, one.packages))
}
METHODS |= {one.name: one for one in entry_point_methods() if one.name not in METHODS}

SPLITTERS: dict[str, Splitter] = {
    splitter.name: splitter
    for splitter in (AUTO_SPLITTER, GEODESIC, DISTANCE_WATERSHED, RULE_BASED, FARHAN, NONE)
}


def find_method(method: str | Function) -> Method:
    """Look a method up by its name, or make one of a function from a 2D array to labels."""
    if callable(method):
        return function_method(method)
    name = str(method).strip().lower().replace("-", "_")
    if name in METHODS:
        return METHODS[name]
    if tool := OPTIONAL_METHODS.get(name):
        raise InputError(
            f"{tool.title} is not installed; run: pip install {' '.join(tool.packages)}"
        )
    raise unknown_name("method", method, METHODS)
