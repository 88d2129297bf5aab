"""From the cells' light to camera counts: stray light, uneven lamp, blur, noise and saturation."""

import math
from dataclasses import replace

import numpy as np
import scipy

from cellgauge.core.arrays import BoolArray, FloatArray, IntArray
from cellgauge.core.progress import checkpoint, unreported
from cellgauge.imaging.binning import enlarge, shrink
from cellgauge.imaging.smoothing import gaussian
from cellgauge.simulation.outlines import draw_outlines
from cellgauge.simulation.settings import SimulationSettings
from cellgauge.simulation.staining import stain_cells

#: The camera has 12 bits.
FULL_SCALE = 4095
_OFFSET = 100
#: Shot noise gives the mean cell this many times the background's variance on top of it.
_SHOT_VARIANCE = 3


def add_stray_light(
    light: FloatArray, cells: int, settings: SimulationSettings, rng: np.random.Generator
) -> FloatArray:
    """Add all that glows but is no cell to light in which the mean cell is 1."""
    diameter = settings.diameter
    blobs, debris, haze = rng.spawn(3)
    if count := round(settings.debris * cells):
        specks = SimulationSettings(
            max(diameter / 7, 4), size_spread=0.35, irregularity=1, brightness_spread=0.8, taper=1
        )
        light = light + 0.7 * _scatter(count, light.shape, specks, debris)
    light = light + settings.halo * _blur(light, 0.4 * diameter) + settings.background
    if count := round(settings.blobs * cells):
        ghosts = replace(settings, brightness_spread=0.5, size_spread=0.3, body=0, rim=0)
        light += 0.5 * _blur(_scatter(count, light.shape, ghosts, blobs), 0.2 * diameter)
    if settings.haze:
        patches = scipy.special.expit(2 * clouds(light.shape, 4 * diameter, haze) + 1)
        fibres = np.exp(-2 * np.abs(clouds(light.shape, 0.9 * diameter, haze)))
        grain = np.exp(0.3 * clouds(light.shape, 0.2 * diameter, haze))
        light += settings.haze * patches * (0.8 + 1.5 * fibres) * grain
    return light


def through_optics(
    light: FloatArray, settings: SimulationSettings, rng: np.random.Generator
) -> FloatArray:
    """Light the field unevenly and blur it."""
    rows, columns = (
        (np.linspace(0, 1, size, dtype=np.float32) - rng.uniform(0.2, 0.8)) ** 2
        for size in light.shape
    )
    off_axis = rows[:, None] + columns
    sharp = _blur(light * (1 - settings.uneven_light * off_axis / off_axis.max()), settings.blur)
    if not settings.defocus:
        return sharp
    out_of_focus = scipy.special.expit(3 * clouds(light.shape, 4 * settings.diameter, rng))
    return sharp + out_of_focus * (_blur(sharp, settings.defocus) - sharp)


def expose(
    light: FloatArray, cells: BoolArray, settings: SimulationSettings, rng: np.random.Generator
) -> IntArray:
    """Add noise, and return 12-bit counts as uint16."""
    noise = 1 / settings.snr
    spread = noise * np.sqrt(1 + _SHOT_VARIANCE * np.maximum(light - settings.background, 0))
    noisy = light + spread * rng.standard_normal(light.shape, np.float32) + 4 * noise
    if settings.saturation and cells.any():
        brightest = float(np.quantile(noisy[cells], 1 - settings.saturation))
    else:
        brightest = 1.1 * max(float(noisy.max()), 1)
    counts = _OFFSET + noisy * ((FULL_SCALE - _OFFSET) / brightest)
    return np.rint(counts).clip(0, FULL_SCALE).astype(np.uint16)


def _scatter(
    count: int, shape: tuple[int, ...], settings: SimulationSettings, rng: np.random.Generator
) -> FloatArray:
    """Return the light of objects that lie anywhere, over cells too."""
    outlines, centres = draw_outlines(count, settings, rng), rng.random((count, 2)) * shape
    with unreported():
        return stain_cells(outlines, centres, (shape[0], shape[1]), settings, rng)[0]


def _blur(values: FloatArray, sigma: float) -> FloatArray:
    """Blur by a Gaussian; a wide one works on a coarse grid, so it costs no more."""
    checkpoint()
    step = int(sigma / 2)
    if step < 2:
        return gaussian(values, sigma) if sigma else values
    return enlarge(gaussian(shrink(values, step), sigma / step), step, values.shape)


def clouds(shape: tuple[int, ...], width: float, rng: np.random.Generator) -> FloatArray:
    """Return smooth noise of about unit variance, with features ``width`` pixels across."""
    step = max(int(width / 5), 1)
    sigma = max(0.4 * width / step, 0.5)
    grid = rng.standard_normal([math.ceil(size / step) for size in shape], np.float32)
    return enlarge(gaussian(grid, sigma) * (2 * math.sqrt(math.pi) * sigma), step, shape)
