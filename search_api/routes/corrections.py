"""Corrections, their undoing, and the pictures that are most worth correcting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from indexer import records
from indexer.library import Library
from search_api.limits import MAX_PICTURES
from search_api.routes.parameters import Limit, Text, TheLibrary, ThePicture
from search_api.schemas import Correction, Corrections, Hits, Images, Picture

router = APIRouter(prefix="/api", tags=["pictures"])

Word = Annotated[str, Query(min_length=1)]
Ids = Annotated[list[str], Field(max_length=MAX_PICTURES)]


class BulkCorrection(Correction):
    accept: bool = Field(False, description="The model's tags on each picture become a person's.")
    query: str | None = Field(None, description="A word is then removed only from pictures that have it.")
    ids: Ids | None = Field(None, description="Without them, every match of `query` is corrected.")
    excluding: Ids = Field([], description="Matches to leave as they are.")


class Answers(BaseModel):
    model_config = ConfigDict(extra="forbid")

    word: str
    yes: Ids = []
    no: Ids = []


@dataclass(frozen=True)
class History:
    corrections: Sequence[records.Correction]


@dataclass(frozen=True)
class Review:
    total: int
    hits: Sequence[Picture]
    tagged: int


@router.get("/unsure")
def unsure(library: TheLibrary, word: Word, limit: Limit = 20, q: Text = "") -> Hits:
    """The hits of `q` on which a person's yes or no would teach most about a word."""
    return Hits(library.unsure(word, limit, q))


@router.patch("/images/{id}/tags")
def correct(library: TheLibrary, picture: ThePicture, body: Correction) -> Picture:
    """Add and remove tags. It holds at once for this picture, and soon for similar ones."""
    library.correct(picture.id, body.add, body.remove, body.withdraw, wait=False)
    return library.show(picture.id, evidence=False)


@router.patch("/tags")
def correct_several(library: TheLibrary, body: Corrections) -> Images:
    """The same correction for several pictures: for all of them, or for none."""
    ids = _known(library, body.ids)
    return Images(library.correct(ids, body.add, body.remove, body.withdraw, wait=False))


@router.post("/corrections")
def correct_all(library: TheLibrary, body: BulkCorrection) -> records.Correction:
    """Correct pictures, or every match of a query. A job does it for over 1,000: see `remaining`."""
    return library.correct_all(
        body.query,
        body.add,
        body.remove,
        body.withdraw,
        body.accept,
        pictures=None if body.ids is None else _known(library, body.ids),
        excluding=body.excluding,
        wait=False,
    )


@router.get("/corrections")
def corrections(library: TheLibrary, limit: Limit = 20) -> History:
    """The latest corrections of the last 30 days, newest first."""
    return History(library.corrections(limit))


@router.get("/corrections/{id}")
def correction(library: TheLibrary, id: int) -> records.Correction:
    """One correction, by its number."""
    return library.correction(id)


@router.post("/corrections/{id}/undo")
def undo(library: TheLibrary, id: int) -> records.Correction:
    """Take back what a correction changed, and stop its job. Earlier and later decisions stay."""
    return library.undo(id, wait=False)


@router.get("/review")
def review(library: TheLibrary, word: Word, limit: Limit = 50, q: Text = "") -> Review:
    """The model's surest suggestions of a word on which nobody has decided, among the hits of `q`."""
    found = library.review(word, limit, q)
    return Review(found.total, found.hits, found.tagged)


@router.post("/review")
def answer(library: TheLibrary, body: Answers) -> records.Correction:
    """Accept and reject suggestions, as one correction. The next page of the review has learned from it."""
    return library.answer(body.word, _known(library, body.yes), _known(library, body.no), wait=False)


def _known(library: Library, ids: list[str]) -> list[str]:
    """By ID alone. The library's methods also take a path, which no client may name."""
    return [library.picture(id).id for id in dict.fromkeys(ids)]
