"""The part of the dock that loads and saves the recipe."""

from pathlib import Path
from typing import TYPE_CHECKING

from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common.controls import button, row

if TYPE_CHECKING:
    from cellgauge.widgets.segment.dock import SegmentDock

_RECIPE_FILES = "Recipes (*.json)"


class RecipeButtons:
    """Load and Save."""

    def __init__(self, dock: SegmentDock) -> None:
        self._dock = dock
        self.widget = row(
            button("Load recipe…", "Take the settings of a saved recipe.", self.load),
            button("Save recipe…", "Save what the dock shows, as one file.", self.save),
        )

    def load(self, path: Path | None = None) -> None:
        """Show a saved recipe."""
        dock = self._dock
        if path := path or dock.ask_open("Load a recipe", _RECIPE_FILES):
            with dock.reporting():
                dock.recipe = Recipe.load(path)
                if not dock.runner.message.value:
                    dock.runner.message.say(f"Loaded {path.name}.")

    def save(self, path: Path | None = None) -> None:
        """Save the recipe on show; a diameter left on auto is estimated anew for each image."""
        dock = self._dock
        with dock.reporting():
            recipe = dock.recipe
            if path := path or dock.ask_save("Save the recipe", "recipe.json", _RECIPE_FILES):
                recipe.save(path)
                dock.runner.message.say(f"Saved {path.name}.")
