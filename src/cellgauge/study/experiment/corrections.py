"""Corrected masks as references: what they teach, and how they take in a better recipe."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from cellgauge.core.arrays import BoolArray, Box, IntArray
from cellgauge.core.reference import Reference
from cellgauge.io.labels import write_labels
from cellgauge.io.output import writing_to
from cellgauge.io.records import REMOVED_FOLDER, file_digest


def complete_boxes(mask: Reference) -> tuple[Box, ...]:
    """Return the patches of a corrected mask in which the user has checked every cell."""
    return () if isinstance(mask.complete, bool) else mask.complete


def checked_cells(mask: Reference) -> Reference:
    """Keep the cells that reach into those patches; the others are still the recipe's."""
    ids = np.unique(mask.data[_within(complete_boxes(mask), mask.shape)])
    return replace(mask, data=np.where(np.isin(mask.data, ids), mask.data, 0))


def merge_masks(old: IntArray, corrected: Reference, new: IntArray) -> Reference:
    """Carry a user's work over to a new mask of the same plane or volume.

    Parameters
    ----------
    old, corrected
        The mask as a recipe made it, and as the user left it.
    new
        The mask that another recipe makes.

    Returns
    -------
    Reference
        The user's cells and background wherever they edited or marked a patch complete, and the
        new cells elsewhere. A new cell that lies mostly in the former is dropped.
    """
    touched = (old != corrected.data) | _within(complete_boxes(corrected), old.shape)
    ids = np.setdiff1d(np.union1d(old[touched], corrected.data[touched]), [0])
    is_theirs = touched | np.isin(corrected.data, ids)
    areas = np.bincount(new.ravel())
    numbers = np.arange(len(areas), dtype=corrected.dtype)
    is_taken = np.isin(numbers, ids)
    numbers[is_taken] = max(len(areas), ids.max(initial=0) + 1) + np.arange(is_taken.sum())
    numbers[2 * np.bincount(new[is_theirs], minlength=len(areas)) > areas] = 0
    origins = {cell: origin for cell, origin in corrected.origins.items() if cell in ids}
    return replace(
        corrected, data=np.where(is_theirs, corrected.data, numbers[new]), origins=origins
    )


def replace_keeping_copy(folder: Path, mask: str, labels: Reference) -> None:
    """Write a mask of a results folder, and keep the file that it replaces."""
    path = folder / mask
    if content := file_digest(path):
        copy = folder / REMOVED_FOLDER / f"{path.stem[:100]} {content[:6]}.tif"
        with writing_to(copy):
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
    write_labels(path, labels)


def _within(boxes: tuple[Box, ...], shape: tuple[int, ...]) -> BoolArray:
    inside = np.zeros(shape, bool)
    for box in boxes:
        inside[box] = True
    return inside
