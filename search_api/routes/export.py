"""Tags out: a spreadsheet or a backup to download, and sidecars beside the pictures."""

import shutil
from datetime import date
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query
from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from indexer.records import Exported
from search_api.routes.parameters import TheLibrary

router = APIRouter(prefix="/api", tags=["upkeep"])

_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson"}
_ONLY = "Only the pictures that match this query."


class TemporaryDownload(FileResponse):
    """Removes the file's folder afterwards, also if the client has gone."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            shutil.rmtree(Path(self.path).parent)


@router.get(
    "/export",
    response_class=FileResponse,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def download(
    library: TheLibrary,
    format: Literal["csv", "jsonl"] = "csv",
    q: Annotated[str | None, Query(description=_ONLY)] = None,
) -> FileResponse:
    """A spreadsheet, or a backup. It is written whole first, so a failure is never a short file."""
    path = Path(mkdtemp(prefix="themetag-")) / f"themetag-{date.today()}.{format}"
    try:
        library.export(format, path, q)
    except BaseException:
        shutil.rmtree(path.parent)
        raise
    return TemporaryDownload(path, media_type=_MEDIA_TYPES[format], filename=path.name)


@router.post("/export")
def write_sidecars(
    library: TheLibrary, query: Annotated[str | None, Body(embed=True, description=_ONLY)] = None
) -> Exported:
    """Write or merge an XMP sidecar beside each picture. `/api/status` has the progress meanwhile."""
    with library.showing_progress() as progress:
        return library.export("xmp", query=query, progress=progress)
