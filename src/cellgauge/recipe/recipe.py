"""The recipe: everything needed to get the same cells again."""

from dataclasses import dataclass
from typing import Any, Self

from cellgauge.core.arrays import IntArray
from cellgauge.core.atomic import PathLike
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.files import read_recipe, write_recipe
from cellgauge.recipe.pipeline import Segmentation, segment_image
from cellgauge.recipe.stages import Stages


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
        """Return an image's labels. The options are those of :meth:`apply`."""
        return self.apply(image, **options).labels

    def apply(
        self,
        image: Any,
        *,
        axes: str | None = None,
        spacing: Spacing | None = None,
        channel: Channel | None = None,
        cache: StageCache | None = None,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Segmentation:
        """Segment an image, and return the labels with the diameter and geometry behind them.

        With a ``cache``, stages that an earlier run on the same image shares are not redone.
        See :func:`cellgauge.segment` for the other arguments.
        """
        with monitored(progress, cancel):
            return segment_image(self, image, axes, spacing, channel, cache or StageCache(0))
