"""One measurement of an experiment, gathered for its plot."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cellgauge.core.progress import steps
from cellgauge.plots.conditions import ConditionPoints
from cellgauge.study.experiment.conditions import Group
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.means import CellSample, ConditionMean, condition_means

#: The plot draws about this many cells, an equal number from each image. The means use all.
_CELLS_DRAWN = 6000
_FEWEST_PER_IMAGE = 5


@dataclass(frozen=True, eq=False)
class PlotData:
    """The points of each condition, and the image and cell behind each point.

    Attributes
    ----------
    replicate
        What a replicate is: ``"well"`` or ``"image"``.
    """

    measurement: str
    replicate: str
    means: dict[str, ConditionMean]
    points: list[ConditionPoints]
    _members: dict[str, list[tuple[MaskRecord, Group, CellSample]]]

    @classmethod
    def gather(
        cls,
        measurement: str,
        records: Sequence[MaskRecord],
        groups: Mapping[str, Group],
        sample: Callable[[MaskRecord, str, int], CellSample],
    ) -> Self:
        """Gather a measurement; ``sample(record, measurement, size)`` reads it for one image."""
        size = max(_CELLS_DRAWN // max(len(records), 1), _FEWEST_PER_IMAGE)
        images = [(r, groups[r.image], sample(r, measurement, size)) for r in steps(records)]
        means = condition_means((group, cells.total) for _, group, cells in images)
        members = {name: [one for one in images if one[1].condition == name] for name in means}
        points = [
            ConditionPoints(
                name,
                np.concatenate([cells.values for *_, cells in members[name]]),
                np.array(list(found.replicates.values())),
                found.interval,
            )
            for name, found in means.items()
        ]
        replicate = "well" if any(group.well for group in groups.values()) else "image"
        return cls(measurement, replicate, means, points, members)

    def locate(self, condition: int, is_cell: bool, index: int) -> tuple[MaskRecord, int | None]:
        """Return a point's image, or its well's first, and a cell's row in that image's table."""
        name = self.points[condition].name
        members = self._members[name]
        if not is_cell:
            replicate = list(self.means[name].replicates)[index]
            return next(
                record for record, group, _ in members if group.replicate == replicate
            ), None
        return [(record, int(row)) for record, _, cells in members for row in cells.rows][index]
