"""Tagging pictures without storing them."""

from typing import Annotated

from fastapi import APIRouter, Query, UploadFile

from annotator.annotation import SEARCHABLE
from annotator.errors import UnreadablePicture
from annotator.model.scores import MOST_TAGS
from indexer.enrich.tag_object import tag_object
from indexer.library import Library
from search_api.limits import MAX_TAGGED_FILES
from search_api.routes.parameters import DECODES, TheLibrary
from search_api.schemas import Refused, Tagged, TaggedFile, TaggedFiles

router = APIRouter(prefix="/api", tags=["uploads"])


@router.post("/tag", dependencies=DECODES, form_limits={"max_files": MAX_TAGGED_FILES})
def tag(
    library: TheLibrary,
    file: list[UploadFile],
    top: Annotated[
        int | None, Query(ge=1, le=MOST_TAGS, description="So many tags at most; alone, however unsure.")
    ] = None,
    threshold: Annotated[float | None, Query(ge=0, le=1, description="The lowest score of a tag.")] = None,
) -> TaggedFile | TaggedFiles:
    """Tag pictures with the library's model, and store nothing. A bad file is reported in its place."""
    least = threshold if threshold is not None else 0 if top else library.threshold()
    images = [_tagged(library, each, top, least) for each in file]
    first = images[0]
    if isinstance(first, Refused) and all(isinstance(image, Refused) for image in images):
        raise UnreadablePicture(first.error)
    if isinstance(first, Tagged) and len(images) == 1:
        return TaggedFile(first.path, first.tags, first.themes, first.themetag, images)
    return TaggedFiles(images)


def _tagged(library: Library, file: UploadFile, top: int | None, least: float) -> Tagged | Refused:
    try:
        annotation = library.tag(file.file, min(least, SEARCHABLE))
    except UnreadablePicture as error:
        return Refused(file.filename or "", str(error))
    tags = tuple(tag for tag in annotation.tags if tag.score >= least)[:top]
    return Tagged(file.filename or "", tags, annotation.themes, tag_object([annotation], library.threshold()))
