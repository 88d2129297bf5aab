"""The recipe: everything needed to get the same cells again."""

from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Self

import numpy as np

from cellgauge.core.arrays import Box, IntArray
from cellgauge.core.atomic import PathLike
from cellgauge.core.image import Channel, Image, Spacing, reordered
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.recipe.cache import Memo, StageCache
from cellgauge.recipe.channels import Channels
from cellgauge.recipe.files import read_recipe, write_recipe
from cellgauge.recipe.pipeline import Segmentation, run_stages
from cellgauge.recipe.stages import GIVEN_NUCLEI, Stages


@dataclass(frozen=True)
class Recipe(Stages):
    """A method, a splitter and all their settings, as a value that can be run and saved.

    Examples
    --------
    >>> Recipe.create("otsu", "none", min_area=201).settings["min_area"]
    201
    """

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a recipe from a JSON file."""
        return read_recipe(cls, path)

    def save(self, path: PathLike) -> None:
        """Write the recipe, with every setting spelt out, to a JSON file."""
        write_recipe(self, path)

    def run(self, image: Any, **options: Any) -> IntArray:
        """Return labels that lie on the image, axis for axis. Options are as in :meth:`apply`."""
        found = self.apply(image, **options)
        own_axes = options.get("axes") or (image.axes if isinstance(image, Image) else None)
        return reordered(found.labels, found.axes, (own_axes or found.axes).upper())

    def apply(
        self,
        image: Any,
        *,
        axes: str | None = None,
        spacing: Spacing | None = None,
        channel: Channel | None = None,
        nuclei: Any = None,
        region: Box | None = None,
        tile: int | None = None,
        cache: StageCache | None = None,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Segmentation:
        """Segment an image, and return the labels with the diameter and geometry behind them.

        Parameters
        ----------
        region : pair of slices, optional
            Segment only this box of a 2D image, on the calibration of the whole.
        tile : int, optional
            Work in tiles of this side. By default only planes over 20 Mpx are tiled.
        cache : StageCache, optional
            Stages that an earlier run on the same image shares are not redone.

        See :func:`cellgauge.segment` for the other arguments.
        """
        stages, seeds = self if channel is None else replace(self, channel=channel), None
        if is_mask(nuclei):
            seeds, nuclei = nuclei, GIVEN_NUCLEI if self.nuclei is None else None
        if nuclei is not None:
            stages = replace(stages, nuclei=nuclei)
        geometry = str(axes), None if spacing is None else tuple(np.ravel(spacing))
        memo = Memo(cache or StageCache(0), image).then(*geometry)
        with monitored(progress, cancel):
            channels = Channels.choose(stages, image, axes, spacing, seeds, memo)
            return run_stages(stages, channels, memo, tile, region)


def is_mask(nuclei: Any) -> bool:
    """Tell nuclei that are given as a mask from the name or index of their channel."""
    return not isinstance(nuclei, str | Number | None)
