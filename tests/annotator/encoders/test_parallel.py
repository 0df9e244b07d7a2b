import itertools
import threading

import joblib
import pytest

from annotator.encoders.parallel import LOOK_AHEAD, in_batches, in_parallel


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)


def test_results_keep_their_order_when_a_later_item_ends_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(30)
        if number == 2:
            second_done.set()
        return -number

    assert list(in_parallel(work, range(50))) == [-number for number in range(50)]


def test_no_more_threads_are_used_than_cores():
    assert len(set(in_parallel(lambda _: threading.get_ident(), range(200)))) <= 2


def test_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    assert next(in_parallel(str, numbers)) == "0"
    assert next(numbers) <= 2 * LOOK_AHEAD


@pytest.mark.parametrize(
    ("count", "sizes"), [(0, []), (1, [1]), (2, [1, 1]), (5, [3, 2]), (8, [4, 4]), (14, [4, 4, 4, 2])]
)
def test_batches_are_full_unless_that_would_leave_a_core_idle(count, sizes):
    batches = list(in_batches(iter(range(count)), 4))
    assert list(map(len, batches)) == sizes and list(itertools.chain(*batches)) == list(range(count))


def test_single_item_runs_in_the_callers_thread():
    assert list(in_parallel(lambda _: threading.get_ident(), [1])) == [threading.get_ident()]
    assert list(in_parallel(str, [])) == []


def test_error_comes_in_its_turn_and_leaves_no_thread_behind():
    before = set(threading.enumerate())
    results = in_parallel(lambda number: 1 / number, [1, 2, 0, 4])
    assert [next(results), next(results)] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert set(threading.enumerate()) <= before
