"""Teaching a folder's recipe from the patches that were corrected in its masks."""

from dataclasses import replace

from cellgauge.core.errors import InputError
from cellgauge.core.progress import span, steps, unreported
from cellgauge.io.output import locked
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.experiment import corrections
from cellgauge.study.experiment.results import Results
from cellgauge.study.experiment.settings import RunSettings, recipe_path
from cellgauge.study.experiment.store import MaskStore
from cellgauge.study.learning import learn


def learn_from_corrections(results: Results, recipe: Recipe) -> Recipe:
    """Learn from every complete patch of a folder's corrected masks, starting from a recipe.

    A run never replaces a corrected mask. So each mask that taught takes the learned recipe's
    cells here, wherever the user has not worked, and the earlier file is kept in ``_removed``.
    """
    with span(0, 0.05):
        results.refresh()
    records = (image.record for image in results.images if image.record.is_corrected)
    opened = [(record, results.read(record)) for record in records]
    opened = [(record, one) for record, one in opened if corrections.complete_boxes(one.mask)]
    if not opened:
        raise InputError("No patch is complete yet. Press Check a patch, correct it, and press K.")
    with span(0.05, 0.95):
        learned = learn(
            [one.image for _, one in opened],
            [corrections.checked_cells(one.mask) for _, one in opened],
            start=recipe,
        )
    settings = RunSettings(learned)
    with span(0.95, 1), locked(results.folder):
        store = MaskStore(results.folder)
        for record, (image, _, _) in steps(opened):
            earlier = recipe_path(results.folder, record.recipe)
            if (
                settings.recipe_id == record.recipe
                or "T" in str(image.axes)
                or not earlier.exists()
            ):
                continue
            with unreported():
                old, new = (one.apply(image).labels for one in (Recipe.load(earlier), learned))
            merged = corrections.merge_masks(old, results.read(record).mask, new)
            settings.save_recipe(results.folder)
            corrections.replace_keeping_copy(results.folder, record.mask, merged)
            store.save(replace(record, recipe=settings.recipe_id, model=settings.model_id))
    return learned
