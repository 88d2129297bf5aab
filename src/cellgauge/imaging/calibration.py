"""From raw counts to a calibrated :class:`Plane`."""

from dataclasses import replace

import numpy as np

from cellgauge.core.arrays import Array, FloatArray
from cellgauge.imaging.diameter import estimate_diameter
from cellgauge.imaging.plane import IntensityScale, Plane


def calibrate(raw: Array, diameter: float | None = None, log: bool = False) -> Plane:
    """Measure a 2D array's intensity scale, noise and cell diameter, and normalise it."""
    finite = raw[np.isfinite(raw)]
    scale = IntensityScale(float(finite.min()), float(finite.max()), float(np.median(finite[::7])))
    if log:
        scale = replace(scale, log_gain=100.0)
    pixels = normalise(raw, scale)
    noise = float(np.median(np.abs(np.diff(pixels[::8])))) / 0.954
    return Plane(pixels, diameter or estimate_diameter(pixels, noise), noise, scale)


def normalise(raw: Array, scale: IntensityScale) -> FloatArray:
    """Map raw counts onto 0 to 1."""
    values = np.where(np.isfinite(raw), raw, scale.background).astype(np.float32, order="C")
    values = np.clip((values - scale.dark) / ((scale.bright - scale.dark) or 1.0), 0, 1)
    if scale.log_gain:
        values = np.log1p(scale.log_gain * values) / np.float32(np.log1p(scale.log_gain))
    return values
