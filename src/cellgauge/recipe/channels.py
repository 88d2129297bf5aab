"""The first step of a run: choosing the channels that it reads."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

from cellgauge.core.arrays import Box, as_sliceable
from cellgauge.core.errors import InputError
from cellgauge.core.image import (
    Channel,
    Image,
    Spacing,
    channel_index,
    reordered,
    single_channel,
)
from cellgauge.measurements.table import aligned
from cellgauge.recipe.cache import Memo
from cellgauge.recipe.stages import GIVEN_NUCLEI, Stages


@dataclass(frozen=True, eq=False)
class Channels:
    """What a run reads. All but ``image`` have the axes ``TZYX``, absent ones left out.

    Attributes
    ----------
    image
        Every channel, for measuring.
    segmented, key
        The channel that the method reads, and how it was named.
    stain
        The channel through which nuclei grow; ``None`` if they do not, or only into rings.
    seeds
        Nuclei that were given as a mask, so that the method does not run.
    """

    image: Image
    segmented: Image
    key: Hashable
    stain: Image | None = None
    seeds: Any = None

    @classmethod
    def choose(
        cls,
        stages: Stages,
        source: Any,
        axes: str | None,
        spacing: Spacing | None,
        seeds: Any,
        memo: Memo,
    ) -> Self:
        """Find a recipe's channels in an image."""
        if seeds is not None:
            mask, picture = aligned(
                as_sliceable(seeds, "The mask of nuclei"), source, axes, spacing
            )
            source, axes, spacing = picture, None, None
            seeds = reordered(mask.data, str(mask.axes), "TZYX")
        elif stages.nuclei == GIVEN_NUCLEI:
            raise InputError("This recipe grows nuclei that are given as a mask; give that mask.")

        def read(channel: Channel | None) -> Image:
            return memo.then(channel).get(lambda: single_channel(source, axes, spacing, channel))

        is_given = stages.nuclei == GIVEN_NUCLEI
        key = stages.channel if stages.nuclei is None or is_given else stages.nuclei
        if is_given and key is None and stages.cell_settings.ring:
            key = 0  # A ring needs no channel.
        segmented = read(key)
        image = aligned(segmented, source, axes, spacing)[1] or segmented
        has_stain = stages.nuclei is not None and stages.cell_settings.ring is None
        if has_stain and not is_given:
            indexes = (channel_index(image, each) for each in (stages.outlined_channel, key))
            has_stain = len(set(indexes)) > 1
        return cls(image, segmented, key, read(stages.channel) if has_stain else None, seeds)

    def part(self, time: tuple[int, ...], box: Box) -> Image:
        """Return one box of one frame, in every channel."""
        axes = str(self.image.axes)
        sides: dict[str, Any] = dict(zip(str(self.segmented.axes), (*time, *box), strict=True))
        data = self.image.data[tuple(sides.get(axis, slice(None)) for axis in axes)]
        return replace(self.image, data=data, axes=axes.replace("T", ""))


def at_time(data: Any, time: tuple[int, ...]) -> Any:
    """Return one frame of a series; a still image as it is."""
    return data[time] if time else data
