"""Joining the sections of a stack's planes into 3D cells."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy
import skimage as ski

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.imaging.basins import peak_basins
from cellgauge.imaging.binning import enlarge, shrink
from cellgauge.imaging.components import fill_own_holes
from cellgauge.imaging.threads import parallel_map
from cellgauge.recipe.frame import Frame

#: The volume is binned until a cell is about this many voxels across.
_COARSE_DIAMETER = 16
#: In pixels. Stacks are seldom sampled as finely in depth as across.
_USUAL_Z_STEP = 2.0
#: Smoothing, in diameters, of the brightness and of the relief whose peaks are cells.
_BRIGHTNESS_SIGMA, _RELIEF_SIGMA = 0.06, 0.14
#: Two peaks are one cell unless the relief between them dips below this share of the lower.
_SADDLE = 0.98
#: A section goes whole to a cell that holds this share of it.
_MAJORITY = 0.8
#: A plane missed a section if this share of it is background there, yet brighter.
_MISSED_SHARE = 0.6
#: A cell ends at this share of the way from its surroundings to its centre's brightness.
_GLOW_LEVEL = 0.18
#: An object under this share of the usual brightness is the glow of another.
_GHOST_LEVEL = 0.3


@dataclass(frozen=True, eq=False)
class Volume:
    """A stack's brightness above its background, smoothed, and binned in rows and columns.

    ``diameter`` and ``z_step`` are in binned pixels.
    """

    brightness: FloatArray
    factor: int
    diameter: float
    z_step: float

    @classmethod
    def of(cls, frame: Frame, z_step: float | None) -> Volume:
        """Read a ZYX frame whose planes lie ``z_step`` pixels apart, if that is known."""
        factor = max(1, round(frame.sample.diameter / _COARSE_DIAMETER))
        diameter = frame.sample.diameter / factor
        depth, height, width = frame.data.shape
        planes = (frame.plane((z, slice(0, height), slice(0, width)))[0] for z in range(depth))
        binned = np.stack([shrink(plane.pixels, factor) for plane in planes])
        step = (z_step or _USUAL_Z_STEP) / factor
        smooth = _smooth(binned, _BRIGHTNESS_SIGMA * diameter, step)
        return cls(smooth - np.quantile(smooth[:, ::4, ::4], 0.2), factor, diameter, step)

    def binned(self, stack: IntArray) -> IntArray:
        """Return labels on the binned grid."""
        rows, columns = (
            np.minimum(np.arange(coarse) * self.factor + self.factor // 2, fine - 1)
            for coarse, fine in zip(self.brightness.shape[1:], stack.shape[1:], strict=True)
        )
        return stack[:, rows[:, None], columns]


def extend_to_brighter(stack: IntArray, volume: Volume) -> None:
    """Carry each section into the planes that missed it, in place, as long as they get brighter."""
    planes = list(range(len(stack)))
    for source, target in (*pairwise(planes), *pairwise(reversed(planes))):
        checkpoint()
        rise = volume.brightness[target] - volume.brightness[source]
        plane = stack[target]
        missed = (
            (plane == 0) & (stack[source] > 0) & (enlarge(rise, volume.factor, plane.shape) > 0)
        )
        gained = np.bincount(stack[source][missed], minlength=stack[source].max() + 1)
        # Where a cell has merely moved or widened, most of its section is accounted for.
        is_missed = gained > _MISSED_SHARE * np.bincount(stack[source].ravel())
        missed &= is_missed[stack[source]]
        plane[missed] = (plane.max() + np.cumsum(is_missed))[stack[source][missed]]


def join_planes(stack: IntArray, volume: Volume) -> None:
    """Give the sections of each cell one id, in place, without changing the foreground.

    A cell is a peak, in 3D, of brightness times depth inside a section. So cells that lie on top
    of each other part at the waist, and planes that agree outvote one that missed a cut.
    """
    sections = volume.binned(stack)
    relief = np.stack(parallel_map(_depth_inside, sections))
    relief *= np.maximum(volume.brightness, 1e-3)
    relief = _smooth(relief, _RELIEF_SIGMA * volume.diameter, volume.z_step)
    inside = sections > 0
    inside[1:-1] |= inside[:-2] & inside[2:]  # One plane that missed a cell does not part it.
    cells = peak_basins(relief, inside, _SADDLE) * (sections > 0)
    count = int(cells.max())
    for plane, coarse_sections, coarse_cells in zip(stack, sections, cells, strict=True):
        checkpoint()
        top = int(plane.max())
        owner, share = _main_owners(coarse_sections, coarse_cells, top)
        # A section too small for the grid is a cell of its own.
        owner = np.where(owner > 0, owner, count + np.arange(top + 1))
        count += top
        rows, columns = np.nonzero(((share > 0) & (share < _MAJORITY))[plane])
        if volume.factor > 1:  # Binning loses a section's rim, which takes its neighbours' cell.
            rim = scipy.ndimage.maximum_filter(coarse_cells, 3)
            coarse_cells = np.where(coarse_cells > 0, coarse_cells, rim)
        local = coarse_cells[rows // volume.factor, columns // volume.factor]
        owner[0] = 0
        plane[:] = owner[plane]
        plane[rows, columns] = np.where(local > 0, local, plane[rows, columns])


def trim_glow(stack: IntArray, volume: Volume) -> None:
    """Remove, in place, the out-of-focus light that planes above and below a cell took for it."""
    cells, brightness = volume.binned(stack), volume.brightness
    centre, around = np.zeros((2, int(stack.max()) + 1))
    margin = round(volume.diameter / 2)
    for cell, box in enumerate(scipy.ndimage.find_objects(cells), 1):
        if box is None:
            continue
        inside = np.where(cells[box] == cell, brightness[box], 0)
        z = box[0].start + int(inside.sum(axis=(1, 2)).argmax())
        near = (z, *(slice(max(side.start - margin, 0), side.stop + margin) for side in box[1:]))
        outside = brightness[near][cells[near] == 0]
        centre[cell] = np.quantile(brightness[near][cells[near] == cell], 0.9)
        around[cell] = np.median(outside) if outside.size else 0
    if not cells.any():
        return
    level = around + _GLOW_LEVEL * (centre - around)
    level[centre < _GHOST_LEVEL * np.median(centre[cells[cells > 0]])] = np.inf
    for plane, coarse in zip(stack, brightness, strict=True):
        checkpoint()
        is_bright = enlarge(coarse, volume.factor, plane.shape) > level[plane]
        plane *= fill_own_holes(plane * is_bright) > 0


def _smooth(values: FloatArray, sigma: float, z_step: float) -> FloatArray:
    checkpoint()
    return scipy.ndimage.gaussian_filter(values, (sigma / z_step, sigma, sigma))


def _depth_inside(sections: IntArray) -> FloatArray:
    """Return each pixel's distance to its section's outline, counted from 1."""
    interior = (sections > 0) & ~ski.segmentation.find_boundaries(sections)
    return (scipy.ndimage.distance_transform_edt(interior) + (sections > 0)).astype(np.float32)


def _main_owners(sections: IntArray, cells: IntArray, top: int) -> tuple[IntArray, FloatArray]:
    """Return, for each section id up to ``top``, the cell that holds most of it, and its share."""
    inside = sections > 0
    votes = scipy.sparse.coo_array(
        (np.ones(inside.sum()), (sections[inside], cells[inside])), (top + 1, cells.max() + 1)
    ).tocsr()
    return votes.argmax(axis=1), votes.max(axis=1).toarray() / np.maximum(votes.sum(axis=1), 1)
