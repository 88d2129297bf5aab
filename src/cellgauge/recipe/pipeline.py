"""Running the stages over an image."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cellgauge.core.arrays import IntArray
from cellgauge.core.image import Channel, Spacing, single_channel
from cellgauge.imaging.calibration import calibrate
from cellgauge.imaging.components import fill_own_holes, label, label_pieces
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.stages import Stages
from cellgauge.segmentation import METHODS
from cellgauge.splitting import SPLITTERS


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Labels, with the diameter (in pixels) that made them and their geometry."""

    labels: IntArray
    diameter: float
    axes: str
    spacing: tuple[float, ...] | None
    unit: str | None


def segment_image(
    stages: Stages,
    source: Any,
    axes: str | None,
    spacing: Spacing | None,
    channel: Channel | None,
    cache: StageCache,
) -> Segmentation:
    """Segment one plane."""
    image = single_channel(source, axes, spacing, channel)
    common, method = stages.common, METHODS[stages.method]
    plane = calibrate(np.asarray(image), common.diameter, common.log)
    if common.diameter is None:
        plane = calibrate(
            np.asarray(image), method.estimate_diameter(plane.pixels, plane.noise), common.log
        )
    area = common.smallest_area(plane.diameter)
    found = method.run(plane, stages.method_settings)
    objects = label(found, area, common.fill_holes) if found.dtype == bool else label_pieces(found)
    cells = SPLITTERS[stages.split].run(objects, plane, stages.split_settings)
    cells = label_pieces(fill_own_holes(cells) if common.fill_holes else cells, area)
    return Segmentation(cells, plane.diameter, str(image.axes), image.spacing, image.unit)
