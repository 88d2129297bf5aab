"""Changes of stain, optics and camera that leave a crop's labels true."""

import math

import numpy as np

from cellgauge.imaging.resampling import resample
from cellgauge.imaging.smoothing import gaussian
from scripts.training.targets import depth


def log_uniform(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def texture(rng, side, grain):
    """Return noise of about unit spread whose features are ``grain`` pixels wide."""
    coarse = rng.standard_normal((int(side / grain) + 3,) * 2, np.float32)
    return 1.4 * resample(coarse, (side, side), 1 / grain, tuple(rng.random(2)))


def restain(crop, diameter, rng):
    """Vary each nucleus's brightness, and give nuclei rims, mottling and chromocentres."""
    pixels, side = np.maximum(crop.pixels, -0.02), len(crop.pixels)
    inside = crop.foreground
    if rng.random() < 0.15:
        pixels = pixels * (1 - rng.uniform(0.2, 0.8) * np.minimum(1.5 * depth(crop.labels), 1))
    if rng.random() < 0.25:
        mottle = texture(rng, side, max(1, diameter * log_uniform(rng, 0.06, 0.25)))
        pixels = pixels * np.exp(rng.uniform(0.05, 0.35) * mottle * inside)
    if rng.random() < 0.2:
        spots = np.maximum(texture(rng, side, max(1, diameter * rng.uniform(0.05, 0.12))) - 1, 0)
        pixels = pixels * (1 + rng.uniform(0.3, 1.5) * spots * inside)
    if rng.random() < 0.3:
        gains = np.exp(rng.normal(0, 0.3, len(crop.sizes))).astype(np.float32)
        gains[rng.random(len(gains)) < rng.choice([0, 0.08])] = log_uniform(rng, 2, 12)
        gains[0] = 1
        gained = pixels * (np.maximum(gains, 0.6)[crop.labels] - 1)
        halo = gaussian(np.maximum(gained, 0), diameter * rng.uniform(0.1, 0.4))
        pixels = pixels + gaussian(gained, 0.8) + rng.uniform(0, 0.6) * halo
    return pixels


def soil(pixels, diameter, rng):
    """Add haze, the glow of tissue, out-of-focus blobs, specks and grit."""
    side = len(pixels)
    if rng.random() < 0.35:
        haze = gaussian(texture(rng, side, diameter * log_uniform(rng, 1.2, 6)), diameter / 4)
        pixels = pixels + log_uniform(rng, 0.03, 1) * np.exp(rng.uniform(0.2, 0.7) * haze)
    if rng.random() < 0.08:
        section = gaussian(texture(rng, side, diameter * rng.uniform(5, 12)), diameter / 3) > 0
        fibres = np.exp(rng.uniform(0, 0.25) * texture(rng, side, log_uniform(rng, 1.5, 10)))
        pixels = pixels + log_uniform(rng, 0.1, 1) * gaussian(section, rng.uniform(0.3, 3)) * fibres
    if rng.random() < 0.2:
        pixels = pixels + rng.uniform(0.1, 1) * gaussian(pixels, diameter * rng.uniform(0.2, 0.8))
    if rng.random() < 0.3:
        for _ in range(rng.integers(1, 4)):
            blob = _spot(rng, side, diameter * log_uniform(rng, 0.33, 1.2), rng.uniform(0.8, 1.3))
            pixels = pixels + log_uniform(rng, 0.15, 5) * blob
    if rng.random() < 0.2:
        for _ in range(rng.integers(1, 6)):
            speck = _spot(rng, side, diameter * log_uniform(rng, 0.025, 0.08), 1.0)
            pixels = pixels + log_uniform(rng, 0.15, 4) * speck
    if rng.random() < 0.15:
        cloud = _spot(rng, side, diameter * log_uniform(rng, 0.3, 1.2), 1.0)
        puncta = np.maximum(texture(rng, side, max(1, diameter * rng.uniform(0.04, 0.15))), 0) ** 2
        pixels = pixels + log_uniform(rng, 0.05, 2) * cloud * (rng.random() + 0.4 * puncta)
    if rng.random() < 0.06:
        for _ in range(rng.integers(1, 4)):
            ragged = np.exp(0.5 * texture(rng, side, max(1, diameter / 6)))
            grit = _spot(rng, side, diameter * rng.uniform(0.04, 0.11), 1.0) * ragged > 0.4
            glow = gaussian(grit, rng.uniform(0.5, 1.2)) + gaussian(grit, diameter / 6) / 2
            pixels = pixels + log_uniform(rng, 1.2, 6) * glow
    return pixels


def ghosts(crop, diameter, rng):
    """Return the light of some of a crop's nuclei, lying far out of focus."""
    chosen = rng.random(len(crop.sizes)) < rng.uniform(0.1, 0.5)
    chosen[0] = False
    light = np.maximum(crop.pixels, 0) * chosen[crop.labels]
    return log_uniform(rng, 0.12, 0.9) * gaussian(light, diameter * rng.uniform(0.11, 0.25))


def shade(pixels, rng):
    """Darken the background along the borders, beyond a straight edge or under dust."""
    side = len(pixels)
    rows, columns = np.ogrid[:side, :side]
    dark = np.zeros(pixels.shape, bool)
    for distance in (rows, columns, side - 1 - rows, side - 1 - columns):
        if rng.random() < 0.4:
            dark |= distance < log_uniform(rng, 0.5, 12)
    if rng.random() < 0.3:
        dark |= rows * rng.normal() + columns * rng.normal() > side * rng.normal(0, 0.5)
    if rng.random() < 0.3:
        dark |= texture(rng, side, rng.uniform(8, 40)) > rng.uniform(1, 2)
    return pixels - np.float32(log_uniform(rng, 0.01, 0.15)) * gaussian(
        dark, log_uniform(rng, 0.3, 3)
    )


def photograph(pixels, diameter, rng):
    """Apply uneven light, defocus, noise, gamma, saturation and coarse grey levels."""
    side = len(pixels)
    if rng.random() < 0.3:
        pixels = pixels * np.exp(rng.uniform(0, 0.5) * texture(rng, side, 5 * diameter))
    if rng.random() < 0.25:
        pixels = gaussian(pixels, diameter * log_uniform(rng, 0.02, 0.08))
    if rng.random() < 0.45:
        grain = texture(rng, side, 1 if rng.random() < 0.6 else rng.uniform(1, 2.5))
        shot = np.sqrt(np.maximum(pixels, 0) + log_uniform(rng, 0.02, 1))
        pixels = pixels + log_uniform(rng, 0.01, 0.2) * shot * grain
    if rng.random() < 0.3:
        pixels = np.maximum(pixels + rng.uniform(-0.03, 0.1), 0) ** log_uniform(rng, 0.6, 1.5)
    if rng.random() < 0.12:
        pixels = np.minimum(pixels, np.median(pixels) + rng.uniform(0.3, 1.5))
    if rng.random() < 0.08:
        levels = log_uniform(rng, 12, 60)
        pixels = np.round(pixels * levels) / levels
    return pixels.astype(np.float32)


def defocus(pixels, diameter, rng):
    """Put the whole crop far out of focus."""
    pixels = gaussian(pixels, diameter * rng.uniform(0.08, 0.19))
    return pixels + log_uniform(rng, 0.001, 0.05) * texture(rng, len(pixels), 1)


def empty_well(side, rng):
    """Return camera noise on a background that may be uneven."""
    noise = texture(rng, side, 1 if rng.random() < 0.4 else rng.uniform(1, 2.5))
    if rng.random() < 0.25:
        noise = (noise > rng.uniform(0, 2.5)).astype(np.float32)
    slope = gaussian(texture(rng, side, rng.uniform(50, 200)), 8) * log_uniform(rng, 0.002, 30)
    return gaussian(noise, log_uniform(rng, 0.2, 2.2)) + slope


def _spot(rng, side, sigma, flatness):
    rows, columns = (
        ((np.arange(side, dtype=np.float32) - rng.uniform(0, side)) / sigma) ** 2
        * rng.uniform(0.35, 0.7)
        for _ in range(2)
    )
    return np.exp(-np.minimum((rows[:, None] + columns) ** flatness, 30))
