"""From raw counts to pixels between 0 and 1, unswayed by camera and stitching artefacts."""

import math
from dataclasses import replace

import numpy as np
import scipy

from cellgauge.core.arrays import Array, BoolArray, FloatArray
from cellgauge.imaging.components import label
from cellgauge.imaging.diameter import estimate_diameter
from cellgauge.imaging.padding import find_padding, grid_step, has_data
from cellgauge.imaging.plane import IntensityScale, Plane

#: A pixel this many spans above the brightest 3×3 block is a hot pixel, not part of a cell.
_HOT_SPANS = 1.5
#: A saturated patch this many times as bright as anything away from it is glare, not a cell.
_GLARE_SPANS = 8
#: A pixel this many standard deviations below the darkest block is a dead one.
_DEAD_DEVIATIONS = 8
#: Anything this many standard deviations above the background is more than noise.
_SIGNAL_DEVIATIONS = 20
#: Moves values off the bins' edges, where float rounding would decide which way they fall.
_NUDGE = 1 + 2e-6


def calibrate(raw: Array, diameter: float | None = None, log: bool = False) -> Plane:
    """Normalise a 2D array, and measure its noise and, unless it is given, its cell diameter."""
    plane = normalised_plane(raw, log)
    return replace(plane, diameter=diameter or estimate_diameter(plane.pixels, plane.noise))


def normalised_plane(raw: Array, log: bool = False) -> Plane:
    """Return a 2D array on its own intensity scale, with the diameter still unknown (NaN)."""
    raw = as_numbers(raw)
    step = grid_step(raw)
    grid = raw[::step, ::step]
    padding = find_padding(grid)
    measured = grid[has_data(grid, padding)]
    background = _lower_quantiles(measured, 0.2)[0] if measured.size else 0.0
    noise = background_noise(raw, padding)
    filled = _fill_blanks(raw, padding, background)
    dark, bright = _signal_range(filled, noise, measured)
    span = (bright - dark) or 1.0
    noise /= span
    scale = IntensityScale(dark, bright, background, padding)
    if log:
        # Offsetting by the background's own spread keeps the logarithm from magnifying noise.
        level = max(scale.normalised(background), 0.0)
        gain = 1 / max(level + 3 * noise, 1e-3)
        noise *= gain / (1 + gain * level) / math.log1p(gain)
        scale = replace(scale, log_gain=gain)
    return Plane(_rescale(filled, scale), math.nan, noise, scale, raw=raw)


def normalise(raw: Array, scale: IntensityScale) -> FloatArray:
    """Map a 2D array's raw counts onto a scale that was measured elsewhere."""
    return _rescale(_fill_blanks(as_numbers(raw), scale.padding, scale.background), scale)


def as_numbers(raw: Array) -> Array:
    """Load an array in native byte order, in a type that NumPy computes with quickly."""
    array = np.asarray(raw)
    wider = {"bool": np.uint8, "float16": np.float32}.get(array.dtype.name)
    return np.ascontiguousarray(array, dtype=wider or array.dtype.newbyteorder("="))


def background_noise(raw: Array, padding: float | None = None) -> float:
    """Estimate the noise's standard deviation from neighbouring pixels in the darker half."""
    step = grid_step(raw)
    left, right = raw[::step, :-1:step], raw[::step, 1::step]
    if padding is not None or raw.dtype.kind == "f":
        usable = has_data(left, padding) & has_data(right, padding)
        left, right = left[usable], right[usable]
    left, right = left.astype(float).ravel(), right.astype(float).ravel()
    if not left.size:
        return 0.0
    sums = left + right
    lowest, middle, highest = _lower_quantiles(sums, 0, 0.5, 1)
    jumps = np.sort(np.abs(left - right).compress(sums <= middle + 1e-6 * (highest - lowest)))
    # A trimmed mean, since the median is 0 or 1 where the noise is under one count. The mean of
    # the lowest 90% of |N(0, 2σ²)| is 0.93 σ.
    return float(jumps[: math.ceil(0.9 * jumps.size)].mean()) / 0.93


