"""The web app: one page, whose scripts draw the view that its address names."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

STATIC = Path(__file__).with_name("static")
SIGN_IN_FILES = ("/static/css/base.css", "/static/logo.svg")

_VIEWS = ("/", "/search", "/pictures/{id}", "/themes", "/themes/{id}", "/teach", "/upload", "/status")


def add_pages(app: FastAPI) -> None:
    for view in _VIEWS:
        app.add_api_route(view, page, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC), name="static")


async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


def sign_in_page() -> HTMLResponse:
    return HTMLResponse((STATIC / "sign-in.html").read_bytes(), 401)
