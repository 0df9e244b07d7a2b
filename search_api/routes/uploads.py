"""Pictures that arrive in a request."""

from dataclasses import asdict
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import TypeAdapter, ValidationError

from annotator.annotation import SHOWN
from annotator.errors import ThemetagError
from indexer.enrich.tag_object import tag_object
from indexer.library import Library
from indexer.records import Picture
from search_api.errors import OUTAGES
from search_api.limits import MAX_BACKLOG, MAX_WAIT_SECONDS
from search_api.responses import Json
from search_api.routes.parameters import DECODES, TheLibrary
from search_api.schemas import Refused, Tagged, Uploaded

router = APIRouter(prefix="/api", tags=["uploads"])

_ATTRIBUTES = TypeAdapter(dict[str, object])


@router.post("/images", status_code=202, response_model=Uploaded)
async def upload(
    request: Request,
    library: TheLibrary,
    file: list[UploadFile],
    ref: Annotated[list[str] | None, Form(description="Your own ID: one for all files, or one each.")] = None,
    attributes: Annotated[str, Form(description='A JSON object, such as `{"seller": 42}`.')] = "{}",
    wait: Annotated[bool, Query(description=f"Answer when tagged, or after {MAX_WAIT_SECONDS} s.")] = False,
) -> Uploaded | Response:
    """Store pictures durably and queue them. A bad file is reported in its place, and stops no other."""
    images = await to_thread.run_sync(_store, library, file, _refs(ref, len(file)), _parsed(attributes))
    if refused := _all_refused(images):
        return refused
    if wait:
        # On threads of their own, so that clients who wait cannot hold up those who search.
        images = await to_thread.run_sync(_when_tagged, library, images, limiter=request.app.state.waiters)
    return Uploaded(images)


@router.post("/tag", dependencies=DECODES, form_limits={"max_files": 1})
def tag(library: TheLibrary, file: UploadFile) -> Tagged:
    """Tag a picture with the library's model, and store nothing."""
    annotation = library.tag(file.file)
    shown = tuple(tag for tag in annotation.tags if tag.score >= SHOWN)
    return Tagged(file.filename or "", shown, annotation.themes, tag_object([annotation]))


def _refs(refs: list[str] | None, files: int) -> list[str]:
    if refs and len(refs) not in (1, files):
        raise ThemetagError(f"there are {len(refs)} refs for {files} files: give one, or one for each")
    return refs if refs and len(refs) == files else (refs or [""]) * files


def _parsed(attributes: str) -> dict[str, object]:
    try:
        return _ATTRIBUTES.validate_json(attributes)
    except ValidationError as error:
        raise ThemetagError('attributes must be a JSON object, such as {"seller": 42}') from error


def _store(
    library: Library, files: list[UploadFile], refs: list[str], attributes: dict[str, object]
) -> list[Picture | Refused]:
    if library.uploads_waiting() >= MAX_BACKLOG:
        detail = f"the backlog is at its limit of {MAX_BACKLOG:,} uploads: send this again when it has shrunk"
        raise HTTPException(429, detail, {"Retry-After": "10"})

    def stored(file: UploadFile, ref: str) -> Picture | Refused:
        try:
            return library.upload(file.file, file.filename or "", ref, attributes)
        except OUTAGES:
            raise
        except ThemetagError as error:
            library.note_refused(file.filename or "", str(error))
            return Refused(file.filename or "", str(error))

    return list(map(stored, files, refs))


def _all_refused(images: list[Picture | Refused]) -> Response | None:
    if not all(isinstance(image, Refused) for image in images):
        return None
    return Json({"detail": f"{images[0].path}: {images[0].error}", "images": list(map(asdict, images))}, 422)


def _when_tagged(library: Library, images: list[Picture | Refused]) -> list[Picture | Refused]:
    ids = [image.id for image in images if isinstance(image, Picture)]
    tagged = {picture.id: picture for picture in library.wait_for(ids, MAX_WAIT_SECONDS)}
    return [tagged.get(image.id, image) if isinstance(image, Picture) else image for image in images]
