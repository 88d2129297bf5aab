"""Keeping a mask's features table filled with its measurements."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from napari.components import ViewerModel
from napari.layers import Labels, Layer

from cellgauge.core.errors import InputError
from cellgauge.core.image import Image
from cellgauge.measurements.columns import Columns
from cellgauge.measurements.table import measure_columns
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.channels import all_channels
from cellgauge.widgets.common.controls import timer
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.slicing import LayerPart

#: On a mask: the names of the features that are measurements, and so are replaced after an edit.
_MEASURED_KEY = "cellgauge measured"
#: Measuring waits for a pause this long, so that it never holds up the brush.
_PAUSE_MS = 150
#: Ids may leave this many blank rows in the features table.
_MAX_BLANK_ROWS = 10_000


class Subject(NamedTuple):
    """A mask, with the image under it and its nuclei if they are in the viewer."""

    mask: LayerPart
    image: LayerPart | None
    nuclei: LayerPart | None

    @classmethod
    def of(cls, viewer: ViewerModel, mask: LayerPart, image: Layer | None = None) -> Subject:
        """Take the image that the mask was made on, else the given one, else any that fits."""
        pictures = layers.image_layers(viewer)
        parent = [p for p in pictures if p.unique_id == mask.layer.metadata.get(layers.PARENT_KEY)]
        name = mask.layer.metadata.get(layers.NUCLEI_KEY)
        nuclei = [layer for layer in layers.labels_layers(viewer) if layer.name == name]

        def first_that_fits(candidates: list[Any]) -> LayerPart | None:
            parts = (LayerPart.under(viewer, layer, mask.axes) for layer in candidates if layer)
            return next((part for part in parts if part.shape == mask.shape), None)

        return cls(mask, first_that_fits([*parent, image, *pictures]), first_that_fits(nuclei))

    def channels(self, viewer: ViewerModel) -> Image | None:
        """Return the image in all its channels."""
        return None if self.image is None else all_channels(viewer, self.image)


def frame_in_view(viewer: ViewerModel, mask: Labels) -> LayerPart:
    """Slice a mask to the plane or volume in view, within which its ids are unique."""
    letters = layers.leading_axes(mask, guess_channels=False)
    if "Z" not in letters and "?" in letters:
        letters = "Z".join(letters.rsplit("?", 1))
    return LayerPart.of(viewer, mask, letters.replace("T", "."))


class LiveMeasurements:
    """Measures a mask in the background after each edit, and puts the result in its features.

    Attributes
    ----------
    mask, subject, columns
        The layer that is followed, what was last measured, and the table.
    """

    def __init__(self, dock: Dock, on_change: Callable[[], object] = lambda: None) -> None:
        self.mask: Labels | None = None
        self.subject: Subject | None = None
        self.columns: Columns = {}
        self.runner = dock.new_runner()
        self._viewer, self._on_change = dock.viewer, on_change
        self._image: Layer | None = None
        self._checksums: object = None
        self._emitters: list[Any] = []
        self._pause = timer(self._measure, _PAUSE_MS, dock.native)

    def follow(self, mask: Labels | None, image: Layer | None = None) -> None:
        """Follow this mask and no other; call it again when layers come or go."""
        for emitter in self._emitters:
            emitter.disconnect(self._postpone)
        if mask is not self.mask:
            self.runner.abandon()
            self.subject, self.columns, self._checksums = None, {}, None
        self.mask, self._image, self._emitters = mask, image, []
        self._pause.stop()
        if mask is not None:
            name = mask.metadata.get(layers.NUCLEI_KEY)
            nuclei = [layer for layer in layers.labels_layers(self._viewer) if layer.name == name]
            self._emitters = [
                getattr(layer.events, event)
                for layer in (mask, *nuclei)
                for event in ("paint", "set_data", "data", "metadata", "scale", "units")
            ]
            for emitter in self._emitters:
                emitter.connect(self._postpone)
            self._pause.start()

    def _postpone(self, event: object) -> None:
        self._pause.start()

    def _measure(self) -> None:
        mask, viewer = self.mask, self._viewer
        if mask is None or mask not in viewer.layers:
            return
        subject = Subject.of(viewer, frame_in_view(viewer, mask), self._image)
        labels, nuclei = subject.mask.reference(), subject.nuclei and subject.nuclei.data
        image, known = None, self._checksums
        with suppress(InputError):  # An image that cannot be read costs only its own columns.
            image = subject.channels(viewer)
        # napari also sends events when nothing has changed: on zooming, or on a new colormap.
        facts = subject, labels.spacing, labels.unit, getattr(image, "channel_names", None)

        def work() -> tuple[object, Columns | None]:
            checksums = facts, _checksum(labels.data), _checksum(nuclei)
            is_new = checksums != known
            return checksums, measure_columns(labels, image, nuclei=nuclei) if is_new else None

        def show(result: tuple[object, Columns | None]) -> None:
            self._checksums, columns = result
            if columns is not None:
                self.subject, self.columns = subject, columns
                _set_features(mask, columns)
                self._on_change()

        self.runner.submit(work, show, "Measuring…")


def _checksum(labels: Any) -> int | None:
    """Hash labels in memory; lazy ones cannot be edited."""
    return zlib.crc32(np.ascontiguousarray(labels)) if isinstance(labels, np.ndarray) else None


def _set_features(mask: Labels, columns: Columns) -> None:
    """Replace the measurements among a layer's features, and keep any others."""
    table = pd.DataFrame(columns).set_index("label")
    # napari's table takes a row's number for its label, so ids that are absent get blank rows.
    if (rows := int(columns["label"].max(initial=0)) + 1) - len(table) <= _MAX_BLANK_ROWS:
        table = table.astype(float).reindex(range(rows))
    old = mask.features.set_index("index") if "index" in mask.features else mask.features
    others = old.drop(columns=[*mask.metadata.get(_MEASURED_KEY, ()), *table], errors="ignore")
    mask.metadata[_MEASURED_KEY] = tuple(table)
    mask.features = table.join(others).rename_axis("index").reset_index()
