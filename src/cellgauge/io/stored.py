"""An image file's contents, before they are taken as intensities or as labels."""

from dataclasses import dataclass

from cellgauge.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Stored:
    """Pixels as a file holds them.

    Attributes
    ----------
    axes
        A letter per axis. ``S`` holds a pixel's colours, and ``Q`` is an axis with no name.
    has_alpha
        Whether the last colour is opacity.
    palette
        The (n, 3) colours for which ``data`` holds indices.
    facts
        What :mod:`cellgauge.io.facts` saved, if cellgauge wrote the file.
    """

    data: Array
    axes: str
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] = ()
    has_alpha: bool = False
    palette: Array | None = None
    facts: str | None = None
    is_lossy: bool = False
