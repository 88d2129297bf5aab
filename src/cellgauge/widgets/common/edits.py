"""Following the edits to a Labels layer, and making edits that Ctrl+Z undoes in one step."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari.layers import Labels

from cellgauge.core.arrays import Box, IntArray
from cellgauge.core.errors import InputError
from cellgauge.widgets.common.controls import timer

#: Between them these cover strokes, fills, undo, redo, new data and a reference's changed facts.
_EVENTS = ("paint", "labels_update", "set_data", "data", "metadata")
#: Undo on a hidden layer and writes in place send no event at all.
_POLL_MS = 1000


class EditWatcher:
    """Calls back soon after a layer may have changed, and once a second for silent changes.

    Some events come before the pixels change and some mean no change, so the callback compares
    the array with its own copy.
    """

    def __init__(self, callback: Callable[[], object]) -> None:
        self._layers: list[Labels] = []
        self._soon, self._poll = timer(callback), timer(callback, _POLL_MS, repeats=True)

    def watch(self, *layers: Labels | None) -> None:
        """Follow these layers and no others; with none, stop."""
        for emitter in self._emitters():
            emitter.disconnect(self._schedule)
        self._layers = [layer for layer in layers if layer is not None]
        for emitter in self._emitters():
            emitter.connect(self._schedule)
        if self._layers:
            self._poll.start()
        else:
            self._poll.stop()
            self._soon.stop()

    def _emitters(self) -> list[Any]:
        return [getattr(layer.events, name) for layer in self._layers for name in _EVENTS]

    def _schedule(self, event: object = None) -> None:
        if not self._soon.isActive():
            self._soon.start()


def write_patch(layer: Labels, box: Box, patch: IntArray) -> None:
    """Make a box of the layer equal ``patch``, as one undo step, widening a dtype that would wrap.

    The box has a slice for every axis of the layer; ``patch`` may leave out axes of length one.
    """
    if layer.multiscale or not hasattr(layer.data, "__setitem__") or hasattr(layer.data, "dask"):
        raise InputError(f"The layer {layer.name} is read-only; edit a copy of it.")
    if patch.max(initial=0) > np.iinfo(layer.data.dtype).max:
        # The history stays valid, since the pixels that it refers to keep their values.
        layer.data = np.asarray(layer.data).astype(np.int32 if patch.max() < 2**31 else np.int64)
    before = np.asarray(layer.data[box])
    after = patch.reshape(before.shape)
    changed = np.nonzero(before != after)
    if not len(changed[0]):
        return
    if not layer.visible:  # napari writes wrong values to a layer that it has never shown.
        layer.visible = True
    indices = tuple(at + side.start for at, side in zip(changed, box, strict=True))
    with layer.block_history():
        layer.data_setitem(indices, after[changed].astype(layer.data.dtype))
