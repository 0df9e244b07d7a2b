"""Batches formed from whatever waits when the last one ends, so that no picture waits for others to come."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(eq=False)
class _Request(Generic[Result]):
    count: int
    results: list[Result] = field(default_factory=list)
    future: Future[list[Result]] = field(default_factory=Future)


class Batcher(Generic[Item, Result]):
    """Calls `run` with up to `size` items, in a thread of its own. Any thread may submit."""

    def __init__(self, run: Callable[[list[Item]], Sequence[Result]], size: int) -> None:
        self._run, self._size = run, size
        self._waiting: deque[tuple[Item, _Request[Result]]] = deque()
        self._thread = ThreadPoolExecutor(1, "themetag-batch")

    def submit(self, items: Sequence[Item]) -> Future[list[Result]]:
        """At least one item. They may be spread over several batches, and fail if any of those does."""
        request = _Request[Result](len(items))
        self._waiting.extend([(item, request) for item in items])
        for _ in range(0, len(items), self._size):
            self._thread.submit(self._run_next)
        return request.future

    def _run_next(self) -> None:
        batch = [self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))]
        if not batch:  # An earlier batch had room for them.
            return
        try:
            results = list(zip(batch, self._run([item for item, _ in batch]), strict=True))
        except Exception as error:
            for _, request in batch:
                if not request.future.done():
                    request.future.set_exception(error)
        else:
            for (_, request), result in results:
                request.results.append(result)
                if len(request.results) == request.count:
                    request.future.set_result(request.results)
