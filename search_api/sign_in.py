"""Signing a browser in and out. Its token lives in a cookie, which pictures are fetched with too."""

from html import escape
from string import Template
from typing import Annotated
from urllib.parse import quote, unquote, urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from search_api.pages import STATIC

COOKIE_SECONDS = 90 * 24 * 3600
OPEN_PATHS = ("/sign-in", "/sign-out", "/static/css/base.css", "/static/logo.svg")

router = APIRouter(include_in_schema=False)


@router.post("/sign-in")
async def sign_in(request: Request, token: Annotated[str, Form()] = "", then: str = "/") -> Response:
    path, _, query = then.partition("?")
    place, tokens = _place(unquote(path), query), request.app.state.tokens
    if tokens is None:
        return RedirectResponse(place, 303)
    # A token that is copied from a message often brings a space along.
    accepted = next(filter(tokens.allow_reading, (token, token.strip())), None)
    return form(place, is_wrong=True) if accepted is None else signed_in(request, accepted, place)


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(_cookie_name(request))
    return response


def signed_in(request: Request, token: str, place: str) -> Response:
    response = RedirectResponse(place, 303)
    response.set_cookie(
        _cookie_name(request),
        quote(token, safe=""),
        max_age=COOKIE_SECONDS,
        secure=request.scope["scheme"] == "https",
        httponly=True,
    )
    return response


def cookie_token(request: Request) -> str:
    return unquote(request.cookies.get(_cookie_name(request), ""))


def wanted_place(request: Request) -> str:
    """The request's address, without its token."""
    return _place(request.scope["path"], request.url.remove_query_params("token").query)


def form(place: str, is_wrong: bool) -> Response:
    """Asks for the token, and then leads to `place`."""
    page = Template((STATIC / "sign-in.html").read_text(encoding="utf-8")).substitute(
        action=escape(f"/sign-in?{urlencode({'then': place})}"), hidden="" if is_wrong else "hidden"
    )
    return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})


def _place(path: str, query: str) -> str:
    """Always on this server: a browser takes an address that starts with two slashes for another host's."""
    return quote("/" + path.lstrip("/")) + (query and f"?{query}")


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, which may serve several libraries."""
    _, port = request.scope.get("server") or ("", None)
    return f"themetag-{port}"
