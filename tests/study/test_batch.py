import threading
import time

import pytest

from cellgauge import Cancelled, InputError
from cellgauge.core.progress import checkpoint, monitored
from cellgauge.imaging.threads import worker_count
from cellgauge.study.batch import Failure, run_jobs


def test_results_keep_their_order_and_failures_their_names():
    def job(number):
        if number == 1:
            raise InputError("It is odd.")
        return {3: 2, 2: 3}[number]

    assert list(run_jobs(job, [3, 1, 0, 2], workers=3)) == [
        2,
        Failure("1", "It is odd."),
        Failure("0", "It failed unexpectedly (KeyError: 0)."),
        3,
    ]


@pytest.mark.parametrize(("items", "at_once", "share"), [(1, None, 4), (9, None, 1), (9, 2, 2)])
def test_jobs_share_one_budget(items, at_once, share):
    shares = run_jobs(lambda _: worker_count(), range(items), workers=4, at_once=at_once)
    assert set(shares) == {share}


def test_only_a_few_results_wait_at_a_time():
    started = []
    results = run_jobs(started.append, range(10_000), workers=2)
    next(results)
    results.close()
    assert len(started) <= 16


def test_cancelling_reaches_a_running_job():
    running = threading.Event()

    def endless(_):
        running.set()
        while True:
            checkpoint()

    with pytest.raises(Cancelled), monitored(None, running.is_set):
        list(run_jobs(endless, range(5), workers=1))


def test_a_job_that_times_out_is_a_failure_like_any_other():
    def job(_):
        raise TimeoutError("the share is away")

    assert "the share is away" in str(next(run_jobs(job, [0])))


def test_jobs_together_stay_within_the_memory_that_is_free(monkeypatch):
    monkeypatch.setattr("cellgauge.study.memory.available_memory", lambda: 100)
    running, peaks = [], []

    def job(size):
        running.append(size)
        time.sleep(0.02)
        peaks.append(list(running))
        running.remove(size)
        return worker_count()

    threads = list(run_jobs(job, [10, 10, 60, 60, 500, 10, 10], workers=7, memory=lambda n: n))
    assert all(sum(sizes) <= 100 or sizes == [500] for sizes in peaks)
    assert max(map(len, peaks)) > 1
    assert threads == [1, 1, 6, 6, 7, 1, 1]
