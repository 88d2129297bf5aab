"""The colours, marks and words of every plot.

Hues are Okabe and Ito's, which colour-blind readers can tell apart, and each status also has
a shape of its own.
"""

from typing import NamedTuple


class Style(NamedTuple):
    """How a class of points looks: its plain name, a colour and a matplotlib marker."""

    name: str
    colour: str
    marker: str = "o"


class Theme(NamedTuple):
    """The colours of everything but the points."""

    background: str
    text: str


PAPER = Theme("#ffffff", "#202020")

STATUS_STYLES = {
    "good": Style("good", "#009e73", "o"),
    "under": Style("too small", "#56b4e9", "<"),
    "over": Style("too large", "#e69f00", "v"),
    "dislocated": Style("displaced", "#999999", "D"),
    "split": Style("split", "#1f7fd0", "P"),
    "merged": Style("merged", "#cc79a7", "s"),
    "missed": Style("missed", "#d55e00", "X"),
}
#: Cells that the mask repeats pixel for pixel.
IDENTICAL = Style("identical", "#009e73", "*")
UNMEASURED = Style("not measured", "#999999", "X")

#: For things with no order, such as methods.
SERIES_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#1f7fd0", "#999999")
#: One for each row of a comparison. None is the reference's blue, and all show on a dark image.
CONTESTANT_COLOURS = (
    *("#e69f00", "#00b386", "#cc79a7", "#b08968", "#a6a6a6", "#9d7bff", "#8fbf26", "#ff5c93"),
    *("#e8541e", "#d03fd6", "#d8c800", "#12b5b0", "#ff9a76", "#5f8f4e"),
)
#: From low to high; each stands out on both dark and light backgrounds.
RAMP = ("#6a4fc9", "#2f86c9", "#1fa187", "#7cc242", "#e6b800")

#: Outlines and pixels on the image.
REFERENCE_COLOUR = "#56b4e9"
MASK_COLOUR = "#e69f00"
