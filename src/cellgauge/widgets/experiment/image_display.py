"""The layers of the image on show, and the saving of its corrections."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image as ImageLayer
from napari.layers import Labels

from cellgauge.core.arrays import Box, IntArray
from cellgauge.core.atomic import atomic_path
from cellgauge.core.reference import Reference
from cellgauge.io.labels import write_labels
from cellgauge.measurements.columns import Columns
from cellgauge.study.experiment.corrections import complete_boxes, replace_keeping_copy
from cellgauge.study.experiment.identity import restored_entry
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.results import OpenedImage
from cellgauge.study.experiment.segment_job import segmented_channels
from cellgauge.widgets.common import layers
from cellgauge.widgets.common.channel_layers import channel_layers
from cellgauge.widgets.common.controls import timer
from cellgauge.widgets.common.edits import EditWatcher

#: Edits are saved after a pause this long.
_PAUSE_MS = 400
#: A picked cell fills about this part of the view's width.
_CELL_SHARE = 0.2


class ImageDisplay:
    """Shows one image of a results folder at a time. Edits to its mask save themselves.

    Attributes
    ----------
    channels, nuclei, mask
        Its layers. They stay from image to image where they can, since napari is slow to add and
        remove them.
    """

    def __init__(self, viewer: ViewerModel, save: Callable[[], object]) -> None:
        self._viewer, self._save = viewer, save
        self.record: MaskRecord | None = None
        self.channels: list[ImageLayer] = []
        self.segmented_channel: ImageLayer | None = None
        self.nuclei: Labels | None = None
        self.mask: Labels | None = None
        self._file: MaskFile | None = None
        self._look: object = None
        self._pause = timer(save, _PAUSE_MS)
        self._watcher = EditWatcher(self._pause.start)

    def show(self, folder: Path, record: MaskRecord, opened: OpenedImage, **metadata: Any) -> None:
        """Put an image and its masks in place of the last. Call :meth:`save` first."""
        self.release()
        image, mask, nuclei = opened
        look = (
            image.shape,
            image.dtype,
            image.axes,
            image.spacing,
            image.channel_names,
            nuclei is None,
        )
        own = [layer for layer in (self.mask, self.nuclei, *self.channels) if layer is not None]
        if look != self._look or not all(layer in self._viewer.layers for layer in own):
            for layer in filter(self._viewer.layers.__contains__, own):
                layers.remove_layer(self._viewer, layer)
            self.channels, self.nuclei, self.mask = [], None, None
        self._look, stem = look, Path(record.mask).stem
        self._show_channels(channel_layers(restored_entry(record.source, folder), image))
        outlined, _ = segmented_channels(image, *record.channels)
        self.segmented_channel = self.channels[min(outlined, len(self.channels) - 1)]
        if nuclei is not None:
            self.nuclei = self._show_labels(self.nuclei, nuclei, f"{stem} nuclei", {})
            self.nuclei.editable = False
            metadata[layers.NUCLEI_KEY] = self.nuclei.name
        self._file = MaskFile(folder, record.mask, mask)
        self.mask = self._show_labels(
            self.mask,
            replace(mask, data=mask.data.copy(), complete=_as_shown(mask)),
            f"{stem} {'mask' if nuclei is None else 'cells'}",
            {layers.SAVE_KEY: self._save, **metadata},
        )
        self.record = record
        self._watcher.watch(self.mask)
        self._viewer.reset_view()

    def save(self) -> bool:
        """Write the mask if it has changed, and tell whether it had."""
        self._pause.stop()
        if self.mask is None or self._file is None:
            return False
        labels = layers.reference_of(self.mask)
        return self._file.save(replace(labels, complete=_as_saved(labels)))

    def go_to_cell(self, cells: Columns, row: int) -> None:
        """Zoom in on a cell of the table, and select its id."""
        if (layer := self.mask) is None:
            return
        viewer = self._viewer
        place = [cells[name][row] for name in ("frame", "plane", "row", "column") if name in cells]
        for axis, index in enumerate(place[:-2]):
            layers.move_slider(viewer, layer, axis, round(index))
        layer.selected_label = int(cells["label"][row])
        viewer.scene.camera.center = tuple(layers.data_to_world(viewer, layer, place)[-2:])
        width = max(cells["diameter"][row], 10) * abs(layer.scale[-1])
        viewer.scene.camera.zoom = _CELL_SHARE * min(viewer.canvas.size) / width

    def forget_removed(self) -> None:
        """Save and let go of a mask that the user has removed from the viewer."""
        if self.mask is not None and self.record and self.mask not in self._viewer.layers:
            self._save()
            self.release()

    def release(self) -> None:
        """Stop saving; the layers stay as ordinary ones."""
        self._watcher.watch()
        self._pause.stop()
        if self.mask is not None:
            self.mask.metadata.pop(layers.SAVE_KEY, None)
        self.record = self._file = None

    def _show_channels(self, wanted: list[layers.LayerData]) -> None:
        if not self.channels:
            self.channels = [self._viewer.add_image(data, **options) for data, options, _ in wanted]
            return
        for layer, (data, options, _) in zip(self.channels, wanted, strict=True):
            layer.metadata, layer.data, layer.name = options["metadata"], data, options["name"]
            if limits := options.get("contrast_limits"):
                layer.contrast_limits = limits

    def _show_labels(
        self, layer: Labels | None, labels: Reference, name: str, metadata: dict[str, Any]
    ) -> Labels:
        if layer is None:
            under = self.segmented_channel
            return layers.add_labels_on(self._viewer, under, labels, name, metadata=metadata)
        mode = layer.mode
        layer.editable = False  # This clears the history, which would undo into the new image.
        layer.data, layer.name, layer.editable = labels.data, name, True
        layer.mode = mode
        facts = {layers.REFERENCE_KEY: layers.reference_facts(labels)}
        layer.metadata = layer.metadata | facts | metadata
        return layer


class MaskFile:
    """A mask's file while it is being edited."""

    def __init__(self, folder: Path, name: str, labels: Reference) -> None:
        self._folder, self._name = folder, name
        self._opened = self._saved = labels.data, complete_boxes(labels)
        self._first_content = self._content = (folder / name).read_bytes()

    def save(self, labels: Reference) -> bool:
        """Write the labels unless they are saved already, and tell whether they were written."""
        path, state = self._folder / self._name, (labels.data, complete_boxes(labels))
        if _is_same(state, self._saved):
            return False
        if path.exists() and path.read_bytes() != self._content:  # Another program has saved it.
            replace_keeping_copy(self._folder, self._name, labels)
        elif _is_same(state, self._opened):  # With every edit undone, it is no correction.
            with atomic_path(path) as draft:
                draft.write_bytes(self._first_content)
        else:
            write_labels(path, labels)
        self._saved, self._content = (labels.data.copy(), state[1]), path.read_bytes()
        return True


def _is_same(
    first: tuple[IntArray, tuple[Box, ...]], second: tuple[IntArray, tuple[Box, ...]]
) -> bool:
    return first[1] == second[1] and np.array_equal(first[0], second[0])


def _whole(labels: Reference) -> tuple[Box]:
    return (tuple(slice(0, size) for size in labels.shape),)


def _as_shown(labels: Reference) -> bool | tuple[Box, ...]:
    """In a file, a mask is complete unless it has boxes. On show, that would mean checked."""
    boxes = complete_boxes(labels)
    return boxes == _whole(labels) or boxes or False


def _as_saved(labels: Reference) -> bool | tuple[Box, ...]:
    return _whole(labels) if labels.complete is True else labels.complete or True