def block_extremes(raw: Array, reduce: np.ufunc) -> Array:
    """Reduce each 3×3 block to its minimum or maximum, which no lone pixel or line can set."""
    for _ in range(2):
        if (rows := len(raw) // 3 * 3) > 0:
            raw = reduce(reduce(raw[0:rows:3], raw[1:rows:3]), raw[2:rows:3])
        raw = raw.T
    return raw


def _lower_quantiles(values: Array, *fractions: float) -> list[float]:
    """Do as ``np.quantile(method="lower")``, whose overhead outweighs the work on a small image."""
    ranks = [int(fraction * (len(values) - 1)) for fraction in fractions]
    return np.sort(values)[ranks].astype(float).tolist()


def _fill_blanks(raw: Array, padding: float | None, background: float) -> Array:
    if padding is None and raw.dtype.kind != "f":
        return raw
    usable = has_data(raw, padding)
    return raw if usable.all() else np.where(usable, raw, raw.dtype.type(background))


def _signal_range(raw: Array, noise: float, grid_values: Array) -> tuple[float, float]:
    """Return the lowest and highest value, leaving out hot, dead and burnt-out pixels."""
    dark, bright = float(raw.min()), float(raw.max())
    lows = block_extremes(raw, np.minimum)
    floor, ceiling = float(block_extremes(raw, np.maximum).min()), float(lows.max())
    signal = floor + _SIGNAL_DEVIATIONS * noise
    if ceiling == bright > floor and noise > 0:
        unsaturated = float(lows.max(initial=dark, where=lows < bright))
        if unsaturated > signal:
            beyond = _ceiling_beyond_glare(lows, bright)
            ceiling, beyond = unsaturated, beyond if beyond > signal else unsaturated
            if bright - floor > _GLARE_SPANS * (beyond - floor):
                # Where the glare has a halo, only what lies beyond it shows how bright cells are.
                if ceiling - floor > (1 + _HOT_SPANS) * (beyond - floor):
                    ceiling = bright = beyond
                grid_values = grid_values[grid_values <= ceiling]
    if grid_values.size:
        low, high = _lower_quantiles(grid_values, 0.005, 0.99)
        # Cells under three pixels across fill no block, and a dead patch fills several.
        ceiling = max(ceiling, high)
        if noise > 0 and ceiling - low > _SIGNAL_DEVIATIONS * noise:
            floor = max(floor, low - (ceiling - low))
    if ceiling <= floor:
        return dark, bright
    margin = _DEAD_DEVIATIONS * noise
    low_fence = floor - max(margin, 0.05 * (ceiling - floor))
    high_fence = ceiling + max(margin, _HOT_SPANS * (ceiling - floor))
    if dark < low_fence:
        dark = float(raw[raw >= low_fence].min())
    if bright > high_fence:
        bright = float(raw[raw <= high_fence].max())
    return dark, bright


def _ceiling_beyond_glare(lows: Array, saturation: float) -> float:
    """Return the brightest block that is far from every saturated one, or −∞ if none is."""
    saturated = lows == saturation
    width = math.sqrt(np.bincount(label(saturated)[saturated]).max())
    near = scipy.ndimage.maximum_filter(saturated, 2 * math.ceil(1.5 * width + 2) + 1)
    return -math.inf if near.mean() > 0.5 else float(lows[~near].max())


def _rescale(raw: Array, scale: IntensityScale) -> FloatArray:
    is_ordinary = 1e-30 < scale.bright - scale.dark < 1e30
    precision = np.result_type(raw.dtype, np.float32 if is_ordinary else np.float64)
    pixels = np.subtract(raw, scale.dark, dtype=precision)
    pixels *= _NUDGE / ((scale.bright - scale.dark) or 1.0)
    if float(raw.min()) < scale.dark or float(raw.max()) > scale.bright:
        _mend(pixels, (raw < scale.dark) | (raw > scale.bright))
    pixels = np.clip(pixels, 0, 1, out=pixels).astype(np.float32, copy=False)
    if scale.log_gain:
        pixels *= scale.log_gain
        np.log1p(pixels, out=pixels)
        pixels /= math.log1p(scale.log_gain) * _NUDGE
    return pixels


def _mend(pixels: FloatArray, faulty: BoolArray) -> None:
    """Give each faulty pixel the median of its 3×3 neighbourhood."""
    if np.count_nonzero(faulty) > faulty.size // 10 + 100:  # A patch, which no median would mend.
        return
    at = np.divmod(np.flatnonzero(faulty), pixels.shape[1])
    # Reflecting keeps a faulty row or column at the border in the minority.
    rows, columns = (
        np.pad(np.arange(size), 1, mode="reflect")[index[:, None] + np.arange(3)]
        for index, size in zip(at, pixels.shape, strict=True)
    )
    pixels[at] = np.median(pixels[rows[:, :, None], columns[:, None, :]], axis=(1, 2))
