"""Search, and the completion of words."""

from typing import Annotated

from fastapi import APIRouter, Query, UploadFile

from indexer.records import Results
from search_api.routes.parameters import DECODES, Limit, Text, TheLibrary
from search_api.schemas import Page, Words

router = APIRouter(prefix="/api", tags=["search"])

Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]


@router.get("/search")
def search(
    library: TheLibrary, q: Text = "", limit: Limit = 50, cursor: Cursor = None, facets: bool = True
) -> Page:
    """A page of hits, best first. An empty query finds every picture, newest first."""
    return _page(library.search(q, limit, cursor, facets))


@router.post("/search", dependencies=DECODES, form_limits={"max_files": 1})
def search_by_example(
    library: TheLibrary,
    file: UploadFile,
    q: Text = "",
    limit: Limit = 50,
    cursor: Cursor = None,
    facets: bool = True,
) -> Page:
    """The hits that look like the picture in `file`, which is not stored."""
    return _page(library.search(q, limit, cursor, facets, example=file.file))


@router.get("/words")
def words(library: TheLibrary, prefix: str = "", limit: Limit = 10) -> Words:
    """The words on pictures that a prefix may lead to, the commonest first."""
    return Words(library.words(prefix, limit))


def _page(results: Results) -> Page:
    return Page(results.total, results.hits, results.facets, results.next)
