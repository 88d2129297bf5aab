"""Taking over a results folder that release 0.1.0 wrote, which knew files by their times."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cellgauge.core.errors import InputError
from cellgauge.core.image import as_image, channel_names, single_channel
from cellgauge.io.entries import ImageEntry
from cellgauge.io.labels import read_labels
from cellgauge.io.records import (
    RECORDS_FOLDER,
    digest,
    file_digest,
    load_record,
    mask_record_path,
    save_record,
    stamp,
)
from cellgauge.measurements.table import measure_columns
from cellgauge.recipe.recipe import Recipe
from cellgauge.study.experiment import identity
from cellgauge.study.experiment.contact_sheet import is_thumbnail_of
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.segment_job import table_summary
from cellgauge.study.experiment.settings import RunSettings
from cellgauge.study.experiment.store import RECIPE, VERSIONS, MaskStore, table_path

if TYPE_CHECKING:
    from cellgauge.study.experiment.matching import ImageState


def migrate(store: MaskStore) -> None:
    """Rewrite the old records. Their images are identified when a run next reads them."""
    folder = store.folder
    current = {mask_record_path(folder, mask) for mask in store.records}
    paths = sorted(set((folder / RECORDS_FOLDER).glob("[!.]*.json")) - current)
    olds = [old for old in map(load_record, paths) if "mask_stamp" in old]
    if olds and store.settings is None and (settings := _old_settings(folder)):
        sources = {str(Path(old["source"]).parents[old["image"].count("/")]) for old in olds}
        store.settings = replace(settings, inputs=sorted(sources))
        store.settings.save_recipe(folder)
        store.settings.save(folder)
    for old in olds:
        table = digest(repr((old["mask"], old["settings"], old["mask_stamp"])))
        kept = {name: old[name] for name in ("cells", "thumbnail", "source_stamp")}
        save_record(table_path(folder, table), kept)
        content = file_digest(folder / old["mask"]) if _is_untouched(folder, old) else ""
        source = identity.absolute_path(old["source"], folder)
        entry = ImageEntry(old["image"], old["mask"].removesuffix(".tif"), source, files=(source,))
        record = MaskRecord(
            image=old["image"],
            mask=old["mask"],
            source=identity.stored_entry(entry, folder),
            recipe=store.settings.recipe_id if store.settings else "",
            channels=[store.settings and store.settings.recipe.channel, None],
            written={"mask": content},
            measured={"mask": content, "nuclei": None},
            table=table,
            diameter=old["diameter"],
            **table_summary(old["cells"]),
        )
        store.save(record)


def recognise_old_images(
    folder: Path,
    records: Sequence[MaskRecord],
    images: Mapping[str, ImageEntry],
    states: Mapping[str, ImageState],
    axes: str | None,
) -> list[MaskRecord]:
    """Give old records the hash of their image, which is known by its thumbnail.

    The candidates are the image of the same name, and files with the old size and time.
    """
    if all(record.pixels for record in records):
        return list(records)
    by_stamp: dict[str, list[str]] = {}
    for mask in states:
        by_stamp.setdefault(str(stamp(images[mask].path)), []).append(mask)

    def recognised(record: MaskRecord) -> MaskRecord:
        old = load_record(table_path(folder, record.table))
        for mask in (record.mask, *by_stamp.get(str(old.get("source_stamp")), ())):
            if old and mask in states and _shows(old["thumbnail"], images[mask], axes):
                return replace(record, pixels=states[mask].pixels)
        return record

    return [record if record.pixels else recognised(record) for record in records]


def _old_settings(folder: Path) -> RunSettings | None:
    with suppress(InputError, OSError, ValueError, KeyError):
        options = json.loads((folder / VERSIONS).read_bytes())
        recipe = replace(Recipe.load(folder / RECIPE), channel=options["channel"])
        return RunSettings(recipe, axes=options["axes"], spacing=options["spacing"])
    return None


def _is_untouched(folder: Path, old: dict[str, Any]) -> bool:
    """Tell whether a mask has its old size, and every cell its old area and centre."""
    mask = folder / old["mask"]
    if old["is_corrected"] or not mask.exists() or [mask.stat().st_size] != old["mask_stamp"][:1]:
        return False
    with suppress(InputError):
        now = measure_columns(read_labels(mask))
        return all(
            now[name].shape == old["cells"][name].shape
            and np.allclose(now[name], old["cells"][name], rtol=0, atol=1e-3)
            for name in ("label", "area", "row", "column")
        )
    return False


def _shows(picture: Any, entry: ImageEntry, axes: str | None) -> bool:
    with suppress(InputError):
        image = as_image(entry.read(axes))
        for index in range(len(channel_names(image))):
            pixels = single_channel(image, channel=index).data
            if is_thumbnail_of(picture, pixels[tuple(size // 2 for size in pixels.shape[:-2])]):
                return True
    return False
