"""Search, words and themes."""

from typing import Annotated

from fastapi import APIRouter, Query, UploadFile

from annotator.annotation import Theme
from indexer.records import Results
from indexer.search.syntax import quote
from search_api.routes.parameters import DECODES, Limit, Text, TheLibrary
from search_api.schemas import Hits, Page, Renaming, ThemePage, Themes, Words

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


@router.get("/unsure")
def unsure(
    library: TheLibrary, word: Annotated[str, Query(min_length=1)], limit: Limit = 20, q: Text = ""
) -> Hits:
    """The hits of `q` on which a person's yes or no would teach most about a word."""
    return Hits(library.unsure(word, limit, q))


@router.get("/themes")
def themes(library: TheLibrary) -> Themes:
    """Every theme and branch that has pictures, largest first. `parent` makes them a tree."""
    return Themes(library.themes())


@router.get("/themes/{id}")
def theme(library: TheLibrary, id: str, limit: Limit = 20) -> ThemePage:
    """A theme, the themes around it, and its first pictures. The query `theme:ID` finds them all."""
    theme, around = library.theme(id), library.around_theme(id)
    hits = library.search(f"theme:{quote(id)}", limit).hits
    return ThemePage(
        id, theme.label, theme.size, theme.parent, around.ancestors, around.children, around.neighbours, hits
    )


@router.patch("/themes/{id}")
def rename_theme(library: TheLibrary, id: str, body: Renaming) -> Theme:
    """Give a theme a name of your own."""
    return library.rename_theme(id, body.name)


def _page(results: Results) -> Page:
    return Page(results.total, results.hits, results.facets, results.next)
