"""What the read-only token is shown. A route or a field that is not listed here is kept from it."""

from contextvars import ContextVar
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from fastapi import HTTPException, Request

from indexer.records import Picture

READ_ONLY = ContextVar("read_only", default=False)
"""Whether the request in hand came with the read-only token. Serializers have no other way to know."""

WITHHELD = "the cause is shown only with the full token"

ROUTES = {
    "/api/abilities",
    "/api/images",
    "/api/images/{id}",
    "/api/images/{id}/preview",
    "/api/images/{id}/related",
    "/api/images/{id}/strips",
    "/api/images/{id}/thumbnail",
    "/api/images/{id}/where",
    "/api/model",
    "/api/occasions",
    "/api/occasions/{at}",
    "/api/search",
    "/api/status",
    "/api/tag",
    "/api/themes",
    "/api/themes/{id}",
    "/api/themes/{id}/cover",
    "/api/unsure",
    "/api/vocabulary",
    "/api/words",
}

_PICTURE = {
    *("id", "status", "ref", "attributes", "taken", "width", "height", "missing", "captions", "place"),
    *("tags", "removed", "suggestions", "themes", "score", "theme", "close", "titles"),
}
_STATUS = {
    *("pictures", "done", "queued", "failed", "jobs", "rate", "index", "unsynced"),
    *("method", "encoder", "examples", "changes", "revision", "progress"),
}

Record = dict[str, Any]


def check_route(request: Request) -> None:
    path = request.scope["route"].path
    if READ_ONLY.get() and path.startswith("/api/") and path not in ROUTES:
        raise HTTPException(403, "this token is read-only: this route needs the full one")


def picture(record: Picture) -> Picture:
    evidence = record.evidence and tuple(
        replace(each, pictures=tuple(replace(one, path=_name(one.path)) for one in each.pictures))
        for each in record.evidence
    )
    shown = {name: getattr(record, name) for name in _PICTURE}
    return Picture(**shown, path=_name(record.path), error=record.error and WITHHELD, evidence=evidence)


def facets(record: Record) -> Record:
    return record | {"folders": []}


def status(record: Record) -> Record:
    return _only(_STATUS, record) | {"library": "", "held_up": None} | _withheld("held_up", record)


def cause(message: str) -> str:
    """An error's message, unless it may name a path or a server."""
    return f"the request failed; {WITHHELD}" if "/" in message or "\\" in message else message


def _only(names: set[str], record: Record) -> Record:
    return {name: value for name, value in record.items() if name in names}


def _name(path: str) -> str:
    return PurePath(path).name


def _withheld(name: str, record: Record) -> Record:
    return {name: WITHHELD} if record.get(name) else {}
