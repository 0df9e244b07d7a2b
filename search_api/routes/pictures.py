"""Pictures of the library."""

from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Query

from annotator.words.locating import Location
from indexer.library import Library
from indexer.queries.evidence import with_evidence_among
from search_api.limits import MAX_PICTURES
from search_api.read_only import READ_ONLY
from search_api.responses import Download, Jpeg
from search_api.routes.parameters import DECODES, Limit, Text, TheLibrary, ThePicture
from search_api.schemas import Hits, Images, Picture

router = APIRouter(prefix="/api", tags=["pictures"])

Version = Annotated[str | None, Query(description="Any text, to get past a browser's cache.")]


@router.get("/images")
def pictures(library: TheLibrary, id: Annotated[list[str], Query(max_length=MAX_PICTURES)]) -> Images:
    """Several pictures as they are now, to follow uploads. Unknown IDs are left out."""
    return Images(_visible(library, id))


@router.get("/images/{id}")
def picture(library: TheLibrary, picture: ThePicture, evidence: bool = True) -> Picture:
    """A picture with its copies, its suggestions, and the training pictures behind its tags."""
    shown = library.show(picture.id, evidence)
    return with_evidence_among(shown, lambda ids: {each.id for each in _visible(library, ids)})


@router.get("/images/{id}/thumbnail", response_class=Jpeg)
def thumbnail(library: TheLibrary, picture: ThePicture, v: Version = None) -> Jpeg:
    """A small JPEG with no metadata."""
    return Jpeg(library.thumbnail(picture.id))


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
    library: TheLibrary, picture: ThePicture, limit: Limit = 20, q: Text = "", theme: str | None = None
) -> Hits:
    """Related pictures, best first, among the hits of `q` and the pictures of `theme`."""
    return Hits(library.related(picture.id, limit, q, theme or None))


@router.delete("/images/{id}", status_code=204)
def forget(library: TheLibrary, picture: ThePicture) -> None:
    """Take a picture out of search, the evidence and the model. No file in a user's folder is touched."""
    library.forget(picture.id, wait=False)


def _visible(library: Library, ids: list[str]) -> list[Picture]:
    return [each for each in library.pictures_by_id(ids) if not (each.missing and READ_ONLY.get())]
