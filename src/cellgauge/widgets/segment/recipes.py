"""The part of the dock that loads and saves the recipe, and runs it on a folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QMessageBox

from cellgauge.recipe.recipe import Recipe
from cellgauge.widgets.common.controls import button, row

if TYPE_CHECKING:
    from cellgauge.widgets.segment.dock import SegmentDock

_FAILURES_SHOWN = 3
_RECIPE_FILES = "Recipes (*.json)"


class RecipeButtons:
    """The recipe buttons.

    Attributes
    ----------
    runner
        Runs a folder. It is apart from the dock's runner, whose job any preview replaces.
    """

    def __init__(self, dock: SegmentDock) -> None:
        self._dock = dock
        self.runner = dock.new_runner()
        self._run = button("Run on folder…", "Segment every image in a folder.", self.run_on_folder)
        self.widget = row(
            button("Load…", "Take the settings of a saved recipe.", self.load),
            button("Save…", "Save what the dock shows, as one file.", self.save),
            self._run,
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

    def run_on_folder(self, images: Path | None = None, output: Path | None = None) -> None:
        """Segment a folder with the recipe, as ``cellgauge segment`` does."""
        from cellgauge.study.experiment import segment_files

        with self._dock.reporting():
            recipe, geometry = self._dock.recipe, self._dock.geometry()
            images = images or self._dock.ask_folder("The folder of images")
            output = images and (output or self._ask_output(images))
            if images and output:
                self._run.enabled = False
                self.runner.submit(
                    lambda: segment_files(recipe, [images], output, **geometry),
                    lambda run: self.runner.message.say(
                        "\n".join(map(str, [run, *run.failures[:_FAILURES_SHOWN]]))
                    ),
                    f"Segmenting {images.name}…",
                    on_end=lambda: setattr(self._run, "enabled", True),
                )

    def _ask_output(self, images: Path) -> Path | None:
        beside = images.parent / f"{images.name}_results"
        box = QMessageBox(self._dock.native)
        box.setWindowTitle("Run on folder")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"The masks and tables will go in\n{beside}")
        box.setDefaultButton(run := box.addButton("Run", QMessageBox.ButtonRole.AcceptRole))
        elsewhere = box.addButton("Elsewhere…", QMessageBox.ButtonRole.ActionRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.exec()
        if box.clickedButton() is elsewhere:
            return self._dock.ask_folder("The folder for the results")
        return beside if box.clickedButton() is run else None
