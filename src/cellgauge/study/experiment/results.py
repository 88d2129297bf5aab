"""A results folder opened again, to check it, correct it and plot it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import InputError
from cellgauge.core.image import Image, as_image
from cellgauge.core.reference import Reference
from cellgauge.io.finding import natural_order
from cellgauge.io.labels import write_labels
from cellgauge.io.output import locked
from cellgauge.io.records import RECORDS_FOLDER, mask_record_path
from cellgauge.measurements.columns import Columns
from cellgauge.study.experiment.conditions import Group
from cellgauge.study.experiment.doubt import Doubt, doubts
from cellgauge.study.experiment.identity import restored_entry
from cellgauge.study.experiment.mask_record import MaskRecord, file_names
from cellgauge.study.experiment.means import CellSample, main_measurement, measurement_names
from cellgauge.study.experiment.migration import migrate
from cellgauge.study.experiment.segment_job import read_mask
from cellgauge.study.experiment.settings import RunSettings, remembered_options
from cellgauge.study.experiment.store import SUMMARY, MaskStore
from cellgauge.study.experiment.tables import load_table
from cellgauge.study.experiment.updating import measure_changes, update_results

if TYPE_CHECKING:
    from cellgauge.study.experiment.plot_data import PlotData


class ImageResult(NamedTuple):
    """An image's record, its condition and well, and how doubtful its mask is."""

    record: MaskRecord
    group: Group
    doubt: Doubt


class OpenedImage(NamedTuple):
    """An image with its mask, and with its nuclei if the cells were grown from them."""

    image: Image
    mask: Reference
    nuclei: Reference | None


class Results:
    """The results of :func:`segment_files`.

    Opening reads only the records. :meth:`refresh` and :meth:`update` take in what has changed.

    Attributes
    ----------
    folder, settings
        The results folder, and the settings of its last run.
    images
        The images that have a mask, the most doubtful first.
    failures
        Why each of the others has none, by name.

    Examples
    --------
    >>> results = Results("masks")  # doctest: +SKIP
    >>> worst = results.images[0].record  # doctest: +SKIP
    >>> image, mask, nuclei = results.read(worst)  # doctest: +SKIP
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).resolve()
        self._samples: dict[tuple[str, str, int], CellSample] = {}
        store = MaskStore(self.folder)
        if store.settings is None and holds_results(self.folder):
            with locked(self.folder):
                migrate(store := MaskStore(self.folder))
        self._take(store)

    def read(self, record: MaskRecord) -> OpenedImage:
        """Read an image with its mask as it is now."""
        entry = restored_entry(record.source, self.folder)
        image = as_image(entry.read(self.settings.axes, self.settings.spacing))
        nuclei = self.folder / file_names(record.mask)["nuclei"]
        mask = read_mask(self.folder / record.mask, image)
        return OpenedImage(image, mask, read_mask(nuclei, image) if nuclei.exists() else None)

    def cells(self, record: MaskRecord) -> Columns:
        """Return an image's measurements, an array per column."""
        return dict(load_table(self.folder, record)["cells"])

    @property
    def measurements(self) -> list[str]:
        """The columns that can be plotted; the first is the folder's choice."""
        names = measurement_names(self.cells(self._records[0])) if self._records else ["area"]
        plot = self.settings.plot
        first = plot if plot in names else main_measurement(names, self.settings.recipe.nuclei)
        return list(dict.fromkeys([first, *names]))

    def plot_data(self, measurement: str) -> PlotData:
        """Gather a measurement by condition. After a correction, only that image is read again."""
        from cellgauge.study.experiment.plot_data import PlotData  # It loads matplotlib.

        return PlotData.gather(measurement, self._records, self._groups, self._sample)

    def would_change(self, **options: Any) -> bool:
        """Tell whether these options of :meth:`update` differ from the folder's."""
        return replace(self.settings, **remembered_options(self.folder, **options)) != self.settings

    def refresh(self, **options: Any) -> bool:
        """Measure the masks that have changed, and tell whether the tables need an update.

        It takes the options of :meth:`update`, and is the quick first half of that.
        """
        chosen = remembered_options(self.folder, **options)
        if "conditions" in chosen:
            chosen["conditions"].check([record.image for record in self._records])
        with locked(self.folder):
            store = MaskStore(self.folder)
            store.use_settings(replace(store.settings or self.settings, **chosen))
            self._take(store, *measure_changes(store))
        return not (self.folder / SUMMARY).exists()

    def update(self, **options: Any) -> list[str]:
        """Write the tables, the figure and the report for the masks as they are, and return notes.

        The options are ``conditions``, ``plot`` and ``references``, as for :func:`segment_files`.
        """
        with locked(self.folder):
            self.refresh(**options)
            return update_results(MaskStore(self.folder))

    def _take(
        self,
        store: MaskStore,
        records: list[MaskRecord] | None = None,
        failures: dict[str, str] | None = None,
    ) -> None:
        if store.settings is None:
            raise InputError(f"{self.folder} holds no results.")
        if records is None:
            records = [record for record in store.records.values() if not record.is_left_out]
        self.settings: RunSettings = store.settings
        self.failures = self.settings.failures | (failures or {})
        self._records = sorted(records, key=lambda record: natural_order(record.image))
        self._groups = self.settings.conditions.groups([one.image for one in self._records])
        judged = zip(self._records, doubts(self._records, self._groups), strict=True)
        images = (ImageResult(one, self._groups[one.image], doubt) for one, doubt in judged)
        self.images = sorted(images, key=lambda image: -image.doubt.score)

    def _sample(self, record: MaskRecord, measurement: str, size: int) -> CellSample:
        key = record.table, measurement, size
        if key not in self._samples:
            self._samples[key] = CellSample.of(self.cells(record), measurement, size)
        return self._samples[key]


def holds_results(folder: Path) -> bool:
    """Tell whether ``segment`` has written masks to a folder."""
    return any((folder / RECORDS_FOLDER).glob("[!.]*.json"))


def result_mask(path: PathLike) -> Path | None:
    """Return the results folder in which this file is a mask, if it is one."""
    file = Path(path).resolve()
    for folder in file.parents:
        name = file.relative_to(folder).as_posix().removeprefix("_nuclei/")
        if mask_record_path(folder, name).exists():
            return folder
    return None


def save_correction(path: PathLike, labels: Reference) -> None:
    """Replace a mask of a results folder, and bring that folder's tables up to date."""
    write_labels(path, labels)
    if folder := result_mask(path):
        Results(folder).update()
