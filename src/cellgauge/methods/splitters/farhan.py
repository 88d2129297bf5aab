"""Clump splitting with a window for each concavity."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from cellgauge.core.arrays import IntArray
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.plane import Plane
from cellgauge.methods.splitter import Splitter
from cellgauge.methods.splitters.clumps import smallest_setting
from cellgauge.methods.splitters.concavities import Concavities, local_concavities
from cellgauge.methods.splitters.contours import straight_line
from cellgauge.methods.splitters.cutting import Piece, depth_setting, split_by_cuts
from cellgauge.methods.splitters.pockets import MIN_DEPTH

#: A concavity with no partner is cut straight ahead if it is this deep for its chord's reach.
_LONE_DEPTH = 0.7
#: This is enough where the image's border or an earlier cut may hide the partner.
_HIDDEN_DEPTH = 0.45


@dataclass(frozen=True)
class FarhanSettings(Settings):
    """Settings of the window search."""

    depth: float = depth_setting(0.08)
    window: float = setting(
        1.3,
        "How far a dent looks for its partner.",
        label="Longest cut",
        limits=(0.1, 5),
        unit="diameters",
        tune=(0.7, 1.0, 1.3, 1.6),
    )
    chord: float = setting(
        0.25,
        "How far along the outline, each way, a dent is measured.",
        label="Dent width",
        limits=(0.05, 2),
        unit="diameters",
        rare=True,
    )
    smallest: float = smallest_setting()


def farhan(objects: IntArray, plane: Plane, settings: FarhanSettings) -> IntArray:
    """Cut straight from each concavity to the nearest one that it faces.

    Parameters
    ----------
    objects : ndarray of int32, shape (rows, columns)
        Connected objects, which may be clumps; 0 is background.
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : FarhanSettings
        How concavities are measured, and how far each looks for a partner.

    Returns
    -------
    labels : ndarray of int32, shape (rows, columns)
        The same foreground, with an id for each cell.

    Notes
    -----
    Concavities come from local chords, so one pocket of the hull can hold several. Each looks for a
    partner in a window along its direction. The window's size and growth are ours.

    References
    ----------
    .. [1] Farhan, Yli-Harja & Niemistö, Pattern Recognit. 46:741, 2013.
    """
    reach = max(round(settings.chord * plane.diameter), 3)
    min_depth = max(settings.depth * plane.diameter, MIN_DEPTH)

    def choose(piece: Piece) -> Iterator[IntArray]:
        found = local_concavities(piece.contour, reach, min_depth)
        for first, second in found.indices[_facing_pairs(found, settings.window * plane.diameter)]:
            if piece.can_cut(first, second, settings.smallest):
                yield straight_line(piece.contour, first, second)
        for which in np.flatnonzero(found.depths > _HIDDEN_DEPTH * reach).tolist():
            first, second = found.indices[which], piece.opposite(found, which)
            is_enough = found.depths[which] > _LONE_DEPTH * reach or piece.is_hidden(second)
            if is_enough and piece.can_cut(first, second, settings.smallest):
                yield straight_line(piece.contour, first, second)

    return split_by_cuts(objects, plane, settings.depth, choose)


def _facing_pairs(found: Concavities, length: float) -> IntArray:
    """Return the (n, 2) pairs in each other's windows, in the order that growing windows meet."""
    near = scipy.spatial.KDTree(found.points).query_pairs(1.2 * length, output_type="ndarray")
    offsets = found.points[near[:, ::-1]] - found.points[near]
    inward = found.inward[near]
    ahead = (offsets * inward).sum(2)
    aside = np.abs(offsets[..., 0] * inward[..., 1] - offsets[..., 1] * inward[..., 0])
    size = np.where(ahead > 0, np.maximum(ahead, 2 * aside), np.inf).max(1)
    order = np.lexsort((*near.T, size))
    return near[order[size[order] <= length]]


FARHAN = Splitter(
    "farhan",
    "Concavity windows (Farhan)",
    "Cells form large clusters whose outline has many small, sharp dents.",
    farhan,
    FarhanSettings,
    description="straight cuts between facing concavities",
    citation="Farhan, Yli-Harja & Niemistö, Pattern Recognit. 46:741, 2013",
)
