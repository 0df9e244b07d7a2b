"""What Prometheus is told: the time that requests take, and the state of the library."""

import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indexer.catalog.jobs import Kind
from indexer.library import Library


def registry_for(library: Library) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_LibraryState(library))
    ProcessCollector(registry=registry)
    return registry


class _LibraryState(Collector):
    def __init__(self, library: Library) -> None:
        self._library = library

    def collect(self) -> Iterator[GaugeMetricFamily]:
        status = self._library.status()
        pictures = {"done": status.done, "queued": status.queued, "failed": status.failed}
        yield _gauge("themetag_pictures", "Pictures in the library.", "status", pictures)
        jobs = {kind.value: status.jobs.get(kind, 0) for kind in Kind}
        yield _gauge("themetag_jobs", "Jobs that are waiting or running.", "kind", jobs)


def _gauge(name: str, meaning: str, label: str, counts: dict[str, int]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(name, meaning, labels=[label])
    for value, count in counts.items():
        gauge.add_metric([value], count)
    return gauge


class RequestTimer:
    """Labels hold a route's name and never an address, so that no client can make them many."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "themetag_request_seconds", "Time to answer a request.", ["route", "status"], registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, noting_status)
        finally:
            route = getattr(scope.get("route"), "name", "other")
            self._seconds.labels(route, status).observe(time.perf_counter() - start)
