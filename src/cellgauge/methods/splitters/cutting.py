"""Cutting a clump again and again, for the splitters that choose cuts on the contour.

Cuts are erased from one shared mask and only the contours beside them are traced anew, so a cut
costs as much as a perimeter, not an area.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cellgauge.core.arrays import FloatArray, IntArray
from cellgauge.core.progress import checkpoint
from cellgauge.core.settings import setting
from cellgauge.imaging.kernels import kernel
from cellgauge.imaging.plane import Plane
from cellgauge.methods.splitters.clumps import SMALLEST_PIECE, Clump, cell_area, split_clumps
from cellgauge.methods.splitters.concavities import Concavities
from cellgauge.methods.splitters.contours import running_totals, stays_inside, trace
from cellgauge.methods.splitters.gaps import Gaps
from cellgauge.methods.splitters.pockets import find_pockets

#: A dent within this many diameters of the image's border may be cut short by it.
_BY_BORDER = 0.15
#: A piece with the area of this many cells is large.
_LARGE = 20


class Piece(NamedTuple):
    """A clump, or a part of it that has at least one pocket.

    Attributes
    ----------
    clump
        The clump that it lies in.
    uncut
        The clump's mask less the cuts so far, as 0 and 1.
    contour, lengths, swept
        See :mod:`~cellgauge.methods.splitters.contours`.
    pockets, depths
        See :mod:`~cellgauge.methods.splitters.pockets`.
    """

    clump: Clump
    uncut: IntArray
    contour: IntArray
    lengths: FloatArray
    swept: FloatArray
    pockets: IntArray
    depths: FloatArray

    @property
    def area(self) -> float:
        """The area within the contour."""
        return float(self.swept[-1])

    @property
    def cells(self) -> float:
        """The area in typical cells."""
        return self.area / cell_area(self.clump.diameter)

    def smaller_part(self, first: int, second: int) -> float:
        """Return the area of the smaller side of a straight cut between two contour points."""
        first, second = sorted((first, second))
        (r0, c0), (r1, c1) = self.contour[first].tolist(), self.contour[second].tolist()
        part = float(self.swept[second] - self.swept[first]) + (c1 * r0 - c0 * r1) / 2
        return min(part, self.area - part)

    def can_cut(self, first: int, second: int, smallest: float) -> bool:
        """Say whether a straight cut stays inside and leaves ``smallest`` cells on each side.

        A side that reaches the image's border may be smaller, since the rest of it is unseen.
        """
        cells = self.smaller_part(first, second) / cell_area(self.clump.diameter)
        if cells < SMALLEST_PIECE or not stays_inside(self.uncut, self.contour, first, second):
            return False
        return cells >= smallest or self._shorter_arc_meets_border(*sorted((first, second)))

    def _shorter_arc_meets_border(self, first: int, second: int) -> bool:
        arc = self.contour[first:second]
        if 2 * len(arc) > len(self.contour):
            arc = np.concatenate([self.contour[second:], self.contour[:first]])
        return bool((arc == 0).any() or (arc + 1 == self.uncut.shape).any())

    def opposite(self, found: Concavities, which: int) -> int:
        """Return the contour point that a concavity points at; itself if there is none."""
        offsets, inward = self.contour - found.points[which], found.inward[which]
        ahead, aside = offsets @ inward, offsets @ (inward[1], -inward[0])
        crossings = np.flatnonzero((ahead > 1.5) & (np.abs(aside) <= 0.75))
        return int(crossings[ahead[crossings].argmin()] if len(crossings) else found.indices[which])

    def is_hidden(self, index: int) -> bool:
        """Say whether a contour point lies on a cut or by the image's border, hiding a dent."""
        row, column = self.contour[index].tolist()
        around = slice(max(row - 1, 0), row + 2), slice(max(column - 1, 0), column + 2)
        mask = self.clump.mask
        # The box has a margin, so the mask reaches its side only at the image's border.
        sides = mask[0], mask[-1], mask[:, 0], mask[:, -1]
        away = row, len(mask) - 1 - row, column, mask.shape[1] - 1 - column
        near = _BY_BORDER * self.clump.diameter
        if any(gap <= near and side.any() for gap, side in zip(away, sides, strict=True)):
            return True
        return bool(mask[around].all() and not self.clump.holes[around].any())


