"""Work off the UI thread, with progress, Cancel and plain messages."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from magicgui.widgets import Container, ProgressBar, PushButton
from napari.utils.notifications import notification_manager
from qtpy.QtCore import QTimer

from cellgauge.core.errors import Cancelled, InputError
from cellgauge.core.progress import monitored
from cellgauge.widgets.common.controls import Message, row

_TICK_MS = 3
#: Work that ends sooner never shows the bar, so a live preview does not flicker.
_TICKS_BEFORE_BAR = 50


@dataclass
class _Job:
    work: Callable[[], Any]
    on_result: Callable[[Any], object]
    message: str
    on_end: Callable[[], object] | None
    stop: Event = field(default_factory=Event)
    results: SimpleQueue[Any] = field(default_factory=SimpleQueue)
    error: Exception | None = None
    fraction: float = 0.0
    ticks: int = 0

    def run(self) -> None:
        _RUNNING.set(self)
        try:
            with monitored(lambda done: setattr(self, "fraction", done), self.stop.is_set):
                outcome = self.work()
                for result in outcome if isinstance(outcome, Iterator) else [outcome]:
                    self.results.put(result)
        except Cancelled:
            pass
        except Exception as error:
            self.error = error


_RUNNING: ContextVar[_Job] = ContextVar("job")


def deliver_early(result: Any) -> None:
    """From within a runner's work, hand over a result while the work goes on."""
    _RUNNING.get().results.put(result)


class Runner(Container):
    """A dock's status line, and the one job that runs behind it. The latest request wins."""

    def __init__(self) -> None:
        self.message = Message()
        self.cancel_button = PushButton(text="Cancel")
        self._bar = ProgressBar(max=100)
        self._controls = row(self._bar, self.cancel_button)
        super().__init__(widgets=[self.message, self._controls], labels=False)
        self.margins = (0, 0, 0, 0)
        self._controls.hide()
        self._job: _Job | None = None
        self._thread: Thread | None = None
        self._started: _Job | None = None
        self._timer = QTimer(self.native)
        self._timer.timeout.connect(self._tick)
        self.cancel_button.clicked.connect(self.cancel)

    @property
    def busy(self) -> bool:
        """Whether a job is waiting, running or still to be delivered."""
        return self._job is not None

    def submit(
        self,
        work: Callable[[], Any],
        on_result: Callable[[Any], object],
        message: str = "",
        on_end: Callable[[], object] | None = None,
    ) -> None:
        """Run ``work`` in a thread, and give its result to ``on_result`` on the UI thread.

        Core calls inside ``work`` report progress and obey Cancel without being told. If it
        returns an iterator, each item is a result. ``on_end`` follows, however the job ends,
        unless a newer request replaces it; then nothing more of it is delivered.
        """
        self.abandon()
        self._job = _Job(work, on_result, message, on_end)
        self._timer.start(_TICK_MS)
        self._start_if_free()

    def cancel(self) -> None:
        """Stop the job as the Cancel button does."""
        if job := self._job:
            self.abandon()
            self.message.say("Cancelled.")
            if job.on_end:
                job.on_end()

    def abandon(self) -> None:
        """Stop the job silently, and deliver nothing more of it."""
        if self._job:
            self._job.stop.set()
        self._job = None
        self._timer.stop()
        self._controls.hide()

    def wait(self) -> None:
        """Block until the job, and any that follows from it, has been delivered."""
        while self._job:
            if self._thread:
                self._thread.join()
            self._tick()

    def stop_work(self) -> None:
        """Tell the thread to stop without touching widgets, which may be gone."""
        if self._job:
            self._job.stop.set()

    def _start_if_free(self) -> None:
        # A replaced job ends at its next checkpoint; waiting for it keeps jobs from piling up.
        if self._job and self._job is not self._started and not self._is_working():
            self._started = self._job
            self._thread = Thread(target=self._job.run, name="cellgauge", daemon=True)
            self._thread.start()

    def _is_working(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _tick(self) -> None:
        self._start_if_free()
        job = self._job
        if job is None:
            return
        job.ticks += 1
        if job.ticks == _TICKS_BEFORE_BAR:
            self.message.say(job.message)
            self._controls.show()
        self._bar.value = round(100 * min(job.fraction, 1))
        if job is self._started and not self._is_working():
            self._finish(job)
        while not job.results.empty() and not job.stop.is_set():
            self._deliver(job)

    def _finish(self, job: _Job) -> None:
        self._job = self._started = None
        self._timer.stop()
        self._controls.hide()
        self.message.say("")
        while not job.results.empty():
            self._deliver(job)
        if job.error:
            self.report(job.error)
        if job.on_end:
            job.on_end()

    def _deliver(self, job: _Job) -> None:
        try:
            job.on_result(job.results.get())
        except InputError as error:
            self.report(error)

    def report(self, error: Exception) -> None:
        """Show an error as a sentence; one that is not the input's fault also goes to napari."""
        if isinstance(error, InputError):
            self.message.complain(str(error))
        elif isinstance(error, MemoryError):
            self.message.complain("There is not enough memory for this image.")
        else:
            self.message.complain(f"Something went wrong: {error}")
            notification_manager.receive_error(type(error), error, error.__traceback__)
