"""Every refusal and failure as `{"detail": a sentence}`, with the status that says whose it is."""

import logging
from tempfile import gettempdir

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from annotator.errors import ThemetagError, UnreadablePicture
from indexer.catalog.database import CatalogUnavailable
from indexer.lookup import NotFound
from indexer.queries.changes import StaleCursor
from indexer.search.embedded.index import DamagedIndex
from indexer.servers import Refusal
from indexer.store.local import unwritable
from search_api.pages import missing_page, wants_page
from search_api.read_only import READ_ONLY, WITHHELD, cause
from search_api.responses import Json

logger = logging.getLogger(__name__)

OUTAGES = (CatalogUnavailable, DamagedIndex, OSError, Refusal)
_STATUSES: dict[type, int] = {NotFound: 404, StaleCursor: 410, UnreadablePicture: 422}


def problem(status: int, detail: str) -> Response:
    return Json({"detail": detail}, status)


def explain_errors(app: FastAPI) -> None:
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(ThemetagError)(_failed)
    app.exception_handler(OSError)(_failed)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    causes = (f"{' '.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
    return problem(422, "; ".join(causes))


async def _refused(request: Request, error: HTTPException) -> Response:
    # FastAPI blames the client for whatever goes wrong while it reads a body, a full disk included.
    if error.status_code == 400 and isinstance(error.__cause__, OSError):
        return await _failed(request, unwritable(gettempdir(), error.__cause__))
    if error.status_code == 404 and wants_page(request):
        return missing_page()
    return await http_exception_handler(request, error)


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, OUTAGES):
        logger.error("a request could not be answered: %s", error)
        return problem(503, f"the library is out of order; {WITHHELD}" if READ_ONLY.get() else str(error))
    return problem(_STATUSES.get(type(error), 400), cause(str(error)) if READ_ONLY.get() else str(error))
