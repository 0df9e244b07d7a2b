"""How the library and the server are doing."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from annotator.pictures.names import PICTURE_SUFFIXES, UNREAD_FORMATS
from annotator.pictures.opening import MAX_BYTES
from annotator.pictures.packages import LITTER
from indexer.records import Notice
from search_api.errors import OUTAGES
from search_api.routes.parameters import Limit, TheLibrary
from search_api.schemas import Abilities, Failures, Health, Retried, Status

router = APIRouter(tags=["upkeep"])


@dataclass(frozen=True)
class Incidents:
    total: int
    incidents: Sequence[Notice]


@router.get("/api/status")
def status(library: TheLibrary) -> Status:
    """The library's size, its backlog and its model."""
    return library.status()


@router.get("/api/failures")
def failures(library: TheLibrary, limit: Limit = 100) -> Failures:
    """What has failed, and why."""
    failed = library.failures()
    return Failures(len(failed), failed[:limit])


@router.get("/api/incidents")
def incidents(library: TheLibrary, limit: Limit = 100) -> Incidents:
    """Refused uploads, metadata that cannot be read, and folders that are away."""
    noted = library.incidents()
    return Incidents(len(noted), noted[:limit])


@router.delete("/api/incidents", status_code=204)
def dismiss_incidents(library: TheLibrary) -> None:
    """Clear the list. What is still wrong comes back when it is next met."""
    library.dismiss_incidents()


@router.post("/api/retry", status_code=202)
def retry(library: TheLibrary) -> Retried:
    """Queue again all that has failed."""
    return Retried(library.retry(wait=False))


@router.get("/api/abilities")
async def abilities(request: Request) -> Abilities:
    """What this client may do, and which files are worth uploading."""
    signed_in = request.app.state.tokens is not None
    return Abilities(
        request.state.read_only, signed_in, sorted(PICTURE_SUFFIXES), MAX_BYTES, LITTER, UNREAD_FORMATS
    )


@router.get("/healthz")
def health(library: TheLibrary) -> Health:
    """200 if the catalog and search answer, and else 503. It needs no token."""
    try:
        library.search(limit=0)
    except OUTAGES as error:
        # The cause may name a server or a folder, which is not for a client without the token.
        raise HTTPException(503, "the library is out of order: /api/search tells why") from error
    return Health("ok")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Figures for Prometheus."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)
