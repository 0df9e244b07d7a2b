import threading

import pytest

from annotator.encoders.batching import Batcher


def test_first_item_goes_alone_and_those_that_came_meanwhile_go_together():
    batches, has_begun, may_end = [], threading.Event(), threading.Event()

    def run(items):
        batches.append(items)
        has_begun.set()
        may_end.wait()
        return [-item for item in items]

    batcher = Batcher(run, 4)
    futures = [batcher.submit([0])]
    has_begun.wait()
    futures += [batcher.submit([1]), batcher.submit(range(2, 10))]
    may_end.set()
    assert [future.result() for future in futures] == [[0], [-1], [-item for item in range(2, 10)]]
    assert batches == [[0], [1, 2, 3, 4], [5, 6, 7, 8], [9]]


def test_failure_reaches_every_request_with_an_item_in_its_batch_and_no_other():
    may_begin = threading.Event()
    batcher = Batcher(lambda items: may_begin.wait() and [1 / item for item in items], 2)
    first, *failing, last = map(batcher.submit, [[1, 1], [0], [1, 1], [2, 4]])
    may_begin.set()
    for future in failing:
        with pytest.raises(ZeroDivisionError):
            future.result()
    assert (first.result(), last.result()) == ([1, 1], [0.5, 0.25])
