"""Pictures that arrive in a request."""

from dataclasses import asdict
from typing import Annotated, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import TypeAdapter, ValidationError

from annotator.errors import ThemetagError
from indexer.ingest.uploads import Conflict, Upload
from indexer.library import Library
from indexer.records import Picture
from search_api.limits import MAX_BACKLOG, MAX_WAIT_SECONDS
from search_api.responses import Json
from search_api.routes.parameters import TheLibrary
from search_api.schemas import Refused, Uploaded

router = APIRouter(prefix="/api", tags=["uploads"])

T = TypeVar("T")

_ATTRIBUTES, _KEYWORDS = TypeAdapter(dict[str, object]), TypeAdapter(list[str])
_AN_OBJECT, _A_LIST = 'a JSON object, such as {"seller": 42}', 'a JSON list, such as ["oak", "chair"]'
_REPLACES = "Take the place of the ref's earlier pictures."


@router.post("/images", status_code=202, response_model=Uploaded)
async def upload(
    request: Request,
    library: TheLibrary,
    file: list[UploadFile],
    ref: Annotated[list[str] | None, Form(description="Your own ID: one for all files, or one each.")] = None,
    attributes: Annotated[str, Form(description=f"Facts to filter on: {_AN_OBJECT}.", examples=[""])] = "",
    keywords: Annotated[str, Form(description=f"People's tags: {_A_LIST}.", examples=[""])] = "",
    replace: Annotated[bool, Query(description=_REPLACES)] = False,
    replace_field: Annotated[bool, Form(alias="replace", description="As in the query.")] = False,
    wait: Annotated[bool, Query(description=f"Answer when tagged, or after {MAX_WAIT_SECONDS} s.")] = False,
) -> Uploaded | Response:
    """Store pictures durably and queue them. A bad file is reported in its place, and stops no other."""
    facts = _parsed(_ATTRIBUTES, attributes, f"attributes must be {_AN_OBJECT}")
    words = _parsed(_KEYWORDS, keywords, f"keywords must be {_A_LIST}") or ()
    uploads = [
        Upload(each.file, each.filename or "", its_ref, facts, words)
        for each, its_ref in zip(file, _refs(ref, len(file)), strict=True)
    ]
    outcomes = await to_thread.run_sync(_store, library, uploads, replace or replace_field)
    images = [
        outcome if isinstance(outcome, Picture) else Refused(each.name, str(outcome))
        for each, outcome in zip(uploads, outcomes, strict=True)
    ]
    if all(isinstance(image, Refused) for image in images):
        answer = {"detail": f"{images[0].path}: {images[0].error}", "images": list(map(asdict, images))}
        return Json(answer, 409 if isinstance(outcomes[0], Conflict) else 422)
    if wait:
        # On threads of their own, so that clients who wait cannot hold up those who search.
        images = await to_thread.run_sync(_when_tagged, library, images, limiter=request.app.state.waiters)
    return Uploaded(images)


def _refs(refs: list[str] | None, files: int) -> list[str]:
    if refs and len(refs) not in (1, files):
        raise ThemetagError(f"there are {len(refs)} refs for {files} files: give one, or one for each")
    return refs if refs and len(refs) == files else (refs or [""]) * files


def _parsed(kind: TypeAdapter[T], text: str, refusal: str) -> T | None:
    try:
        return kind.validate_json(text) if text else None
    except ValidationError as error:
        raise ThemetagError(refusal) from error


def _store(library: Library, uploads: list[Upload], replace: bool) -> list[Picture | ThemetagError]:
    if library.uploads_waiting() >= MAX_BACKLOG:
        detail = f"the backlog is at its limit of {MAX_BACKLOG:,} uploads: send this again when it has shrunk"
        raise HTTPException(429, detail, {"Retry-After": "10"})
    outcomes = library.upload_all(uploads, replace)
    for each, outcome in zip(uploads, outcomes, strict=True):
        if isinstance(outcome, ThemetagError):
            library.note_refused(each.name, str(outcome))
    return outcomes


def _when_tagged(library: Library, images: list[Picture | Refused]) -> list[Picture | Refused]:
    ids = [image.id for image in images if isinstance(image, Picture)]
    tagged = {picture.id: picture for picture in library.wait_for(ids, MAX_WAIT_SECONDS)}
    return [tagged.get(image.id, image) if isinstance(image, Picture) else image for image in images]
