"""One thread a core, for work that releases the GIL: decoding, hashing and inference all do."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Items in hand for each thread: enough that one slow picture does not idle the other cores.
LOOK_AHEAD = 8


def cores() -> int:
    from joblib import cpu_count  # It heeds CPU affinity and a container's quota, unlike os.cpu_count.

    return cpu_count()


def batch_size(count: int, most: int) -> int:
    """The largest that leaves no core without a batch of `count` items."""
    return min(most, math.ceil(count / cores())) if count > 1 else 1


def in_batches(items: Iterable[Item], most: int) -> Iterator[list[Item]]:
    """In order. Batches are smaller if there are too few items to give every core a full one."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) == 2:
        first += islice(items, max(0, most * cores() - 2))
    size, items = batch_size(len(first), most), chain(first, items)
    return iter(lambda: list(islice(items, size)), [])


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order, on every core that this process may use. Reads `items` only a little ahead."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:  # No threads for one item: starting them is slow, and the caller may be one already.
        return map(work, first)
    return _in_threads(work, chain(first, items))


def _in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    threads = cores()
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= threads * LOOK_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
