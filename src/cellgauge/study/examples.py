"""Images with their references, from arrays or from files, one time point at a time."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import scipy

from cellgauge.core.arrays import format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Image, Spacing, as_image, single_channel
from cellgauge.core.progress import unreported
from cellgauge.core.reference import Reference
from cellgauge.io.channel_files import ChannelFiles
from cellgauge.io.entries import ImageEntry, file_entry
from cellgauge.io.labels import read_labels
from cellgauge.io.sources import pair_images
from cellgauge.metrics.evaluation import Evaluation, evaluate
from cellgauge.recipe.cache import StageCache
from cellgauge.recipe.pipeline import Segmentation
from cellgauge.recipe.recipe import Recipe

LOOKS_PARTIAL = (
    "Most objects lie outside the drawn cells and count as errors; if only some cells are drawn, "
    "mark the reference as partial."
)

#: What the names of images and of references look like, where they differ.
Patterns = tuple[str | None, str | None]


@dataclass(frozen=True)
class ReadOptions:
    """How to read every image and reference; see :func:`cellgauge.evaluate`."""

    partial: bool = False
    include_border: bool = False
    axes: str | None = None
    spacing: Spacing | None = None
    channel: Channel | None = None


@dataclass(frozen=True, eq=False)
class Example:
    """One plane or volume, its reference, and other tools' masks by name.

    ``image`` is the channel on which the reference was drawn, and ``channels`` holds them all.
    """

    name: str
    image: Image
    reference: Reference
    masks: Mapping[str, Any] = field(default_factory=dict)
    condition: str = ""
    include_border: bool = False
    frame: int = 0
    channels: Image | None = None

    def pixels_for(self, recipe: Recipe) -> Image:
        """Return all the channels for a recipe that names some, and else ``image``."""
        names_none = recipe.channel is None and recipe.nuclei is None
        return self.image if names_none or self.channels is None else self.channels

    def apply(self, recipe: Recipe, cache: StageCache | None = None) -> Segmentation:
        """Run a recipe."""
        return recipe.apply(self.pixels_for(recipe), cache=cache)

    def evaluate(self, labels: Any) -> Evaluation:
        """Score labels against the reference."""
        return evaluate(labels, self.reference, include_border=self.include_border)

    @cached_property
    def fingerprint(self) -> str:
        """A digest by which the same pixels are known again, whatever their name or dtype."""
        return _fingerprint(self.image)

    def fingerprint_for(self, recipe: Recipe) -> str:
        """Return the fingerprint of the channel on which a recipe's outlines lie."""
        if recipe.outlined_channel is None or self.channels is None:
            return self.fingerprint
        return _fingerprint(single_channel(self.channels, channel=recipe.outlined_channel))


@dataclass(frozen=True, eq=False)
class Source:
    """An image, its reference and its masks, each an array or a file that is not read yet."""

    name: str
    image: Any
    reference: Any
    masks: Mapping[str, Any] = field(default_factory=dict)
    condition: str = ""

    @property
    def is_stored(self) -> bool:
        """Whether all of it is in files."""
        parts = (self.image, self.reference, *self.masks.values())
        return all(_is_path(part) or isinstance(part, ImageEntry) for part in parts)

    def stored_files(self) -> list[Path]:
        """List the files of a source that ``is_stored``."""
        image = self.image.stored_files() if isinstance(self.image, ImageEntry) else [self.image]
        return list(map(Path, (*image, self.reference, *self.masks.values())))

    def examples(self, reading: ReadOptions) -> Iterator[Example]:
        """Yield the image, or each time point of it on which something is drawn."""
        stored = file_entry(self.image) if _is_path(self.image) else self.image
        if isinstance(stored, ImageEntry):
            stored = stored.read(reading.axes)
        axes = reading.axes or getattr(stored, "axes", None) or self._implied_axes(stored)
        image = single_channel(stored, axes, reading.spacing, reading.channel)
        has_channels = np.ndim(stored) > image.ndim
        inferred = "CYX" if has_channels and np.shape(stored)[1:] == image.shape else None
        channels = as_image(stored, axes or inferred, reading.spacing)
        order = "".join(
            axis for axis in (axes or str(image.axes)).upper() if axis in str(image.axes)
        )

        def read(labels: Any) -> Any:
            with unreported():
                return (
                    read_labels(labels, np.shape(stored), axes=axes) if _is_path(labels) else labels
                )

        reference = read(self.reference)
        if not isinstance(reference, Reference):
            reference = Reference(np.asarray(reference))
        if reference.shape != tuple(image.shape[str(image.axes).index(axis)] for axis in order):
            raise InputError(
                f"The image is {format_shape(np.shape(stored))} but the reference is "
                f"{format_shape(reference.shape)}; they must cover the same pixels."
            )
        masks = {name: read(mask) for name, mask in self.masks.items()}
        with unreported():
            itself = evaluate(reference, reference, partial=reading.partial, axes=order)
        layout, is_series = itself.scoring.layout, "T" in order
        for frame in sorted({part.frame for part in itself.parts}):
            cells = layout.frame(reference, frame)
            if itself.summary.binary_reference and not reference.binary:
                cells = scipy.ndimage.label(cells)[0]
            pixels = np.asarray(image[frame]) if is_series else image.data
            yield Example(
                f"{self.name}, frame {frame}" if is_series else self.name,
                replace(image, data=pixels, axes=layout.spatial_axes),
                replace(
                    reference,
                    data=cells,
                    complete=layout.complete_in(frame),
                    binary=itself.summary.binary_reference,
                    axes=layout.spatial_axes,
                ),
                {
                    name: layout.frame(mask, frame) if np.shape(mask) == layout.shape else mask
                    for name, mask in masks.items()
                },
                self.condition,
                reading.include_border,
                frame,
                _time_point(channels, frame),
            )

    def _implied_axes(self, image: Any) -> str | None:
        if np.shape(image) == getattr(self.reference, "shape", None):
            return getattr(self.reference, "axes", None)
        return None


