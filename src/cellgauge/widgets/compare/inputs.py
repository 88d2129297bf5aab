"""The layers that one press of Try all compares on, and the labels that it has made of them."""

import math
from collections.abc import Callable, Iterator, Sequence

from napari.layers import Labels, Layer

from cellgauge.core.errors import InputError
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.disputes import Answer
from cellgauge.study.comparison.live import LiveComparison, Snapshot
from cellgauge.study.examples import Example
from cellgauge.widgets.common.channels import channels_of
from cellgauge.widgets.common.layers import reference_of
from cellgauge.widgets.compare.choices import Choices
from cellgauge.widgets.compare.compared_image import ComparedImage
from cellgauge.widgets.compare.lineup import Lineup

#: Every contestant's labels stay in memory, at about two bytes a pixel.
_MOST_PIXELS = 200_000_000


class Inputs:
    """Each image is cut at the sliders when it first takes part, and stays so.

    Attributes
    ----------
    template
        The channels on which every method runs. If the recipe in use grows nuclei into whole
        cells on this image, so do they all.
    images, image_of
        The images by their layer, and by the name of each of their examples.
    """

    def __init__(self, choices: Choices, in_use: Recipe | None) -> None:
        self._choices, self._live = choices, LiveComparison()
        first = choices.compared()
        self.images = {first.layer: first}
        self.image_of: dict[str, ComparedImage] = {}
        self.template = Recipe.create(channel=first.channel)
        names = [channel.name for channel in channels_of(first.viewer, first.layer)]
        if in_use and in_use.nuclei in names and first.channel != in_use.nuclei:
            self.template = Recipe.create(channel=in_use.channel, nuclei=in_use.nuclei)

    def prepare(
        self, lineup: Lineup, answers: Sequence[Answer], in_full: bool = False
    ) -> Callable[[], Iterator[Snapshot]]:
        """Copy the labels as they are now, and return a call that any thread can compare with."""
        pairs, masks, contestants = self._pairs(lineup), lineup.masks, lineup.contestants
        methods, said = list(lineup.methods), tuple(answers)
        if (pixels := sum(math.prod(image.shape) for image in pairs)) > _MOST_PIXELS:
            raise InputError(
                f"{pixels:,} pixels are over the {_MOST_PIXELS:,} that can be compared here; work "
                "on fewer images or on the plane in view, or use cellgauge compare."
            )
        readers = {
            image: image.reader(one, masks, self._choices.is_guessed_partial(one), self.template)
            for image, one in pairs.items()
        }

        def compare() -> Iterator[Snapshot]:
            examples: list[Example] = []
            for image, read in readers.items():
                for example in read():
                    examples.append(example)
                    self.image_of[example.name] = image
            # An image on which nothing is drawn yet would count every object as false.
            drawn = [example for example in examples if example.reference.data.any()]
            yield from self._live.run(drawn or examples[:1], contestants, methods, said, in_full)

        return compare

    def state(self, lineup: Lineup) -> object:
        """Return a value that changes whenever the scores would."""
        masks, parts = lineup.masks, [(one.name, one.recipe) for one in lineup.contestants]
        state: list[object] = [parts]
        for image, reference in self._pairs(lineup).items():
            state += [image, [image.checksum(layer) for layer in masks.values()]]
            if reference is not None:
                facts, guessed = (
                    reference_of(reference),
                    self._choices.is_guessed_partial(reference),
                )
                state += [image.checksum(reference), facts.complete, dict(facts.origins), guessed]
        return state

    def watched(self, lineup: Lineup) -> list[Labels | None]:
        """List the layers whose edits change the scores."""
        return [*self._pairs(lineup).values(), *lineup.masks.values()]

    def guess_partial(self, snapshot: Snapshot) -> None:
        """Take a reference as partial where most masks lie mostly outside it."""
        references = self._choices.pairs()
        for scored in snapshot.comparison.standings.scores:
            reference = references.get(self.image_of[scored.image].layer)
            votes = [score.looks_partial for score in scored.scores.values()]
            if reference is not None and 2 * sum(votes) > len(votes):
                self._choices.guess_partial(reference)

    def notes(self, lineup: Lineup) -> list[str]:
        """Return what the user must know about how the layers were read."""
        pairs, notes = self._pairs(lineup), []
        if any(map(self._choices.is_guessed_partial, pairs.values())):
            notes.append("Few cells are drawn, so the box above was ticked.")
        if any(image.is_cropped for image in pairs):
            notes.append("The image is very large, so only the part that was in view is compared.")
        if len(pairs) < len(self._choices.pairs()):
            notes.append("A layer of masks covers one image, so only that image is compared.")
        return notes

    def _pairs(self, lineup: Lineup) -> dict[ComparedImage, Labels | None]:
        pairs = self._choices.pairs(alone=bool(lineup.masks))
        return {self._image(layer): reference for layer, reference in pairs.items()}

    def _image(self, layer: Layer) -> ComparedImage:
        if layer not in self.images:
            self.images[layer] = self._choices.compared(layer)
        return self.images[layer]
