"""Search, and the completion of words."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response, UploadFile

from indexer.records import Results, Sort
from search_api.read_only import READ_ONLY
from search_api.routes.parameters import DECODES, Filter, Limit, Text, TheLibrary
from search_api.schemas import Page, Words

router = APIRouter(prefix="/api", tags=["search"])

Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]
Closest = Annotated[
    bool, Query(description="Go on past the matches with the nearest others, marked `close`.")
]
Places = Annotated[bool, Query(description="Offer the names of places too.")]
People = Annotated[bool, Query(description="Offer people's names too, except to the read-only token.")]


@router.get("/search", response_model=Page)
async def search(
    request: Request,
    q: Text = "",
    limit: Limit = 50,
    cursor: Cursor = None,
    facets: bool = True,
    closest: Closest = False,
    filter: Filter = "",
    sort: Sort = "best",
) -> Response:
    """A page of hits. An empty query finds every picture, newest first."""
    state = request.app.state
    found = await to_thread.run_sync(
        state.library.search, q, limit, cursor, facets, None, closest, filter, sort
    )
    return state.hit_pages.response(_page(found))


@router.post("/search", dependencies=DECODES, form_limits={"max_files": 1})
def search_by_example(
    library: TheLibrary,
    file: UploadFile,
    q: Text = "",
    limit: Limit = 50,
    cursor: Cursor = None,
    facets: bool = True,
    closest: Closest = False,
    filter: Filter = "",
    sort: Sort = "best",
) -> Page:
    """The hits that look like the picture in `file`, which is not stored."""
    return _page(library.search(q, limit, cursor, facets, file.file, closest, filter, sort))


@router.get("/words")
def words(
    library: TheLibrary,
    prefix: str = "",
    limit: Limit = 10,
    filter: Filter = "",
    places: Places = False,
    people: People = False,
) -> Words:
    """The words on pictures that a prefix may lead to, the commonest first."""
    return Words(library.words(prefix, limit, filter, places, people and not READ_ONLY.get()))


def _page(found: Results) -> Page:
    return Page(
        found.total, found.hits, found.facets, found.next, found.reading, found.problems, found.suggestion
    )
