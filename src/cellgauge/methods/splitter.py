"""What it takes to declare a splitter."""

from collections.abc import Callable
from dataclasses import dataclass

from cellgauge.core.arrays import IntArray
from cellgauge.core.settings import Settings


@dataclass(frozen=True)
class Splitter:
    """A way from clumps to single cells.

    Attributes
    ----------
    name, title
        The name in code and commands, and the one in menus.
    use_when
        One sentence on the clumps that it suits.
    run
        ``run(objects, plane, settings)`` takes int32 labels with small ids, each one connected,
        and returns int32 labels without writing to its input. It only relabels: the foreground
        stays the same, and no two objects are joined.
    settings
        Its settings class.
    uses_model
        Whether ``run`` takes the recipe's model as a last argument.
    description, citation
        What a paper's methods section calls it, after "separated by", and where it was published.
    """

    name: str
    title: str
    use_when: str
    run: Callable[..., IntArray]
    settings: type[Settings] = Settings
    uses_model: bool = False
    description: str = ""
    citation: str = ""


NONE = Splitter("none", "None", "Cells do not touch.", lambda objects, plane, settings: objects)
