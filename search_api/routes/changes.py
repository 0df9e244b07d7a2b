"""The feed of changes."""

import time
from collections.abc import Callable
from typing import Annotated

import anyio
from anyio import to_thread
from fastapi import APIRouter, Query, Request

from indexer.library import Library
from indexer.queries.changes import NOW, POLL_SECONDS
from search_api.limits import MAX_PICTURES, MAX_WAIT_SECONDS
from search_api.routes.parameters import TheLibrary
from search_api.schemas import Change, Changes

router = APIRouter(prefix="/api", tags=["pictures"])


class FeedEnd:
    """The cursor at the end of the feed. Clients that wait share one look at it, and hold no thread."""

    def __init__(self, library: Library, is_stopping: Callable[[], bool]) -> None:
        self._library, self._is_stopping = library, is_stopping
        self._lock = anyio.Lock()
        self._cursor, self._expires = "", 0.0

    async def moves_past(self, cursor: str, deadline: float, request: Request) -> bool:
        while time.monotonic() < deadline and not self._is_stopping() and not await request.is_disconnected():
            await anyio.sleep(POLL_SECONDS / 2)
            if await self._current() != cursor:
                return True
        return False

    async def _current(self) -> str:
        async with self._lock:
            if time.monotonic() > self._expires:
                self._cursor = (await to_thread.run_sync(self._library.changes, NOW)).cursor
                self._expires = time.monotonic() + POLL_SECONDS
            return self._cursor


@router.get("/changes")
async def changes(
    request: Request,
    library: TheLibrary,
    cursor: Annotated[
        str | None,
        Query(description="That of the last answer. None starts at the beginning, and `now` at the end."),
    ] = None,
    wait: Annotated[
        float, Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait if nothing has changed yet.")
    ] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PICTURES)] = 200,
) -> Changes:
    """Every picture that was tagged, changed or deleted since the cursor, oldest change first."""
    deadline = time.monotonic() + wait
    page = await to_thread.run_sync(library.changes, cursor, limit)
    while not page.changes and await request.app.state.feed_end.moves_past(page.cursor, deadline, request):
        page = await to_thread.run_sync(library.changes, page.cursor, limit)
    return Changes([Change(c.id, c.ref, c.kind, c.picture) for c in page], page.cursor, page.more)
