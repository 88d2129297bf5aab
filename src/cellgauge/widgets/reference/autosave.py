"""Writing unsaved edits to their recovery files, off the UI thread."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from cellgauge.core.errors import InputError
from cellgauge.core.reference import Reference
from cellgauge.editing.recovery import fingerprint
from cellgauge.io.labels import write_labels
from cellgauge.widgets.common.controls import timer
from cellgauge.widgets.reference.edited_layer import EditedLayer, SaveState

_TICK_MS = 500
#: After each check the writer rests this many times as long, so large layers stay responsive.
_REST = 4


class Autosave:
    """Checks each layer twice a second, since some edits send no event."""

    def __init__(self, on_error: Callable[[str], object]) -> None:
        self.layers: list[EditedLayer] = []
        self._on_error = on_error
        # Python waits for this thread when it exits, so a last write is never cut short.
        self._writer = ThreadPoolExecutor(1, "cellgauge recovery")
        self._job: Future[float] | None = None
        self._timer = timer(self._tick, _TICK_MS, repeats=True)
        self._timer.start()

    def flush(self) -> Future[float]:
        """Bring every recovery file up to date, in the background."""
        states = [(edited.state, edited.reference) for edited in self.layers if edited.is_in_memory]
        self._job = self._writer.submit(_update_all, states)
        return self._job

    def close(self) -> None:
        """Write what is unsaved, and stop."""
        self._timer.stop()
        self.flush()
        self._writer.shutdown()

    def _tick(self) -> None:
        if self._job and not self._job.done():
            return
        try:
            is_rested = self._job is None or time.monotonic() >= self._job.result()
        except (InputError, OSError) as error:
            self._on_error(f"Edits cannot be kept for recovery, so save often. {error}")
            is_rested = True
        if is_rested and self.layers:
            self.flush()


def _update_all(states: list[tuple[SaveState, Reference]]) -> float:
    """Return the time at which to check again."""
    start = time.monotonic()
    for state, reference in states:
        _update(state, reference)
    return start + (1 + _REST) * (time.monotonic() - start)


def _update(state: SaveState, reference: Reference) -> None:
    if state.recovery_file is None:
        return
    current = fingerprint(reference)
    if current == state.saved:
        state.recovery_file.unlink(missing_ok=True)
    elif current != state.recovered or not state.recovery_file.exists():
        # The user goes on editing, so what is written and what is remembered must be one copy.
        snapshot = replace(reference, data=reference.data.copy())
        write_labels(state.recovery_file, snapshot)
        state.recovered = fingerprint(snapshot)
