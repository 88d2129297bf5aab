"""Who competes in the dock: the methods, other recipes, and Labels layers."""

from collections.abc import Callable
from functools import partial
from itertools import count

from magicgui.widgets import PushButton
from napari.layers import Labels, Layer
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QMenu

from cellgauge.methods.registry import METHODS
from cellgauge.plots.colours import CONTESTANT_COLOURS
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.comparison.attempts import Contestant
from cellgauge.study.lineup import method_names, named_recipes
from cellgauge.study.tuned_recipe import TunedRecipe
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import labels_layers

TUNED = "tuned"


class Lineup:
    """The contestants, and the menu that adds to them. It calls ``on_change`` after a choice.

    Attributes
    ----------
    methods
        The names of the rows that are plain methods.
    """

    def __init__(
        self, dock: Dock, reference: Callable[[], Layer | None], on_change: Callable[[], object]
    ) -> None:
        self._dock, self._reference, self._on_change = dock, reference, on_change
        self.methods: list[str] = []
        self.baselines = False
        self._template: Recipe | None = None
        self._recipes: dict[str, Contestant] = {}
        self._files: dict[str, Recipe] = {}
        self._masks: list[Labels] = []
        self._colours: dict[str, str] = {}
        self.button = PushButton(text="Add rivals", tooltip="Rank more methods, recipes or masks.")
        self.button.max_width = 110
        self._menu = QMenu(self.button.native)
        self._menu.aboutToShow.connect(self._list)
        self.button.native.setMenu(self._menu)

    @property
    def masks(self) -> dict[str, Labels]:
        """The Labels layers that compete, each under a name that no recipe has."""
        present, taken = labels_layers(self._dock.viewer), {*METHODS, *self._recipes, TUNED}
        return {
            layer.name + " (layer)" * (layer.name.partition(" + ")[0] in taken): layer
            for layer in self._masks
            if layer in present and layer is not self._reference()
        }

    @property
    def contestants(self) -> list[Contestant]:
        """Every row. A recipe stays the same object, by which its labels are kept."""
        masks = self.masks.items()
        layers = [Contestant(name, None, one.name, self._colour(name)) for name, one in masks]
        return [*self._recipes.values(), *layers]

    def start(self, template: Recipe, in_use: Recipe | None) -> None:
        """Enter each method on the channels of ``template``, and the recipe in use if it is new."""
        self._template, self._recipes = template, {}
        self._enter_methods()
        plain = [template, *(one.recipe for one in self._recipes.values())]
        if in_use is not None and in_use not in plain:
            self.enter("learned" if in_use.model or in_use.cell_model else "yours", in_use)
        for name, recipe in self._files.items():
            self.enter(name, recipe)

    def enter(self, name: str, recipe: Recipe) -> None:
        """Add a recipe, in place of any of that name."""
        self._recipes[name] = Contestant(name, recipe, colour=self._colour(name))

    def keep_only(self, finished: dict[str, Contestant]) -> None:
        """Drop what Cancel cut off, so that it does not start again with the next edit."""
        self._recipes = {name: one for name, one in self._recipes.items() if name in finished}
        self.methods = []

    def toggle_mask(self, layer: Labels) -> None:
        """Let a Labels layer join the comparison, or leave it."""
        others = [other for other in self._masks if other is not layer]
        self._masks = others if layer in self._masks else [*others, layer]
        self._on_change()

    def toggle_baselines(self) -> None:
        """Add the methods that Gharipour & Liew compare with, or take them out."""
        self.baselines = not self.baselines
        self._enter_methods()
        self._on_change()

    def add_file(self) -> None:
        """Ask for a saved recipe, and add it."""
        if path := self._dock.ask_open("Add a recipe", "Recipes (*.json)"):
            with self._dock.reporting():
                names = (f"{path.stem} {n}".removesuffix(" 1") for n in count(1))
                taken = {*METHODS, *self._recipes, *self._files, TUNED}
                name = next(one for one in names if one not in taken)
                self._files[name] = TunedRecipe.load(path)
                self.enter(name, self._files[name])
                self._on_change()

    def _enter_methods(self) -> None:
        if self._template is not None:
            wanted = dict(named_recipes(self._template, method_names(baselines=self.baselines)))
            for name in set(self._recipes).intersection(METHODS).difference(wanted):
                del self._recipes[name]
            for name, recipe in wanted.items():
                if name not in self._recipes:
                    self.enter(name, recipe)
            self.methods = list(wanted)

    def _colour(self, name: str) -> str:
        unused = CONTESTANT_COLOURS[len(self._colours) % len(CONTESTANT_COLOURS)]
        return self._colours.setdefault(name, unused)

    def _list(self) -> None:
        self._menu.clear()
        self._add_entry("The papers' baseline methods", self.toggle_baselines, self.baselines)
        self._add_entry("A saved recipe…", self.add_file)
        self._menu.addSection("Another tool's masks, opened as a Labels layer")
        for layer in labels_layers(self._dock.viewer):
            if layer is not self._reference():
                self._add_entry(layer.name, partial(self.toggle_mask, layer), layer in self._masks)

    def _add_entry(self, text: str, act: Callable[[], object], ticked: bool | None = None) -> None:
        action = QAction(text.replace("&", "&&"), self._menu)
        action.setCheckable(ticked is not None)
        action.setChecked(bool(ticked))
        action.triggered.connect(lambda: act())
        self._menu.addAction(action)