#: Yields the cuts that it would make, best first, each as 8-connected pixels.
Chooser = Callable[[Piece], Iterator[IntArray]]


def depth_setting(default: float) -> Any:
    """Declare the depth of the shallowest dent that counts."""
    return setting(
        default,
        "Shallower dents in an outline are ignored.",
        label="Shallowest dent",
        limits=(0, 1),
        unit="diameters",
        tune=tuple(round(default * factor, 3) for factor in (0.5, 0.7, 1, 1.5, 2)),
    )


def split_by_cuts(objects: IntArray, plane: Plane, depth: float, choose: Chooser) -> IntArray:
    """Cut each clump, then its parts, while pockets over ``depth`` diameters lead to a cut."""
    min_depth = depth * plane.diameter
    return split_clumps(objects, plane, min_depth, lambda clump: _divide(clump, min_depth, choose))


def whole_piece(clump: Clump, min_depth: float) -> Piece:
    """Describe a clump before any cut."""
    uncut = clump.mask.astype(np.int32)
    row, column = divmod(int(clump.mask.argmax()), uncut.shape[1])
    return _describe(clump, uncut, trace(uncut, row, column, 0, 1), min_depth)


def _describe(clump: Clump, uncut: IntArray, contour: IntArray, min_depth: float) -> Piece:
    return Piece(clump, uncut, contour, *running_totals(contour), *find_pockets(contour, min_depth))


def _divide(clump: Clump, min_depth: float, choose: Chooser) -> IntArray | None:
    whole = whole_piece(clump, min_depth)
    uncut, waiting, rounds = whole.uncut, [whole], 0
    gaps = Gaps(clump) if clump.holes.any() else None
    traced = np.zeros_like(uncut)
    smallest = SMALLEST_PIECE * cell_area(clump.diameter)
    while waiting:
        checkpoint()
        piece = waiting.pop()
        if not len(piece.pockets):
            continue
        cuts = (gaps and gaps.open(uncut, piece.contour)) or _next_cuts(piece, choose)
        if not cuts:
            continue
        rounds += 1
        contours = _erase(uncut, np.concatenate(list(map(_four_connected, cuts))), traced, rounds)
        parts = [_describe(clump, uncut, contour, min_depth) for contour in contours]
        # Every part is smaller than its piece, which is what ends the loop.
        waiting += [part for part in parts if 2 * smallest <= part.area < piece.area]
    return uncut if rounds else None


def _next_cuts(piece: Piece, choose: Chooser) -> list[IntArray]:
    """Take the best cut; in a large piece, every cut that is too far from a better one to clash.

    Peeling a sheet of cells one cut at a time would take quadratic time.
    """
    if piece.cells < _LARGE:
        return list(islice(choose(piece), 1))
    cuts: list[IntArray] = []
    claimed: set[tuple[int, ...]] = set()
    for cut in choose(piece):
        checkpoint()
        squares = set(map(tuple, (cut // (piece.clump.diameter / 2)).astype(int).tolist()))
        if claimed.isdisjoint(squares):
            cuts.append(cut)
            claimed |= {(r + i, c + j) for r, c in squares for i in (-1, 0, 1) for j in (-1, 0, 1)}
    return cuts


def _four_connected(cut: IntArray) -> IntArray:
    """Add a pixel to each diagonal step, so that no later cut can slip through it."""
    return np.concatenate([cut, np.stack([cut[:-1, 0], cut[1:, 1]], axis=1)])


@kernel
def _erase(uncut: IntArray, cut: IntArray, traced: IntArray, stamp: int) -> list[IntArray]:
    """Erase a cut's pixels, and return the contours beside them."""
    height, width = uncut.shape
    for step in range(len(cut)):
        uncut[cut[step, 0], cut[step, 1]] = 0
    contours = []
    for step in range(len(cut)):
        for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            row, column = cut[step, 0] + right, cut[step, 1] - down
            within = 0 <= row < height and 0 <= column < width
            if within and uncut[row, column] and traced[row, column] != stamp:
                contour = trace(uncut, row, column, down, right)
                for index in range(len(contour)):
                    traced[contour[index, 0], contour[index, 1]] = stamp
                contours.append(contour)
    return contours