class Gathered(NamedTuple):
    """The sources to work on, and a sentence for each file that was left out."""

    sources: list[Source]
    unpaired: list[str]


def gather(
    images: Any,
    references: Any,
    masks: Mapping[str, Any] | None = None,
    conditions: Sequence[str] | None = None,
    patterns: Patterns = (None, None),
    channel_files: ChannelFiles | None = None,
) -> Gathered:
    """Pair images with references and masks: one of each, lists of them, or folders."""
    masks = masks or {}
    if _is_path(images) and _is_path(references):
        sources, unpaired = _from_folders(images, references, masks, patterns, channel_files)
    else:
        sources, unpaired = _from_lists(images, references, masks), []
    if conditions is not None:
        _check_count("conditions", conditions, len(sources))
        sources = [replace(s, condition=str(c)) for s, c in zip(sources, conditions, strict=True)]
    return Gathered(sources, unpaired)


def _from_lists(images: Any, references: Any, masks: Mapping[str, Any]) -> list[Source]:
    images, references = _listed(images), _listed(references)
    if not images:
        raise InputError("There are no images.")
    _check_count("references", references, len(images))
    masks = {name: _listed(given) for name, given in masks.items()}
    for name, given in masks.items():
        _check_count(f"masks of {name}", given, len(images))
    return [
        Source(
            os.fspath(image) if _is_path(image) else f"image {index + 1}",
            image,
            references[index],
            {name: given[index] for name, given in masks.items()},
        )
        for index, image in enumerate(images)
    ]


def _from_folders(
    images: Any,
    references: Any,
    masks: Mapping[str, Any],
    patterns: Patterns,
    channel_files: ChannelFiles | None,
) -> Gathered:
    """Keep the images that have a reference and every mask, so that all are judged alike."""
    pairing = pair_images(images, references, patterns, channel_files)
    others = [
        pair_images(images, tool, (patterns[0], None), channel_files) for tool in masks.values()
    ]
    partners = [{pair.name: pair.second.absolute() for pair in one.pairs} for one in others]
    sources, unpaired = [], list(pairing.unpaired)
    for pair in pairing.pairs:
        found = {name: paths.get(pair.name) for name, paths in zip(masks, partners, strict=True)}
        if lacking := [name for name, path in found.items() if path is None]:
            unpaired.append(f"{pair.name} has no mask from {' or '.join(lacking)}.")
            continue
        condition = "/".join(PurePosixPath(pair.name).parts[:-1])
        sources.append(Source(pair.name, pair.first, pair.second.absolute(), found, condition))
    if not sources:
        raise InputError("No image has both a reference and a mask from every tool.")
    return Gathered(sources, unpaired)


def _fingerprint(image: Image) -> str:
    step = 1 + max(image.shape[-2:]) // 512
    return sha256(np.asarray(image[..., ::step, ::step], "<f4").tobytes()).hexdigest()[:16]


def _time_point(image: Image, frame: int) -> Image:
    if (axis := str(image.axes).find("T")) < 0:
        return image
    data = image.data[(slice(None),) * axis + (frame,)]
    return replace(image, data=data, axes=str(image.axes).replace("T", ""))


def _listed(values: Any) -> list[Any]:
    """Tell a list of images from one image written as nested lists."""
    is_list = isinstance(values, list | tuple)
    if is_list and all(_is_path(value) or np.ndim(value) >= 2 for value in values):
        return list(values)
    return [values]


def _check_count(noun: str, values: Sequence[Any], images: int) -> None:
    if len(values) != images:
        raise InputError(f"The {noun} must be one per image: {images}, not {len(values)}.")


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)
