"""Themes."""

from fastapi import APIRouter

from annotator.annotation import Theme
from indexer.search.syntax import quote
from search_api.routes.parameters import Limit, TheLibrary
from search_api.schemas import Renaming, ThemePage, Themes

router = APIRouter(prefix="/api", tags=["search"])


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
