"""Changes of stain, optics and camera that leave a crop's labels true."""

import math

import imagecodecs
import numpy as np
from scipy import ndimage as ndi

from cellgauge.imaging.resampling import resample
from cellgauge.imaging.smoothing import gaussian
from cellgauge.network.targets import relative_depth


def log_uniform(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def texture(rng, side, grain):
    """Return noise of about unit spread whose features are ``grain`` pixels wide."""
    coarse = rng.standard_normal((int(side / grain) + 3,) * 2, np.float32)
    return 1.4 * resample(coarse, (side, side), 1 / grain, tuple(rng.random(2)))


def restain(crop, diameter, rng):
    """Vary each nucleus's brightness, and give nuclei rims, mottling and chromocentres."""
    pixels, side = np.maximum(crop.planes[0], -0.02), len(crop.planes[0])
    inside = crop.foreground
    if rng.random() < 0.15:
        pixels = pixels * (
            1 - rng.uniform(0.2, 0.8) * np.minimum(1.5 * relative_depth(crop.labels), 1)
        )
    if rng.random() < 0.25:
        mottle = texture(rng, side, max(1, diameter * log_uniform(rng, 0.06, 0.25)))
        pixels = pixels * np.exp(rng.uniform(0.05, 0.35) * mottle * inside)
    if rng.random() < 0.2:
        spots = np.maximum(texture(rng, side, max(1, diameter * rng.uniform(0.05, 0.12))) - 1, 0)
        pixels = pixels * (1 + rng.uniform(0.3, 1.5) * spots * inside)
    if rng.random() < 0.3:
        gains = np.exp(rng.normal(0, 0.3, len(crop.diameters))).astype(np.float32)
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
    if rng.random() < 0.2:
        glow = log_uniform(rng, 0.1, 1.2) * _autofluorescence(side, diameter, rng)
        pixels = pixels + glow * (1 - rng.uniform(0, 0.6) * np.clip(4 * pixels, 0, 1))
    if rng.random() < 0.2:
        pixels = pixels + rng.uniform(0.1, 1) * gaussian(pixels, diameter * rng.uniform(0.2, 0.8))
    if rng.random() < 0.2:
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


def _autofluorescence(side, diameter, rng):
    """Return grainy cytoplasm, crossed by dark vessels and gaps."""
    outline = gaussian(texture(rng, side, diameter * log_uniform(rng, 1.2, 9)), diameter / 4)
    if rng.random() < 0.5:
        section = outline > rng.uniform(-0.9, 0.1)
    else:
        section = np.abs(outline) > rng.uniform(0.03, 0.25) * outline.std()
    grain = rng.uniform(0.02, 0.25) * texture(rng, side, log_uniform(rng, 1.5, 10))
    patches = rng.uniform(0, 0.25) * texture(rng, side, diameter * rng.uniform(0.8, 3))
    floor = rng.uniform(0, 0.6)
    return (floor + (1 - floor) * gaussian(section, rng.uniform(0.5, 3))) * np.exp(grain + patches)


def large_debris(side, diameter, rng):
    """Return the light of a speck several nuclei wide, or of a fibre."""
    rows, columns = np.ogrid[:side, :side]
    if rng.random() < 0.5:
        radius = diameter * log_uniform(rng, 1.6, 6)
        row, column = rng.uniform(-radius / 2, side + radius / 2, 2)
        ragged = rng.choice([0, 0.2]) * texture(rng, side, radius * log_uniform(rng, 0.15, 1))
        shape = np.hypot(rows - row, columns - column) < radius * (1 + ragged)
        blur = log_uniform(rng, 0.7, 0.6 * diameter)
    else:
        width = diameter * log_uniform(rng, 0.05, 0.6)
        shape = np.abs(_beyond_arc(side, rng)) < width
        blur = max(width * log_uniform(rng, 0.1, 0.8), 0.5)
    grain = np.exp(rng.choice([0, 0.1, 0.3]) * texture(rng, side, log_uniform(rng, 2, 20)))
    return log_uniform(rng, 0.4, 15) * gaussian(shape * grain, blur)


def well_edge(side, rng):
    """Return a map that goes from 0 to 1 across the curved wall of a well."""
    return 0.5 + 0.5 * np.tanh(_beyond_arc(side, rng) / log_uniform(rng, 1, 20))


def _beyond_arc(side, rng):
    """Return the signed distance from a circle that passes through the crop."""
    radius, angle = side * log_uniform(rng, 0.7, 15), rng.uniform(0, 2 * math.pi)
    row, column = rng.uniform(0, side, 2) + radius * np.array([math.sin(angle), math.cos(angle)])
    rows, columns = np.ogrid[:side, :side]
    return (np.hypot(rows - row, columns - column) - radius).astype(np.float32)


def jpeg(pixels, levels, rng):
    """Compress at some other resolution, with ``levels`` grey values to a unit of brightness."""
    step = log_uniform(rng, 0.5, 3.2)
    native = resample(pixels.astype(np.float32), (math.ceil(len(pixels) / step),) * 2, step)
    low = native.min() - rng.random() / levels
    lossy = _compressed((native - low) * levels, rng)
    return resample(lossy / np.float32(levels) + np.float32(low), pixels.shape, 1 / step)


def crowd(crop, other, rng):
    """Add those nuclei of another crop that touch or partly cover this one's."""
    pixels, others = crop.planes[0], other.planes[0]
    areas = np.bincount(other.labels.ravel(), minlength=len(other.diameters))
    covered = np.bincount(other.labels[crop.labels > 0], minlength=len(areas))
    whole = areas > 0.6 * np.pi * (other.diameters / 2) ** 2
    chosen = whole & (covered <= rng.uniform(0.1, 0.35) * areas)
    chosen[0] = False
    added = chosen[other.labels]
    if not added.any():
        return crop
    opacity = np.minimum(2 * ndi.uniform_filter(added.astype(np.float32), 3), 1)
    light = opacity * np.maximum(others - np.median(pixels[::4, ::4]) * 0.5, 0)
    shared = rng.choice([0, 0.3, 0.8]) * np.minimum(pixels, light) * (crop.labels > 0)
    on_top = added & ((crop.labels == 0) | (light[added].mean() > pixels.mean() * 2))
    diameters = np.concatenate([crop.diameters, other.diameters])
    return crop._replace(
        planes=(np.maximum(pixels, light) + shared).astype(np.float32)[None],
        labels=np.where(on_top, other.labels + len(crop.diameters), crop.labels),
        foreground=np.maximum(crop.foreground, other.foreground * (opacity > 0)),
        diameters=diameters,
        heights=np.full(len(diameters), np.nan),
    )


def ghosts(crop, diameter, rng):
    """Return the light of some of a crop's nuclei, lying far out of focus."""
    chosen = rng.random(len(crop.diameters)) < rng.uniform(0.1, 0.5)
    chosen[0] = False
    light = np.maximum(crop.planes[0], 0) * chosen[crop.labels]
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
    if rng.random() < 0.1:
        pixels = jpeg(pixels, log_uniform(rng, 15, 150), rng)
    elif rng.random() < 0.07:
        levels = log_uniform(rng, 12, 60)
        pixels = np.round(pixels * levels) / levels
    return pixels.astype(np.float32)


def defocus(pixels, diameter, rng):
    """Put the whole crop far out of focus."""
    pixels = gaussian(pixels, diameter * rng.uniform(0.08, 0.19))
    return pixels + log_uniform(rng, 0.001, 0.05) * texture(rng, len(pixels), 1)


def empty_well(side, rng):
    """Return camera noise on a background that may be uneven, enlarged as for small nuclei."""
    zoom = log_uniform(rng, 1, 4) if rng.random() < 0.7 else 1
    native = math.ceil(side / zoom)
    noise = rng.standard_normal((native, native), np.float32)
    if rng.random() < 0.3:
        noise = gaussian(noise, rng.uniform(0.5, 2.2))
        noise /= noise.std()
    if rng.random() < 0.5:
        slope = gaussian(texture(rng, native, rng.uniform(50, 200)), 8)
        noise += slope * log_uniform(rng, 0.05, 30)
    counts = noise * log_uniform(rng, 0.15, 3) + rng.random()
    match rng.integers(5):
        case 0:
            noise = rng.poisson(log_uniform(rng, 0.01, 2), noise.shape)
        case 1:
            noise = np.round(counts)
        case 2 | 3:
            noise = _compressed(counts - counts.min() + rng.random(), rng)
    return resample(noise.astype(np.float32), (side, side), 1 / zoom)


def _compressed(grey, rng):
    grey = np.clip(np.round(grey), 0, 255).astype(np.uint8)
    return imagecodecs.jpeg8_decode(imagecodecs.jpeg8_encode(grey, level=rng.integers(55, 95)))


def _spot(rng, side, sigma, flatness):
    rows, columns = (
        ((np.arange(side, dtype=np.float32) - rng.uniform(0, side)) / sigma) ** 2
        * rng.uniform(0.35, 0.7)
        for _ in range(2)
    )
    return np.exp(-np.minimum((rows[:, None] + columns) ** flatness, 30))
