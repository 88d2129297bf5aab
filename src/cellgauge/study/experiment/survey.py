"""How a folder of images is understood, before anything runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from cellgauge.core.arrays import format_shape
from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image, as_image, channel_names
from cellgauge.io.entries import ImageEntry
from cellgauge.io.sources import list_images
from cellgauge.study.experiment.conditions import Conditions, some_of
from cellgauge.study.experiment.means import in_order

#: Headers are read for this many images, spread over the folder.
_SAMPLED = 12
_MOST_CONDITIONS_NAMED = 6


@dataclass(frozen=True)
class Survey:
    """A folder's images, the channels of the first, and sentences that describe them."""

    images: list[ImageEntry]
    channels: tuple[str, ...]
    sentences: list[str]

    @classmethod
    def of(
        cls,
        inputs: Sequence[PathLike],
        conditions: Conditions,
        pattern: str | None = None,
        channel_files: str | None = None,
        axes: str | None = None,
    ) -> Self:
        """List the images and read a few headers. Arguments are as in :func:`segment_files`."""
        images, notes = list_images(inputs, pattern, channel_files)
        headers, errors = [], []
        for entry in images[:: -(-len(images) // _SAMPLED)]:
            try:
                headers.append(as_image(entry.open(axes)))
            except InputError as error:
                errors.append(error)
        if not headers:
            raise errors[0]
        names = [entry.name for entry in images]
        notes += conditions.check(names)
        kinds = [kind for kind, _ in Counter(map(_described, headers)).most_common()]
        count = f"{len(images):,} image{'s' * (len(images) != 1)}"
        first = (
            f"{count} of {kinds[0]}."
            if len(kinds) == 1
            else f"{count}, some of {kinds[0]} and some of {kinds[1]}."
        )
        return cls(images, channel_names(headers[0]), [first, _grouping(conditions, names), *notes])


def _described(image: Image) -> str:
    sizes = dict(zip(str(image.axes), image.shape, strict=True))
    parts = [f"{format_shape((sizes['Y'], sizes['X']))} px"]
    if image.spacing and image.unit:
        parts[0] += f" at {image.spacing[-1]:.3g} {image.unit}"
    parts += [f"{sizes[a]} {word}" for a, word in (("Z", "planes"), ("T", "frames")) if a in sizes]
    if len(names := channel_names(image)) > 1:
        parts.append(f"{len(names)} channels" + f" ({some_of(names)})" * bool(image.channel_names))
    return ", ".join(parts)


def _grouping(conditions: Conditions, names: list[str]) -> str:
    groups = conditions.groups(names).values()
    replicates = Counter(condition for condition, _ in {(g.condition, g.replicate) for g in groups})
    del replicates[""]
    if not replicates:
        return "No conditions."
    unit = "wells" if any(group.well for group in groups) else "images"
    listed = [f"{name} ({replicates[name]})" for name in in_order(replicates)]
    more = ", …" * (len(listed) > _MOST_CONDITIONS_NAMED)
    return f"Conditions, with their {unit}: {', '.join(listed[:_MOST_CONDITIONS_NAMED])}{more}."
