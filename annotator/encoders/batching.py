"""Batches formed from whatever waits when the last one ends, so that no picture waits for others to come."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Calls `run` with up to `size` items, in a thread of its own. Any thread may submit."""

    def __init__(self, run: Callable[[list[Item]], Sequence[Result]], size: int) -> None:
        self._run, self._size = run, size
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()
        self._thread = ThreadPoolExecutor(1, "themetag-batch")

    def submit(self, items: Sequence[Item]) -> list[Future[Result]]:
        futures = [Future[Result]() for _ in items]
        self._waiting.extend(list(zip(items, futures, strict=True)))
        for _ in range(0, len(items), self._size):
            self._thread.submit(self._run_next)
        return futures

    def _run_next(self) -> None:
        batch = [self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))]
        if not batch:  # An earlier batch had room for them.
            return
        try:
            results = list(zip(batch, self._run([item for item, _ in batch]), strict=True))
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), result in results:
                future.set_result(result)
