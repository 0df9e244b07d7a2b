"""Themes, occasions, and the strips that lead on from a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from indexer import records
from indexer.records import Correction, ListedTheme, MergedTheme
from indexer.search.syntax import quote
from search_api.routes.parameters import Filter, Limit, TheLibrary, ThePicture
from search_api.schemas import Hits, Picture

router = APIRouter(prefix="/api", tags=["themes"])


@dataclass(frozen=True)
class Themes:
    themes: Sequence[ListedTheme]


@dataclass(frozen=True)
class ThemePage:
    id: str
    label: str
    size: int
    parent: str | None
    title: str
    named: bool
    hidden: bool
    merged: Sequence[MergedTheme]
    ancestors: Sequence[ListedTheme]
    children: Sequence[ListedTheme]
    neighbours: Sequence[ListedTheme]
    hits: Sequence[Picture]


@dataclass(frozen=True)
class Occasion:
    title: str
    first: datetime
    last: datetime
    size: int
    query: str
    place: str | None
    theme: str | None
    cover: Sequence[Picture]


@dataclass(frozen=True)
class Occasions:
    total: int
    occasions: Sequence[Occasion]


@dataclass(frozen=True)
class Strip:
    kind: Literal["occasion", "theme", "alike"]
    title: str
    query: str
    theme: str | None
    hits: Sequence[Picture]


@dataclass(frozen=True)
class Strips:
    strips: Sequence[Strip]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ThemeChange(_Body):
    name: str | None = Field(None, description="An empty name restores the model's label.")
    hidden: bool | None = None


class Merge(_Body):
    into: str = Field(description="The ID of the theme that takes its pictures and its narrower themes.")


class ThemeTag(_Body):
    word: str


@router.get("/themes")
def themes(
    library: TheLibrary,
    q: Annotated[str, Query(description="Words of a title, in any spelling, or their beginnings.")] = "",
    hidden: bool = False,
    filter: Filter = "",
) -> Themes:
    """Every theme that has pictures, largest first. `parent` makes them a tree."""
    return Themes(library.themes(q, hidden, filter))


@router.get("/themes/{id}")
def theme(library: TheLibrary, id: str, limit: Limit = 20, filter: Filter = "") -> ThemePage:
    """A theme, the themes around it, and its first pictures. An ID that has gone gives its successor."""
    theme = library.theme(id, filter)
    around = library.around_theme(theme.id, filter)
    hits = library.search(f"theme:{quote(theme.id)}", limit, filter=filter).hits
    own = (
        theme.id,
        theme.label,
        theme.size,
        theme.parent,
        theme.title,
        theme.named,
        theme.hidden,
        theme.merged,
    )
    return ThemePage(*own, around.ancestors, around.children, around.neighbours, hits)


@router.get("/themes/{id}/cover")
def theme_cover(library: TheLibrary, id: str, filter: Filter = "") -> Hits:
    """Three typical pictures that differ from each other."""
    return Hits(library.theme_cover(id, filter))


@router.patch("/themes/{id}")
def change_theme(library: TheLibrary, id: str, body: ThemeChange) -> ListedTheme:
    """Give a theme a name of your own, or hide it."""
    if body.name is not None:
        library.rename_theme(id, body.name)
    return library.theme(id) if body.hidden is None else library.hide_theme(id, body.hidden)


@router.post("/themes/{id}/merge")
def merge_theme(library: TheLibrary, id: str, body: Merge) -> ListedTheme:
    """Merge a theme into another, which is returned."""
    return library.merge_themes(id, body.into)


@router.post("/themes/{id}/unmerge")
def unmerge_theme(library: TheLibrary, id: str) -> ListedTheme:
    """Take a theme out of the one that it was merged into, or else all others out of it."""
    return library.unmerge_theme(id)


@router.post("/themes/{id}/tag")
def tag_theme(library: TheLibrary, id: str, body: ThemeTag) -> Correction:
    """Give a word to every picture of a theme, as a correction that can be undone."""
    return library.tag_theme(id, body.word, wait=False)


@router.get("/occasions")
def occasions(
    library: TheLibrary,
    limit: Annotated[int, Query(ge=0, le=100)] = 20,
    offset: Annotated[int, Query(ge=0)] = 0,
    filter: Filter = "",
) -> Occasions:
    """Runs of pictures that are close in time and place, newest first. Each `query` finds its pictures."""
    found = library.occasions(limit, offset, filter)
    return Occasions(found.total, list(map(_occasion, found)))


@router.get("/occasions/{at}")
def occasion(library: TheLibrary, at: datetime, filter: Filter = "") -> Occasion:
    """The occasion that was going on at a moment, by the camera's clock."""
    return _occasion(library.occasion(at, filter))


def _occasion(of: records.Occasion) -> Occasion:
    """Its pictures are typed again, so that the read-only token gets only what it may see of them."""
    return Occasion(of.title, of.first, of.last, of.size, of.query, of.place, of.theme, of.cover)


@router.get("/images/{id}/strips")
def strips(
    library: TheLibrary,
    picture: ThePicture,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    filter: Filter = "",
) -> Strips:
    """Related pictures by occasion, by theme and by likeness. No picture is in two strips."""
    found = library.strips(picture.id, limit, filter)
    return Strips([Strip(each.kind, each.title, each.query, each.theme, each.hits) for each in found])
