"""Who may ask what: the check in front of every route, page and picture."""

import ipaddress
import secrets
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from search_api import sign_in
from search_api.errors import problem
from search_api.pages import wants_page
from search_api.read_only import READ_ONLY

_OPEN_PATHS = ("/healthz", *sign_in.OPEN_PATHS)
_POSTS_THAT_ONLY_READ = ("/api/search", "/api/tag")


@dataclass(frozen=True, slots=True)
class Tokens:
    full: str = field(repr=False)
    read_only: str | None = field(default=None, repr=False)

    def allow_writing(self, offered: str) -> bool:
        return _same(offered, self.full)

    def allow_reading(self, offered: str) -> bool:
        return self.allow_writing(offered) or bool(self.read_only and _same(offered, self.read_only))


class Guard:
    """With no tokens, it lets in whoever calls the server by a loopback name."""

    def __init__(self, app: ASGIApp, tokens: Tokens | None) -> None:
        self._app, self._tokens = app, tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        answer = self._instead(request := Request(scope))
        READ_ONLY.set(request.state.read_only)
        return await (answer or self._app)(scope, receive, send)

    def _instead(self, request: Request) -> Response | None:
        """The answer to a request that must not reach its route."""
        request.state.read_only = False
        if not _is_safe(request) and _is_cross_site(request):
            return problem(403, "a page of another site may not write here: call the API from your server")
        if self._tokens:
            return _unless_authorised(request, self._tokens)
        # Any site can point a name of its own at 127.0.0.1, and would then be this server's origin.
        if not is_loopback(_host_name(request)):
            return problem(403, "the Host is not this machine: use localhost, or set THEMETAG_TOKEN")
        return None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _unless_authorised(request: Request, tokens: Tokens) -> Response | None:
    path = request.scope["path"]
    if path in _OPEN_PATHS:
        return None
    is_page = _is_safe(request) and not path.startswith("/api/")
    if is_page and tokens.allow_reading(linked := request.query_params.get("token", "")):
        return sign_in.signed_in(request, linked, sign_in.wanted_place(request))
    offered = sign_in.cookie_token(request) if (bearer := _bearer_token(request)) is None else bearer
    if not tokens.allow_reading(offered):
        return _challenge(request)
    request.state.read_only = not tokens.allow_writing(offered)
    if request.state.read_only and not (_is_safe(request) or path in _POSTS_THAT_ONLY_READ):
        return problem(403, "this token is read-only: use the full one to change the library")
    return None


def _bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    # Starlette reads a header as Latin-1, and clients write UTF-8.
    return token.encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else None


def _challenge(request: Request) -> Response:
    if wants_page(request):
        return sign_in.form(sign_in.wanted_place(request), is_wrong="token" in request.query_params)
    response = problem(401, "the token is missing or wrong: send `Authorization: Bearer TOKEN`")
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _is_safe(request: Request) -> bool:
    return request.method in ("GET", "HEAD", "OPTIONS")


def _is_cross_site(request: Request) -> bool:
    """Browsers send Sec-Fetch-Site to loopback and over HTTPS, and Origin with every write."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _host_name(request: Request) -> str:
    try:
        return urlsplit("//" + request.headers.get("host", "")).hostname or ""
    except ValueError:
        return ""


def _same(offered: str, token: str) -> bool:
    return secrets.compare_digest(offered.encode(), token.encode())
