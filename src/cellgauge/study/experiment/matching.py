"""Matching the masks of a results folder to the images of a run, whatever happened to either."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from cellgauge.core.errors import InputError
from cellgauge.io.entries import ImageEntry
from cellgauge.io.records import REMOVED_FOLDER, file_digest
from cellgauge.study.batch import Failure
from cellgauge.study.experiment import identity
from cellgauge.study.experiment.conditions import some_of
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.migration import recognise_old_images
from cellgauge.study.experiment.settings import RunSettings
from cellgauge.study.experiment.store import MaskStore


class ImageState(NamedTuple):
    """The fields of a record that identify an image."""

    source_stamp: str
    pixels: str
    header: str


@dataclass(frozen=True)
class Identify:
    """The job that reads an image and hashes it."""

    axes: str | None
    spacing: list[float] | None

    def __call__(self, entry: ImageEntry) -> ImageState:
        """Hash the pixels even where the options do not fit them."""
        stamp, header = identity.source_stamp(entry), ""
        with suppress(InputError):
            header = identity.header_digest(entry.open(self.axes, self.spacing))
        return ImageState(stamp, identity.pixel_digest(entry.read()), header)


@dataclass
class Matching:
    """What has become of each mask's image. Finding that out changes nothing; `apply` does.

    Attributes
    ----------
    images
        By their masks' paths: the run's images, and those of earlier runs that are still there.
    added
        The masks of the latter.
    elsewhere
        Masks whose images are not the run's: on a drive that is away, or of another plate.
    """

    store: MaskStore
    images: dict[str, ImageEntry]
    added: set[str] = field(default_factory=set)
    elsewhere: list[MaskRecord] = field(default_factory=list)
    _states: dict[str, ImageState] = field(default_factory=dict)
    _found_again: list[MaskRecord] = field(default_factory=list)
    _renamed: list[tuple[MaskRecord, str]] = field(default_factory=list)
    _gone: list[MaskRecord] = field(default_factory=list)

    def find(self, settings: RunSettings, run: Callable[..., list[ImageState | Failure]]) -> None:
        """Sort the records. ``run(job, items)`` runs a job on the workers."""
        store = self.store
        inputs = [identity.absolute_path(path, store.folder) for path in settings.inputs]
        listed = {
            identity.absolute_path(path, store.folder)
            for entry in self.images.values()
            for path in (entry.path, *entry.files)
        }
        sources = {
            mask: identity.restored_entry(record.source, store.folder)
            for mask, record in store.records.items()
        }
        apart = {m for m, one in sources.items() if one.path not in listed and one.path.exists()}
        self.added = {m for m in apart - self.images.keys() if (store.folder / m).exists()}
        self.images |= {mask: sources[mask] for mask in sorted(self.added)}
        unsure = [mask for mask in self.images if not self._is_unchanged(mask)]
        loose = [r for m, r in store.records.items() if m in unsure or m not in self.images]
        if loose or store.removed_records():
            states = run(
                Identify(settings.axes, settings.spacing), [self.images[m] for m in unsure]
            )
            pairs = zip(unsure, states, strict=True)
            self._states = {m: state for m, state in pairs if isinstance(state, ImageState)}
        loose = recognise_old_images(store.folder, loose, self.images, self._states, settings.axes)
        self._found_again = [
            r for r in loose if r.mask in self._states and self._states[r.mask].pixels == r.pixels
        ]
        settled = {record.mask for record in self._found_again}
        free = {state.pixels: mask for mask, state in self._states.items() if mask not in settled}
        for record in (record for record in loose if record.mask not in settled):
            source = sources[record.mask].path
            if record.mask in apart - self.added:
                is_in_place = (store.folder / record.mask).exists()
                (self.elsewhere if is_in_place else self._gone).append(record)
            elif record.pixels in free:
                self._renamed.append((record, free[record.pixels]))
            elif (
                any(map(source.is_relative_to, inputs))
                or record.mask in self.added
                or not (store.folder / record.mask).exists()
                or (source.parent.exists() and record.mask not in self.images)
            ):
                self._gone.append(record)
            else:
                self.elsewhere.append(record)

    def apply(self) -> list[str]:
        """Let masks follow their images, take out those that have none, and say what was done."""
        store = self.store
        for record in self._found_again:
            store.save(self._record_for(record.mask, record))
        # The user may have renamed masks along with their images; those stay where they are.
        in_place = {
            mask
            for record, mask in self._renamed
            if file_digest(store.folder / mask)
            == record.measured["mask"]
            != file_digest(store.folder / record.mask)
        }
        # All are set aside before any comes back, since two images may have swapped names.
        for record, mask in self._renamed:
            store.set_aside(record, with_mask=in_place.isdisjoint((mask, record.mask)))
        gone = [record for record in self._gone if (store.folder / record.mask).exists()]
        for record in self._gone:
            store.leave_out(record)
        restored = self._restore()
        notes = {
            f"Moved to {REMOVED_FOLDER}, since their images are gone or have changed": [
                record.mask for record in gone if record.mask not in store.records
            ],
            "Corrected masks kept out of the tables, since their images are gone or have changed": [
                record.mask for record in gone if record.mask in store.records
            ],
            "Masks that followed their images to a new name or came back with them": restored,
            "Kept, although their images are not where they were": [
                record.mask for record in self.elsewhere if record.mask not in self.images
            ],
        }
        return [f"{what}: {some_of(masks)}." for what, masks in notes.items() if masks]

    def _is_unchanged(self, mask: str) -> bool:
        record, entry = self.store.records.get(mask), self.images[mask]
        return (
            record is not None
            and not record.is_left_out
            and record.source == identity.stored_entry(entry, self.store.folder)
            and record.source_stamp == identity.source_stamp(entry) != ""
        )

    def _record_for(self, mask: str, earlier: MaskRecord) -> MaskRecord:
        entry, state = self.images[mask], self._states[mask]
        return replace(
            earlier,
            image=entry.name,
            mask=mask,
            source=identity.stored_entry(entry, self.store.folder),
            run_key=earlier.run_key if earlier.header == state.header else "",
            is_left_out=False,
            **state._asdict(),
        )

    def _restore(self) -> list[str]:
        """Give each image without a mask the best one of its own that was set aside."""
        store, restored = self.store, []
        removed: dict[str, list[tuple[bool, Path, MaskRecord]]] = {}
        for place, old in store.removed_records().items():
            is_corrected = old.differs_from(store.contents(old.mask, place))
            is_current = store.settings and old.recipe == store.settings.recipe_id
            if is_corrected or is_current or not (place / old.mask).exists():
                removed.setdefault(old.pixels, []).append((is_corrected, place, old))
        for mask in self.images:
            record, state = store.records.get(mask), self._states.get(mask)
            if state is None and record is not None:  # A run may have died while restoring it.
                state = self._states[mask] = ImageState(
                    *(getattr(record, n) for n in ImageState._fields)
                )
            is_taken = (store.folder / mask).exists()
            if state is None or (is_taken and record):
                continue
            choices = removed.get(state.pixels, [])
            # A mask that the user renamed along with its image is in place, and needs its record.
            fitting = [one for one in choices if not (is_taken and (one[1] / one[2].mask).exists())]
            if fitting:
                choices.remove(best := max(fitting, key=lambda one: (one[0], one[2].mask == mask)))
                store.restore(best[1], best[2], self._record_for(mask, best[2]))
                restored.append(mask)
        return restored
