"""What a method or splitter sees: one normalised plane and the calibration of its image."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import RLock
from typing import Any, cast

from cellgauge.core.arrays import Array, FloatArray


@dataclass(frozen=True)
class IntensityScale:
    """The map from an image's raw counts to the range 0 to 1.

    Attributes
    ----------
    dark, bright
        The raw values that become 0 and 1: the image's extremes, less camera artefacts.
    background
        The raw value given to pixels that hold no data.
    padding
        The raw value of the blank areas that stitching left, if there are any.
    log_gain
        If positive, a scaled value v becomes ``log1p(log_gain·v) / log1p(log_gain)``.
    """

    dark: float = 0.0
    bright: float = 1.0
    background: float = 0.0
    padding: float | None = None
    log_gain: float = 0.0

    def normalised(self, raw: float) -> float:
        """Return where a raw value falls on the scale; it may lie outside 0 to 1."""
        value = (raw - self.dark) / ((self.bright - self.dark) or 1.0)
        if self.log_gain and value > 0:
            return math.log1p(self.log_gain * value) / math.log1p(self.log_gain)
        return value


@dataclass(frozen=True, eq=False)
class Plane:
    """One plane or tile, ready for a method.

    Attributes
    ----------
    pixels
        C-contiguous float32 from 0 to 1, all finite. Never written to.
    diameter
        The typical cell's diameter in pixels, for the whole image.
    noise
        The standard deviation of the background's noise, on the scale of ``pixels``.
    scale
        How raw counts became ``pixels``.
    whole
        The plane that stands for the whole image, if this is a tile or a plane of a stack.
    origin
        The row and column of the first pixel in the whole plane, for grids that tiles must share.
    raw
        The counts from which ``pixels`` came, artefacts and all.
    neighbours
        Reads the pixels of the planes around this one, if it lies in a stack.
    """

    pixels: FloatArray
    diameter: float
    noise: float = 0.0
    scale: IntensityScale = field(default_factory=IntensityScale)
    whole: Plane | None = None
    origin: tuple[int, int] = (0, 0)
    raw: Array | None = field(default=None, repr=False)
    neighbours: Callable[[], list[FloatArray]] = field(default=list, repr=False)
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _lock: RLock = field(default_factory=RLock, init=False, repr=False)

    @property
    def sample(self) -> Plane:
        """The plane from which to take global statistics, such as a threshold.

        Every tile and plane of an image has the same sample, so they agree at their seams and
        an empty one stays empty. An image of one ordinary plane is its own sample.
        """
        return self.whole or self

    def derive[T](self, function: Callable[..., T], *arguments: Hashable) -> T:
        """Return ``function(self, *arguments)``, computed once however many stages ask."""
        key = (function, arguments)
        with self._lock:
            if key not in self._derived:
                self._derived[key] = function(self, *arguments)
            return cast(T, self._derived[key])
