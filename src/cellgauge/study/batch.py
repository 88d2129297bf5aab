"""Running one job over many files, on this machine's threads or on a cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

from cellgauge.core.errors import Cancelled, InputError
from cellgauge.core.progress import checkpoint, monitored
from cellgauge.imaging.threads import worker_budget, worker_count
from cellgauge.study.memory import MemoryBudget

#: Jobs queued per worker: enough that one slow file stalls nobody, few enough for flat memory.
_QUEUED = 8
_POLL_SECONDS = 0.1
_CONNECT_SECONDS = 10

#: Starts the job on an item, and returns a future of its result or failure.
_Submit = Callable[[Any], Any]


@dataclass(frozen=True)
class Failure:
    """A file that could not be done, and why."""

    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


def run_jobs[T, R](
    job: Callable[[T], R],
    items: Sequence[T],
    *,
    name: Callable[[T], str] = str,
    workers: int | None = None,
    at_once: int | None = None,
    memory: Callable[[T], int] | None = None,
    scheduler: str | None = None,
) -> Generator[R | Failure]:
    """Yield each item's result in order, or a :class:`Failure` if its job raised an error.

    Progress and cancelling follow the caller's :func:`~cellgauge.core.progress.monitored`.

    Parameters
    ----------
    job, items
        On a cluster, both must pickle, and paths must be absolute and on shared storage. A job
        may run twice if its worker dies.
    name
        Names an item in its failure.
    workers
        The threads to use in all; every core by default. On a cluster each job has one thread.
    at_once
        The most jobs to run together here. They share out the threads.
    memory
        Estimates the bytes that an item's job needs. Here, a job then waits until it fits beside
        the others, and a large one gets the threads of those that it keeps waiting.
    scheduler
        The address of a dask.distributed scheduler.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    budget = workers or worker_count()
    threads = max(1, min(budget, len(items), at_once or budget))
    if memory and threads > 1 and not scheduler:
        job = partial(_within_memory, job, memory, MemoryBudget(), budget)
    pool = _cluster(job, scheduler) if scheduler else _threads(job, threads, budget // threads)
    with pool as (submit, capacity):
        queue: deque[Any] = deque()
        for done, item in enumerate(items):
            while done + len(queue) < len(items) and len(queue) < _QUEUED * capacity():
                queue.append(submit(items[done + len(queue)]))
            result = _wait(queue.popleft(), done / len(items))
            yield Failure(name(item), result.reason) if isinstance(result, _Error) else result


@dataclass(frozen=True)
class _Error:
    reason: str


def _within_memory[T, R](
    job: Callable[[T], R], need: Callable[[T], int], memory: MemoryBudget, threads: int, item: T
) -> R:
    with (
        memory.reserve(need(item)) as part,
        worker_budget(max(worker_count(), int(part * threads))),
    ):
        return job(item)


def _attempt[T, R](job: Callable[[T], R], threads: int, item: T) -> R | _Error:
    try:
        with worker_budget(threads):
            return job(item)
    except Cancelled:
        raise
    except InputError as error:
        return _Error(str(error))
    except Exception as error:  # One odd file must not end a night's run.
        detail = " ".join(str(error).split())
        return _Error(f"It failed unexpectedly ({type(error).__name__}: {detail}).")


def _wait(future: Any, fraction: float) -> Any:
    while True:
        checkpoint(fraction)
        with suppress(TimeoutError):
            error = future.exception(timeout=_POLL_SECONDS)
            if type(error).__name__ == "KilledWorker":
                return _Error("It stopped every worker that tried it; it may need more memory.")
            return future.result()


@contextmanager
def _threads(
    job: Callable[[Any], Any], threads: int, share: int
) -> Iterator[tuple[_Submit, Callable[[], int]]]:
    stop = Event()

    def run(item: Any) -> Any:
        with monitored(None, stop.is_set):
            return _attempt(job, share, item)

    def submit(item: Any) -> Future[Any]:
        return pool.submit(run, item)

    pool = ThreadPoolExecutor(threads, "cellgauge-batch")
    try:
        yield submit, lambda: threads
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(
    job: Callable[[Any], Any], address: str
) -> Iterator[tuple[_Submit, Callable[[], int]]]:
    try:
        from distributed import Client
        from distributed.client import FutureCancelledError
    except ImportError:
        raise InputError("A scheduler needs: pip install 'napari-cellgauge[cluster]'.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"No dask scheduler answers at {address}.") from None

    def capacity() -> int:
        """Count threads afresh, since a cluster's workers come and go."""
        return max(1, int(client.scheduler_info().get("total_threads", 1)))

    with client:
        try:
            yield partial(client.submit, partial(_attempt, job, 1), pure=False), capacity
        except FutureCancelledError:
            raise InputError(f"Lost the scheduler at {address}; run again to resume.") from None
