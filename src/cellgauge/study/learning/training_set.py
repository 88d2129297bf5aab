"""All that was drawn, read once, with what the starting recipe makes of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from cellgauge.core.arrays import BoolArray, IntArray
from cellgauge.core.errors import InputError
from cellgauge.core.progress import steps
from cellgauge.metrics.verdict import looks_partial
from cellgauge.network.model import Model, default_model
from cellgauge.recipe.cache import Memo, StageCache
from cellgauge.recipe.frame import Frame
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.batch import Failure
from cellgauge.study.examples import Example, ReadOptions, Source
from cellgauge.study.learning.provenance import learnt_cells
from cellgauge.study.learning.regions import DrawnRegion, drawn_regions
from cellgauge.study.learning.supervision import Supervision
from cellgauge.study.match_errors import MatchErrors

#: Learning holds about this many drawn pixels, and leaves further images out.
_MOST_PIXELS = 40_000_000
#: Settings that act after the network, and so would shift what it has learnt.
_LEARNT_SETTINGS = ("edge", "method.sensitivity", "split.splitting")


class TrainingSet:
    """The drawn regions of some images, ready to learn from and to be scored on.

    Attributes
    ----------
    taught, errors, judges
        For each region: what it teaches, the starting recipe's errors at its sites, and which of
        those sites that recipe has not learnt from already.
    model
        The weights from which learning goes on.
    may_move_edge
        Whether ``edge`` is free, and acts on the drawn outlines rather than on their nuclei.
    """

    def __init__(
        self, sources: Sequence[Source], options: ReadOptions, start: Recipe, fixed: Collection[str]
    ) -> None:
        self._start, self._cache = start, StageCache()
        self._grows = start.nuclei is not None
        if self._grows and (start.cell_settings.ring or start.channel is None):
            raise InputError("Rings cannot learn; give the channel that shows the whole cells.")
        self.model = (start.cell_model if self._grows else start.model) or default_model()
        self._template = start if self._grows else _for_learning(start, fixed)
        self.may_move_edge = not self._grows and "edge" not in map(start.full_name, fixed)
        self.taught: list[Supervision] = []
        self.errors: list[MatchErrors] = []
        self.judges: list[BoolArray] = []
        self.failures: list[Failure] = []
        self.notes: tuple[str, ...] = ()
        self.looks_partial = False
        self._cell_sizes: list[float] = []
        for done, source in enumerate(steps(sources)):
            if sum(each.image.labels.size for each in self.taught) > _MOST_PIXELS:
                self.notes += (f"It used a random {done} of the {len(sources)} images.",)
                break
            try:
                for example in source.examples(options):
                    self._add(example)
            except InputError as error:
                self.failures.append(Failure(source.name, str(error)))
        if self.failures and not self.taught:
            raise InputError(
                self.failures[0].reason if len(sources) == 1 else str(self.failures[0])
            )
        self.cells = sum(each.region.cells for each in self.taught)
        self.images = len({id(each.region.example) for each in self.taught})
        if not self.cells:
            raise InputError("The reference holds no cell to learn from; draw about ten.")

    def recipe_with(self, model: Model) -> Recipe:
        """Return the recipe that runs a model which has learnt from these regions."""
        regions = (each.region for each in self.taught)
        boxes = [(r.example.fingerprint, box) for r in regions for box in r.drawn_boxes()]
        model = replace(model, learnt_from=tuple(dict.fromkeys([*self.model.learnt_from, *boxes])))
        if not self._grows:
            return replace(self._template, model=model)
        size = {"cells.size": float(np.median(self._cell_sizes))}
        return replace(self._template, cell_model=model).with_settings(size)

    def segmenter(self, recipe: Recipe) -> Callable[[DrawnRegion], IntArray]:
        """Return a function that runs a recipe on a region."""
        return lambda region: region.segment(recipe, self._cache).labels

    def errors_of(self, recipe: Recipe) -> MatchErrors:
        """Return a recipe's errors at all the sites, whether or not it has learnt from them."""
        segment, regions = self.segmenter(recipe), (each.region for each in self.taught)
        return MatchErrors.joined([region.errors(segment(region)) for region in regions])

    def _add(self, example: Example) -> None:
        for region in drawn_regions(example):
            found = region.segment(self._start, self._cache)
            errors = region.errors(found.labels)
            if example.reference.complete is True and looks_partial(example.evaluate(found.labels)):
                self.looks_partial = True
            diameter = region.diameter or found.diameter
            if self._grows and region.diameter:
                self._cell_sizes.append(float(np.clip(diameter / found.diameter, 0.2, 20)))
            elif not self._grows:
                diameter = self._template.common.diameter_for(diameter.__float__)
            sized = self._template.with_settings({"diameter": max(diameter, 2), "rescale": False})
            if self._grows:
                sized = sized.with_settings({"log": False})
            memo = Memo(self._cache, example)
            frame = Frame.calibrate(example.image.data, sized, memo, found.anisotropy)
            self.taught.append(Supervision.of(region, frame.sample, frame.z_step, found.labels))
            self.errors.append(errors)
            places = region.sites + region.corner
            self.judges.append(~learnt_cells(self._start, example.fingerprint, places))


def _for_learning(start: Recipe, fixed: Collection[str]) -> Recipe:
    """Return the starting recipe with the network as its method and splitter."""
    kept = {start.full_name(name) for name in fixed}
    recipe = start if start.declared_method.uses_model else start.with_method("auto")
    if recipe.split not in ("auto", "none"):
        recipe = recipe.with_splitter("auto")
    reset = {name: 0 for name in _LEARNT_SETTINGS if name in recipe.specs and name not in kept}
    return recipe.with_settings(reset | {"background": "auto"})
