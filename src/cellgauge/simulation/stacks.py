"""Seeded z stacks of nuclei with exact truth, under a confocal or a widefield microscope."""

import math

import numpy as np
import scipy

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.simulation.field import Field

#: How many positions are tried for each nucleus.
_ATTEMPTS = 30
#: The radius of a widefield objective's cone of light, per pixel from the focus.
_CONE = 0.35


def simulate_stack(
    shape: tuple[int, int, int] = (24, 160, 160),
    *,
    z_step: float = 3.0,
    diameter: float = 20.0,
    count: int = 25,
    flattening: float = 1.0,
    crowding: float = 0.5,
    brightness_spread: float = 0.3,
    texture: float = 0.2,
    blur: float = 0.9,
    axial_blur: float = 2.5,
    widefield: float = 0.0,
    snr: float = 15.0,
    seed: int = 0,
) -> Field:
    """Draw a ZYX stack of ellipsoidal nuclei. Lengths are in pixels.

    Parameters
    ----------
    flattening
        How many times wider than deep a nucleus is.
    crowding
        The share of nuclei that are placed against another.
    brightness_spread, texture
        The spread of log brightness between nuclei, and inside each.
    blur, axial_blur
        The standard deviations of the point spread function's core, across and along z.
    widefield
        From 0 for a confocal microscope to 1, where all out-of-focus light is recorded.
    snr
        A typical nucleus's brightness over its noise.
    """
    rng = np.random.default_rng(seed)
    # Planes are drawn closely, so that the optics see what lies between those recorded.
    fine = math.ceil(z_step / 1.5)
    voxel = np.array([z_step / fine, 1, 1])
    labels = _place(
        (shape[0] * fine, *shape[1:]), voxel, diameter, count, flattening, crowding, rng
    )
    gains = np.exp(rng.normal(0, brightness_spread, count + 1)).astype(np.float32)
    gains[0] = 0
    grain = rng.standard_normal(labels.shape, np.float32)
    grain = scipy.ndimage.gaussian_filter(grain, 0.06 * diameter / voxel)
    light = gains[labels] * np.exp(texture * grain / grain.std())
    light = _through_optics(light, voxel[0], blur, axial_blur, widefield)[fine // 2 :: fine]
    labels = labels[fine // 2 :: fine]
    light = np.maximum(light / (np.median(light[labels > 0]) if labels.any() else 1), 0)
    noisy = light + rng.standard_normal(light.shape) * np.sqrt((light + 0.3) / 1.3) / snr
    ids = np.searchsorted(np.union1d(labels, 0), labels).astype(np.int32)
    return Field(np.clip(500 + 600 * noisy, 0, 4095).astype(np.uint16), ids)


def _place(
    shape: tuple[int, ...],
    voxel: FloatArray,
    diameter: float,
    count: int,
    flattening: float,
    crowding: float,
    rng: np.random.Generator,
) -> IntArray:
    """Add ellipsoids that overlap little; where they do, each voxel goes to the nearer centre."""
    labels, nearness = np.zeros(shape, np.int32), np.ones(shape, np.float32)
    extent = shape * voxel
    centres: list[FloatArray] = []
    squash = np.array([flattening, 1, 1])
    for cell in range(1, count + 1):
        radii = diameter / 2 * np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.14, 3))
        turn = scipy.spatial.transform.Rotation.random(rng=rng).as_matrix()
        is_crowded = bool(centres) and rng.random() < crowding
        for _ in range(_ATTEMPTS):
            centre = rng.uniform(0.1 * extent, 0.9 * extent)
            if is_crowded:
                away = rng.normal(size=3)
                away *= diameter * rng.uniform(0.85, 1.1) / np.linalg.norm(away) / squash
                centre = centres[rng.integers(len(centres))] + away
            gaps = [np.linalg.norm((centre - other) * squash) for other in centres]
            if min(gaps, default=diameter) >= 0.84 * diameter and all(
                (centre > 0) & (centre < extent)
            ):
                break
        else:
            continue
        centres.append(centre)
        reach = radii.max() / squash
        box = tuple(
            slice(max(int((at - span) / size), 0), min(int((at + span) / size) + 1, length))
            for at, span, size, length in zip(centre, reach, voxel, shape, strict=True)
        )
        offsets = (np.moveaxis(np.mgrid[box], 0, -1) + 0.5) * voxel - centre
        distance = np.linalg.norm(offsets * squash @ turn / radii, axis=-1)
        labels[box][distance < nearness[box]] = cell
        np.minimum(nearness[box], distance, out=nearness[box], casting="same_kind")
    return labels


def _through_optics(
    light: FloatArray, z_step: float, blur: float, axial_blur: float, widefield: float
) -> FloatArray:
    """Convolve with a beam that widens away from the focus, and dims there unless widefield."""
    depth, rows, columns = light.shape
    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns))
    defocus = np.fft.fftfreq(2 * depth)[:, None, None] * 2 * depth * z_step
    energy = widefield + (1 - widefield) * np.exp(-0.5 * (defocus / axial_blur) ** 2)
    variance = blur**2 + (_CONE * defocus) ** 2
    transfer = (energy * np.exp(-2 * np.pi**2 * variance * frequency**2)).astype(np.float32)
    padded = (2 * depth, rows, columns)
    spectrum = scipy.fft.rfftn(light, padded) * scipy.fft.fft(transfer, axis=0)
    return scipy.fft.irfftn(spectrum, padded)[:depth]
