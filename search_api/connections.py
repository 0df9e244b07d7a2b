"""Keeping clients that have gone silent from using up the server's files and memory."""

import asyncio
import sys
from contextlib import suppress

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

SILENCE_SECONDS = 75
"""Longer than load balancers keep an idle connection, so that they are the ones to close it."""
OPEN_FILES = 10_240
"""Each large file of an upload takes one. macOS allows no more, and starts a process with 256."""


class Connection(H11Protocol):
    """Closes when the client owes the rest of a request, or does not take its answer, and stays silent.

    Uvicorn itself times out only between two requests. Unlike httptools, h11 limits a request's head.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard = self.loop.time()
        self._timer = self.loop.call_later(self.timeout_keep_alive, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._heard = self.loop.time()
        super().data_received(data)

    def pause_writing(self) -> None:
        self._heard = self.loop.time()
        super().pause_writing()

    def on_response_complete(self) -> None:
        self._heard = self.loop.time()
        super().on_response_complete()

    def _check(self) -> None:
        owes_request = self.conn.their_state in (h11.IDLE, h11.SEND_BODY) and not self.flow.read_paused
        if not (owes_request or self.flow.write_paused):
            self._heard = self.loop.time()
        if (left := self._heard + self.timeout_keep_alive - self.loop.time()) > 0:
            self._timer = self.loop.call_later(left, self._check)
        else:
            self.transport.abort()


def allow_open_files() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
