"""The Images dock: choose a position, scene or well, and say which files are channels."""

from pathlib import Path

from magicgui.widgets import LineEdit
from napari.components import ViewerModel
from napari.layers import Layer
from napari.layers._source import layer_source
from qtpy.QtWidgets import QListWidget

from cellgauge.core.atomic import PathLike
from cellgauge.io.entries import ImageEntry
from cellgauge.io.formats import IMAGE_SUFFIXES
from cellgauge.io.sources import Listing, list_images
from cellgauge.widgets.common.channel_layers import ENTRY_KEY, channel_layers
from cellgauge.widgets.common.controls import Message, button, form, row
from cellgauge.widgets.common.dock import Dock
from cellgauge.widgets.common.layers import LayerData, labels_layers, remove_layer

_IMAGE_FILES = f"Images ({' '.join(f'*{suffix}' for suffix in IMAGE_SUFFIXES)})"


class ImagesDock(Dock):
    """Lists the images of a file or folder, and shows the one that is picked."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.entries: list[ImageEntry] = []
        self._source: PathLike | list[str] | None = None
        self.summary = Message("Choose a file with several positions, or a plate's folder.")
        self.channel_files = LineEdit(
            value="auto",
            label="Channel files",
            tooltip="Read files as one image's channels: auto, or parts of their names, as in "
            "DAPI=w1,actin=w2; no keeps them apart.",
        )
        self.axes = LineEdit(label="Axes", tooltip="Such as ZYX, in place of what the file says.")
        self.axes.native.setPlaceholderText("as the file says")
        self.images = QListWidget()
        self.lay_out(
            row(
                button("File…", "List the images in a file.", self._ask_file),
                button("Folder…", "List the images in a folder or an OME-Zarr.", self._ask_folder),
            ),
            form(self.channel_files, self.axes),
            self.summary,
            stretch=False,
        )
        self.body.native.layout().addWidget(self.images, 1)
        self.images.currentRowChanged.connect(self._show_row)
        for field in self.channel_files, self.axes:
            field.native.editingFinished.connect(self._apply_fields)
        self._applied = self._fields()

    def open(self, source: PathLike | list[str]) -> None:
        """List the images of a file or folder, and show the first."""
        channel_files = self.channel_files.value or "auto"
        row = max(self.images.currentRow(), 0) if source == self._source else 0

        def show(listing: Listing) -> None:
            self._fill_list(source, listing)
            self.images.setCurrentRow(min(row, len(self.entries) - 1))

        self.runner.submit(lambda: list_images(source, None, channel_files), show, "Listing…")

    def offer(
        self, source: PathLike | list[str], listing: Listing, shown: ImageEntry | None
    ) -> None:
        """List the images of something that was dropped on napari, of which one is being shown."""
        self.runner.abandon()
        self.channel_files.value, self.axes.value = self._applied = "auto", ""
        self._fill_list(source, listing)
        if shown:
            self.images.blockSignals(True)
            self.images.setCurrentRow(self.entries.index(shown))
            self.images.blockSignals(False)

    def _fill_list(self, source: PathLike | list[str], listing: Listing) -> None:
        self.images.clear()
        self._source, self.entries = source, listing.images
        is_one_file = len({entry.path for entry in self.entries}) == 1
        self.images.addItems((is_one_file and e.position) or e.name for e in self.entries)
        name = Path(source[0] if isinstance(source, list) else source).name
        name = name.replace("_", "_\N{ZERO WIDTH SPACE}")  # So that a long one can wrap.
        count = len(self.entries)
        self.summary.say(f"{count:,} image{'s' * (count > 1)} in {name}. {' '.join(listing.notes)}")

    def _fields(self) -> tuple[str, str]:
        return self.channel_files.value, self.axes.value.strip()

    def _apply_fields(self) -> None:
        if self._fields() != self._applied:
            self._applied = self._fields()
            if self._source:
                self.open(self._source)

    def _ask_file(self) -> None:
        if path := self.ask_open("Open an image", _IMAGE_FILES):
            self.open(path)

    def _ask_folder(self) -> None:
        if path := self.ask_folder("Open a folder of images"):
            self.open(path)

    def _show_row(self, row: int) -> None:
        if row < 0:
            return
        entry, axes = self.entries[row], self._fields()[1] or None

        def read() -> tuple[list[LayerData], tuple[str, ...]]:
            image = entry.read(axes)
            return channel_layers(entry, image), image.notes

        self.runner.submit(read, lambda result: self._show(entry, *result), "Reading…")

    def _show(self, entry: ImageEntry, layers: list[LayerData], notes: tuple[str, ...]) -> None:
        files = {each.path for each in self.entries}
        earlier = [
            layer
            for layer in self.viewer.layers
            if (shown := layer.metadata.get(ENTRY_KEY))
            and files.intersection((shown.path, *shown.files))
        ]
        self._put_away(earlier)
        with layer_source(path=str(entry.path), reader_plugin="napari-cellgauge"):
            for data, options, _ in layers:
                self.viewer.add_image(data, **options)
        self.runner.message.say(" ".join(notes))

    def _put_away(self, earlier: list[Layer]) -> None:
        """Remove the last image, or only hide it if there are labels, which may belong to it."""
        if labels := labels_layers(self.viewer):
            for layer in (*earlier, *labels) if earlier else ():
                layer.visible = False
        else:
            for layer in earlier:
                remove_layer(self.viewer, layer)
