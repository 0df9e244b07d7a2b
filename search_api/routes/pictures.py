"""Pictures of the library."""

from pathlib import PurePath
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Query, Request

from annotator.words.locating import Location
from indexer.library import Library
from indexer.lookup import NotFound
from indexer.queries.evidence import with_evidence_among
from search_api.limits import MAX_PICTURES
from search_api.read_only import READ_ONLY
from search_api.responses import Download, Jpeg
from search_api.routes.parameters import DECODES, Filter, Limit, Text, TheLibrary, ThePicture
from search_api.schemas import AttributeChanges, Hits, Images, Picture

router = APIRouter(prefix="/api", tags=["pictures"])

Version = Annotated[str | None, Query(description="Any text, to get past a browser's cache.")]


Ref = Annotated[str, Query(min_length=1, description="Your own ID, as it was uploaded.")]


@router.get("/images")
def pictures(
    library: TheLibrary,
    id: Annotated[list[str] | None, Query(max_length=MAX_PICTURES)] = None,
    ref: Annotated[str | None, Query(description="Instead of `id`: the pictures of this ref.")] = None,
) -> Images:
    """Several pictures as they are now, tagged yet or not. Unknown IDs are left out."""
    if (id is None) == (ref is None):
        raise HTTPException(422, "give either id, once or several times, or ref")
    return Images(_visible(library, id) if id else library.pictures_of(ref or ""))


@router.patch("/images")
def change_attributes_of_ref(library: TheLibrary, ref: Ref, body: AttributeChanges) -> Images:
    """Change the attributes of every picture of a ref."""
    return Images(library.change_attributes(_ids_of(library, ref), body.attributes))


@router.delete("/images", status_code=204)
def forget_ref(library: TheLibrary, ref: Ref) -> None:
    """Delete every picture of a ref."""
    library.forget(_ids_of(library, ref), wait=False)


@router.get("/images/{id}")
def picture(library: TheLibrary, picture: ThePicture, evidence: bool = True, filter: Filter = "") -> Picture:
    """A picture with its copies, its suggestions, and the training pictures behind its tags."""
    shown = library.show(picture.id, evidence, filter)
    return with_evidence_among(shown, lambda ids: {each.id for each in _visible(library, ids)})


@router.patch("/images/{id}")
def change_attributes(library: TheLibrary, picture: ThePicture, body: AttributeChanges) -> Picture:
    """Change a picture's attributes. Search follows at once."""
    return library.change_attributes(picture.id, body.attributes)[0]


@router.get("/images/{id}/thumbnail", response_class=Jpeg)
async def thumbnail(request: Request, id: str, v: Version = None) -> Jpeg:
    """A small JPEG with no metadata."""
    # A grid asks for fifty, and FastAPI would give each dependency a thread of its own.
    library: Library = request.app.state.library
    return Jpeg(await to_thread.run_sync(library.thumbnail_by_id, id, not READ_ONLY.get()))


@router.get("/images/{id}/preview", response_class=Jpeg, dependencies=DECODES)
def preview(library: TheLibrary, picture: ThePicture, v: Version = None) -> Jpeg:
    """A JPEG for the whole screen, with no metadata."""
    return Jpeg(library.preview(picture.id))


@router.get("/images/{id}/original", response_class=Download)
def original(library: TheLibrary, picture: ThePicture) -> Download:
    """The file itself, with all its metadata."""
    return Download(library.original(picture.id), PurePath(picture.path).name)


@router.get("/images/{id}/where")
def where(library: TheLibrary, picture: ThePicture, word: Text) -> Location:
    """Where in the picture a word fits best: a box and a heat map, or nulls if that is not known."""
    return library.where(picture.id, word)


@router.get("/images/{id}/related")
def related(
    library: TheLibrary,
    picture: ThePicture,
    limit: Limit = 20,
    q: Text = "",
    theme: str | None = None,
    filter: Filter = "",
) -> Hits:
    """Related pictures, best first, among the hits of `q` and the pictures of `theme`."""
    return Hits(library.related(picture.id, limit, q, theme or None, filter))


@router.delete("/images/{id}", status_code=204)
def forget(library: TheLibrary, picture: ThePicture) -> None:
    """Take a picture out of search, the evidence and the model. No file in a user's folder is touched."""
    library.forget(picture.id, wait=False)


def _visible(library: Library, ids: list[str]) -> list[Picture]:
    return [each for each in library.pictures_by_id(ids) if not (each.missing and READ_ONLY.get())]


def _ids_of(library: Library, ref: str) -> list[str]:
    if not (found := library.pictures_of(ref)):
        raise NotFound(f"no picture has the ref {ref!r}")
    return [picture.id for picture in found]
