"""One thread a core, for work that releases the GIL: decoding, hashing and inference all do."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Items in hand for each thread: enough that one slow picture does not idle the other cores.
LOOK_AHEAD = 8


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order, on every core that this process may use. Reads `items` only a little ahead."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:  # No threads for one item: starting them is slow, and the caller may be one already.
        return map(work, first)
    return _in_threads(work, chain(first, items))


def _in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    from joblib import cpu_count  # It heeds CPU affinity and a container's quota, unlike os.cpu_count.

    threads = cpu_count()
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
