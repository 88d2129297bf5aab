"""What it takes to declare a segmentation method."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from threading import RLock
from typing import Literal

from cellgauge.core.arrays import Array
from cellgauge.core.settings import Settings
from cellgauge.imaging.diameter import estimate_diameter
from cellgauge.imaging.plane import Plane
from cellgauge.methods.background import Background, without_background
from cellgauge.network.model import Model

_ONE_AT_A_TIME = RLock()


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
        ``"baseline"`` for the methods that Gharipour & Liew compare against, and
        ``"external"`` for other tools.
    cost
        Its rough time relative to Otsu's, so that comparisons can run quick methods first.
    reach
        How far, in diameters, a pixel can sway the result; tiles overlap by this much.
    estimate_diameter
        ``estimate_diameter(pixels, noise)``, used when the user gives no diameter.
    uses_model
        Whether both functions take the recipe's model next, and so can learn.
        ``estimate_diameter`` is then also told whether the pixels come from a stack.
    returns_cells
        Whether its labels are single cells already, to be kept as they are, ids included.
    in_tiles
        Whether it gives the same result on parts of a plane. If not, it gets the plane whole.
    in_threads
        Whether several threads may run it at once.
    subtracts_background
        Whether it estimates the background for its own use, and by default subtracts it. ``run``
        then takes a last argument that says whether to.
    packages
        What must be installed for it, beyond cellgauge.
    description, citation
        What a paper's methods section calls it, after "segmented with", and where it was published.
    """

    name: str
    title: str
    use_when: str
    run: Callable[..., Array]
    settings: type[Settings] = Settings
    group: Literal["everyday", "baseline", "external"] = "everyday"
    cost: float = 1.0
    reach: float = 0.0
    estimate_diameter: Callable[..., float] = estimate_diameter
    uses_model: bool = False
    returns_cells: bool = False
    in_tiles: bool = True
    in_threads: bool = True
    subtracts_background: bool = False
    packages: tuple[str, ...] = ()
    description: str = ""
    citation: str = ""

    def subtracts(self, background: Background) -> bool:
        """Say whether the background is subtracted under this setting."""
        return self.subtracts_background if background == "auto" else background == "subtract"

    def find(
        self, plane: Plane, settings: Settings, model: Model | None, background: Background
    ) -> Array:
        """Run the method on a plane, with the background subtracted or kept."""
        subtract = self.subtracts(background)
        options: list[object] = [model] if self.uses_model else []
        if self.subtracts_background:
            options.append(subtract)
        elif subtract:
            plane = plane.derive(without_background)
        with nullcontext() if self.in_threads else _ONE_AT_A_TIME:
            return self.run(plane, settings, *options)
