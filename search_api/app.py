"""The ASGI application over one library."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter, Semaphore
from fastapi import Depends, FastAPI, Request
from pydantic import TypeAdapter
from starlette.middleware import Middleware

from indexer.library import Library
from search_api import sign_in
from search_api.access import Guard, Tokens
from search_api.errors import explain_errors
from search_api.headers import SafeHeaders
from search_api.hit_pages import HitPages
from search_api.known_parameters import check_parameters, parameters_by_route
from search_api.limits import MAX_FILES, BodyLimit
from search_api.metrics import RequestTimer, registry_for
from search_api.pages import add_pages
from search_api.read_only import check_route
from search_api.reference import add_reference
from search_api.responses import Json
from search_api.routes import (
    changes,
    corrections,
    export,
    models,
    pictures,
    recovery,
    search,
    status,
    tagging,
    themes,
    uploads,
    words,
)
from search_api.schemas import Problem

DECODERS = 3
WAITERS = 64

# Spelt out, since FastAPI would say that a route which gives a JPEG gives its problems as JPEG too.
_PROBLEM = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request was refused.", "content": _PROBLEM},
    503: {"description": "A disk or a server that the library needs is out of order.", "content": _PROBLEM},
}


def create_app(
    library: Library,
    tokens: Tokens | None = None,
    is_stopping: Callable[[], bool] = lambda: False,
    folders: Sequence[Path] = (),
) -> FastAPI:
    """With no tokens it answers only to loopback names. Running the library's jobs is up to the caller.

    Once `is_stopping` holds, clients that wait for changes are answered. `folders` are those that it watches.
    """
    registry = registry_for(library)
    app = FastAPI(
        title="themetag",
        summary="Upload, tag and search pictures.",
        version="1",
        # FastAPI's own documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        default_response_class=Json,
        responses=_PROBLEMS,
        dependencies=[Depends(_check_request)],
        form_limits={"max_files": MAX_FILES},
        generate_unique_id_function=lambda route: route.name,
        middleware=[
            Middleware(RequestTimer, registry),
            Middleware(SafeHeaders),
            Middleware(Guard, tokens),
            Middleware(BodyLimit),
        ],
    )
    app.state.library, app.state.registry, app.state.tokens = library, registry, tokens
    app.state.decoders, app.state.waiters = Semaphore(DECODERS), CapacityLimiter(WAITERS)
    app.state.folders = folders
    app.state.hit_pages = HitPages()
    app.state.feed_end = changes.FeedEnd(library, is_stopping)
    for routes in (
        uploads,
        tagging,
        pictures,
        changes,
        corrections,
        search,
        words,
        themes,
        status,
        models,
        export,
        recovery,
        sign_in,
    ):
        app.include_router(routes.router)
    add_pages(app)
    add_reference(app)
    explain_errors(app)
    _complete(app.openapi())
    app.state.parameters = parameters_by_route(app.openapi())
    return app


async def _check_request(request: Request) -> None:
    check_route(request)
    await check_parameters(request)


def _complete(document: dict[str, Any]) -> None:
    """Add to the OpenAPI document, which FastAPI keeps, what the routes' types cannot say."""
    schemas = document["components"]["schemas"]
    schemas["Problem"] = TypeAdapter(Problem).json_schema()
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}, {}]
    # A camera's clock has no zone, which the format `date-time` would promise.
    schemas["Picture"]["properties"]["taken"]["format"] = "date-time-local"
