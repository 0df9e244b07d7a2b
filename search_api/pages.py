"""The web app: one page, whose scripts draw the view that its address names."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

STATIC = Path(__file__).with_name("static")

_VIEWS = (
    *("/", "/search", "/pictures/{id}", "/themes", "/themes/{id}"),
    *("/review", "/teach", "/words", "/upload", "/in-and-out", "/status"),
)


def add_pages(app: FastAPI) -> None:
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
