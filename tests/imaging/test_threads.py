import pytest

from cellgauge.imaging.threads import parallel_map, worker_budget, worker_count


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_nested_maps_keep_their_order_and_share_the_budget(workers):
    with worker_budget(workers):
        table = parallel_map(lambda a: parallel_map(lambda b: a * b, range(9)), range(3))
        shares = parallel_map(lambda _: worker_count(), range(3))
    assert table == [[a * b for b in range(9)] for a in range(3)]
    assert shares == [max(workers // 3, 1)] * 3


@pytest.mark.parametrize("failing", range(4))
def test_an_error_on_any_thread_reaches_the_caller(failing):
    with worker_budget(4), pytest.raises(ZeroDivisionError):
        parallel_map(lambda item: 1 / (item - failing), range(4))
