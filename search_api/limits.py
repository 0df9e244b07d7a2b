"""The limits that belong to HTTP. Those on pictures, queries and words are the library's."""

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 2_000_000_000
MAX_JSON_BYTES = 1_000_000
MAX_HEAD_BYTES = 64_000
"""The longest query, or MAX_PICTURES IDs, takes 24,000 in an address. The default of h11 is 16,384."""
MAX_FILES = 500
MAX_TAGGED_FILES = 50
"""They are tagged while the client waits."""
MAX_PICTURES = 1_000
"""In one answer, or in one correction."""
MAX_BACKLOG = 10_000
"""Uploads that wait for a worker."""
MAX_WAIT_SECONDS = 120

_TAKE_FILES = ("/api/images", "/api/labels", "/api/search", "/api/tag", "/api/vocabulary/list")


class BodyLimit:
    """Refuses a body before its first byte if its length is declared, and else at the first one too many.

    FastAPI's own `max_body_size` answers in plain text, and does not name the limit.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        takes_files = scope["method"] == "POST" and scope["path"] in _TAKE_FILES
        limit = MAX_UPLOAD_BYTES if takes_files else MAX_JSON_BYTES
        received = 0

        async def limited() -> Message:
            nonlocal received
            _check(int(Headers(scope=scope).get("content-length", 0)), limit)
            message = await receive()
            received += len(message.get("body", b""))
            _check(received, limit)
            return message

        return await self._app(scope, limited, send)


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"the request is past the limit of {limit:,} bytes: send less at a time")
