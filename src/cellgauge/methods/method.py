"""What it takes to declare a segmentation method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from cellgauge.core.arrays import Array
from cellgauge.core.settings import Settings
from cellgauge.imaging.diameter import estimate_diameter


@dataclass(frozen=True)
class Method:
    """A way from a plane to its foreground.

    Attributes
    ----------
    name, title
        The name in code and commands, and the one in menus.
    use_when
        One sentence on the images that it suits.
    run
        ``run(plane, settings)`` returns a boolean foreground, or int32 labels if the method tells
        objects apart by itself. Holes in a foreground are filled before splitting; in labels
        afterwards, so that the gaps between crowded cells stay open.
    settings
        Its settings class.
    group
        ``"baseline"`` for the methods that Gharipour & Liew compare against.
    cost
        Its rough time relative to Otsu's, so that comparisons can run quick methods first.
    reach
        How far, in diameters, a pixel can sway the result; tiles overlap by this much.
    estimate_diameter
        ``estimate_diameter(pixels, noise)``, used when the user gives no diameter.
    uses_model
        Whether both functions take the recipe's model as a last argument, and so can learn.
    description, citation
        What a paper's methods section calls it, after "segmented with", and where it was published.
    """

    name: str
    title: str
    use_when: str
    run: Callable[..., Array]
    settings: type[Settings] = Settings
    group: Literal["everyday", "baseline"] = "everyday"
    cost: float = 1.0
    reach: float = 0.0
    estimate_diameter: Callable[..., float] = estimate_diameter
    uses_model: bool = False
    description: str = ""
    citation: str = ""
