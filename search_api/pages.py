"""The web app: one page, whose scripts draw the view that its address names."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

STATIC = Path(__file__).with_name("static")

_CONTENT_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}
_VIEWS = (
    *("/", "/search", "/pictures/{id}", "/themes", "/themes/{id}"),
    *("/review", "/teach", "/words", "/upload", "/in-and-out", "/status"),
)


def add_pages(app: FastAPI) -> None:
    # Python asks Windows' registry, where other programs may have called a script plain text.
    for suffix, kind in _CONTENT_TYPES.items():
        mimetypes.add_type(kind, suffix)
    for view in _VIEWS:
        app.add_api_route(view, page, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC), name="static")


async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


def wants_page(request: Request) -> bool:
    """Whether a person has opened this address in a browser."""
    is_api = request.scope["path"].startswith("/api/")
    return request.method == "GET" and not is_api and "text/html" in request.headers.get("accept", "")


def missing_page() -> FileResponse:
    """The app's router says that there is no such view."""
    return FileResponse(STATIC / "index.html", 404)
