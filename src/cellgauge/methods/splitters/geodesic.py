"""Gharipour & Liew's three-step splitter."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cellgauge.core.arrays import IntArray, grow_box
from cellgauge.core.settings import Settings, setting
from cellgauge.imaging.plane import Plane
from cellgauge.methods.splitter import Splitter
from cellgauge.methods.splitters.bottlenecks import bottlenecks
from cellgauge.methods.splitters.clumps import cell_area, smallest_setting
from cellgauge.methods.splitters.contours import running_totals
from cellgauge.methods.splitters.cutting import Piece, depth_setting, split_by_cuts
from cellgauge.methods.splitters.evidence import evidence
from cellgauge.methods.splitters.geodesic_path import geodesic_path
from cellgauge.methods.splitters.pockets import FIRST, LAST, distance, on_hull
from cellgauge.methods.splitters.symmetry import centroid, symmetry_centre

_SHORTLIST = 10
#: The highest cost (eq. 26) worth a look; across a circle it is 2/π.
_WIDEST_NECK = 0.5
#: The paper's α is 1/(image extent), and its images are about this many cells across.
_EXTENT = 12


@dataclass(frozen=True)
class GeodesicSettings(Settings):
    """Settings of the three-step splitter."""

    evidence: float = setting(
        1.3,
        "How clear the dents and the dark seam must be before a cut; lower cuts more.",
        label="Caution in cutting",
        limits=(-5, 5),
        tune=(0.7, 0.9, 1.1, 1.3, 1.5, 1.8),
    )
    depth: float = depth_setting(0.04)
    smallest: float = smallest_setting(0.35)
    area_ratio: float = setting(
        0.1,
        "A piece under half a typical cell must have this share of the other piece's area.",
        label="Most uneven cut",
        limits=(0, 1),
        rare=True,
    )
    chord_ratio: float = setting(
        2.0,
        "A cut is at most this many times as long as the widest dent's mouth.",
        label="Longest cut",
        limits=(0.1, 100),
        rare=True,
    )
    solidity: float = setting(
        0.92,
        "An object that fills less of its convex hull is a clump.",
        label="Clump if less convex",
        limits=(0, 1),
        rare=True,
    )
    offset: float = setting(
        0.06,
        "An object whose centre of symmetry lies further from its centroid is a clump.",
        label="Clump if off-centre",
        limits=(0, 10),
        unit="diameters",
        rare=True,
    )
    darkness: float = setting(
        2.0,
        "How strongly a cut seeks dark pixels; at 0 it keeps to one intensity, as published.",
        label="Follow dark seams",
        limits=(0, 20),
        rare=True,
    )
    contrast: float = setting(
        1.0,
        "How strongly a cut keeps to one intensity.",
        label="Follow even brightness",
        limits=(0, 20),
        rare=True,
    )


def geodesic(objects: IntArray, plane: Plane, settings: GeodesicSettings) -> IntArray:
    """Find the clumps, choose a pair of points in each, and cut along the geodesic between them.

    Parameters
    ----------
    objects : ndarray of int32, shape (rows, columns)
        Connected objects, which may be clumps; 0 is background.
    plane : Plane
        The image, scaled from 0 to 1, with its cell diameter and noise.
    settings : GeodesicSettings
        Which objects are clumps, which cuts are allowed, and what a path costs.

    Returns
    -------
    labels : ndarray of int32, shape (rows, columns)
        The same foreground, with an id for each cell.

    Notes
    -----
    The steps are those of section 2.3 of the paper. By default a cut also needs evidence, since
    cutting every clump halves lobed nuclei, and it prefers dark pixels. ``evidence=-5``,
    ``darkness=0`` and ``chord_ratio=1`` give the published rules.

    References
    ----------
    .. [1] Gharipour & Liew, Pattern Recognit. 58:1, 2016.
    """
    return split_by_cuts(objects, plane, settings.depth, lambda piece: choose_cuts(piece, settings))


def choose_cuts(piece: Piece, settings: GeodesicSettings) -> Iterator[IntArray]:
    """Yield the geodesic across each neck that parts two cells, the narrowest first."""
    shortlist = max(_SHORTLIST, round(2 * piece.cells))
    # The paper's first step is put off until a cut is found, since it costs most and refuses least.
    is_known_clump = False
    for _, first, second in bottlenecks(piece, _WIDEST_NECK)[:shortlist]:
        if _is_sane(piece, first, second, settings):
            cut = cut_between(piece, first, second, settings)
            if evidence(piece, first, second, cut) >= settings.evidence:
                if not (is_known_clump := is_known_clump or is_clump(piece, settings)):
                    return
                yield cut


def is_clump(piece: Piece, settings: GeodesicSettings) -> bool:
    """Say whether a piece is far from convex, or lopsided (eqs. 23 to 25)."""
    hull_area = running_totals(piece.contour[on_hull(piece.contour)])[1][-1]
    if piece.area < settings.solidity * hull_area:
        return True
    diameter = piece.clump.diameter
    centres = symmetry_centre(piece.contour, diameter), centroid(piece.contour, piece.swept)
    return math.dist(*centres) > max(settings.offset * diameter, 2)


def _is_sane(piece: Piece, first: int, second: int, settings: GeodesicSettings) -> bool:
    smaller = piece.smaller_part(first, second)
    enough = min(settings.area_ratio * (piece.area - smaller), cell_area(piece.clump.diameter) / 2)
    chords = piece.contour[piece.pockets[:, LAST]] - piece.contour[piece.pockets[:, FIRST]]
    return (
        smaller >= enough
        and piece.can_cut(first, second, settings.smallest)
        and distance(piece.contour, first, second)
        < settings.chord_ratio * np.hypot(*chords.T).max()
    )


def cut_between(piece: Piece, first: int, second: int, settings: GeodesicSettings) -> IntArray:
    """Return the geodesic between two contour points, within a patch around them."""
    ends = piece.contour[[first, second]]
    margin = 1 + round(distance(piece.contour, first, second) / 4)
    box = grow_box(tuple(map(slice, ends.min(0), ends.max(0) + 1)), margin, piece.uncut.shape)
    corner = np.array([side.start for side in box])
    return corner + geodesic_path(
        piece.clump.pixels[box],
        ends[0] - corner,
        ends[1] - corner,
        piece.uncut[box] > 0,
        extent=_EXTENT * piece.clump.diameter,
        contrast=settings.contrast,
        darkness=settings.darkness,
    )


GEODESIC = Splitter(
    "geodesic",
    "Geodesic",
    "Touching nuclei meet at a neck, and the cut should follow the dark seam between them.",
    geodesic,
    GeodesicSettings,
    description="geodesic cuts between the concavities of each clump",
    citation="Gharipour & Liew, Pattern Recognit. 58:1, 2016",
)
