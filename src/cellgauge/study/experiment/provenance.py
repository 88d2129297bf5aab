"""The files that say how a run was made, and the check that they replace none of the user's."""

import json
import platform
from importlib.metadata import version
from pathlib import Path

from cellgauge import __version__
from cellgauge.core.atomic import atomic_path
from cellgauge.core.errors import InputError
from cellgauge.io.records import RECORDS_FOLDER, digest
from cellgauge.recipe.files import recipe_document
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.experiment.segment_job import SegmentJob

MEASUREMENTS = "measurements.csv"
SUMMARY = "summary.csv"
RECIPE = "recipe.json"
VERSIONS = "versions.json"

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-image", "tifffile")


def check_reports_are_ours(job: SegmentJob) -> None:
    """Refuse a folder in which a table or recipe of the user's has a name that a run writes."""
    has_records = any((job.output / RECORDS_FOLDER).glob("*.json"))
    is_new = not has_records and not (job.output / VERSIONS).exists()
    foreign = [name for name in (MEASUREMENTS, SUMMARY) if is_new and (job.output / name).exists()]
    recipe = job.output / RECIPE
    if recipe.exists() and not holds_recipe(recipe, job.recipe):
        document = _recipe_text(recipe)
        foreign += [RECIPE] * (document is None or not _receipt(job, document).exists())
    if foreign:
        raise InputError(
            f"The run would replace {job.output / foreign[0]}; move it or choose another folder."
        )


def save_provenance(job: SegmentJob) -> None:
    """Write the recipe, the options and the software's versions."""
    versions = {"cellgauge": __version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in _LIBRARIES}
    document = {"format": "cellgauge run", "version": 1, **job.geometry, "versions": versions}
    with atomic_path(job.output / VERSIONS) as draft:
        draft.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    if not holds_recipe(job.output / RECIPE, job.recipe):
        _receipt(job, json.dumps(recipe_document(job.recipe))).touch()
        job.recipe.save(job.output / RECIPE)


def holds_recipe(path: Path, recipe: Recipe) -> bool:
    """Tell whether a file already gives this recipe; it may be the very file that a run read."""
    try:
        return recipe_document(Recipe.load(path)) == recipe_document(recipe)
    except InputError:
        return False


def _recipe_text(path: Path) -> str | None:
    try:
        return json.dumps(json.loads(path.read_bytes()))
    except OSError, ValueError:
        return None


def _receipt(job: SegmentJob, document: str) -> Path:
    """Name the empty file which shows that a run, not the user, wrote this recipe."""
    return job.output / RECORDS_FOLDER / f"{digest(document)}.recipe"
