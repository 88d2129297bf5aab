"""What the dock says of a result."""

from dataclasses import replace

from cellgauge.core.image import Image
from cellgauge.recipe.pipeline import Segmentation
from cellgauge.recipe.recipe import Recipe


def describe_extras(recipe: Recipe) -> str:
    """Say what a recipe holds that has no box in the form: learned weights, and ranges to keep."""
    sentences = ["It has learnt from drawn cells."] * bool(recipe.model or recipe.cell_model)
    for column, low, high in recipe.keep:
        ends = (
            f"{word} {end:g}" for word, end in (("from", low), ("up to", high)) if end is not None
        )
        sentences.append(f"It keeps {column} {' '.join(ends)}.")
    return " ".join(sentences)


def describe(result: Segmentation, recipe: Recipe, image: Image) -> tuple[str, list[str]]:
    """Return a sentence on what was found, and any on what the user should check."""
    is_said = any("inverted" in note for note in image.notes)  # The reader notices that too.
    doubts = [
        *image.notes,
        *replace(result, looks_inverted=result.looks_inverted and not is_said).notes,
    ]
    if not (count := int(result.labels.max())):
        return "No cells were found. Try another method, or give the diameter.", doubts
    cells = f"{count:,} cell{'s' * (count != 1)}"
    found = f"Found up to {cells} a frame" if "T" in result.axes else f"Found {cells}"
    sized = "about" if recipe.nuclei is None else "with nuclei about"
    size = "" if recipe.common.diameter else f", {sized} {result.diameter:.0f} px across"
    doubts += ["If the mask looks wrong, type the diameter."] * result.scale_in_doubt
    return f"{found}{size}.", doubts
