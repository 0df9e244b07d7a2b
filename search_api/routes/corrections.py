"""Corrections, their undoing, and the pictures that are most worth correcting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from indexer import records
from indexer.library import Library
from search_api.limits import MAX_PICTURES, MAX_WAIT_SECONDS
from search_api.routes.parameters import Limit, Text, TheLibrary, ThePicture
from search_api.schemas import Correction, Corrections, Hits, Images, Picture

router = APIRouter(prefix="/api", tags=["pictures"])

Word = Annotated[str, Query(min_length=1)]
Ids = Annotated[list[str], Field(max_length=MAX_PICTURES)]

T = TypeVar("T")

_WAITS = f"Answer when similar pictures are retagged too, or after {MAX_WAIT_SECONDS} s."


class InThread:
    """Runs a correction in a thread, and gives it the seconds that it may wait for its neighbours."""

    def __init__(self, request: Request, wait: bool) -> None:
        # On threads of their own, so that clients who wait cannot hold up those who search.
        self._limiter = request.app.state.waiters if wait else None
        self._seconds = MAX_WAIT_SECONDS if wait else 0

    async def __call__(self, correction: Callable[[float], T]) -> T:
        return await to_thread.run_sync(correction, self._seconds, limiter=self._limiter)


async def _in_thread(request: Request, wait: Annotated[bool, Query(description=_WAITS)] = False) -> InThread:
    return InThread(request, wait)


Run = Annotated[InThread, Depends(_in_thread)]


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
async def correct(library: TheLibrary, picture: ThePicture, body: Correction, run: Run) -> Picture:
    """Add and remove tags. It holds at once for this picture, and soon for similar ones."""

    def corrected(wait: float) -> Picture:
        library.correct(picture.id, body.add, body.remove, body.withdraw, wait)
        return library.show(picture.id, evidence=False)

    return await run(corrected)


@router.patch("/tags")
async def correct_several(library: TheLibrary, body: Corrections, run: Run) -> Images:
    """The same correction for several pictures: for all of them, or for none."""
    words = body.add, body.remove, body.withdraw
    return Images(await run(lambda wait: library.correct(_known(library, body.ids), *words, wait)))


@router.post("/corrections")
async def correct_all(library: TheLibrary, body: BulkCorrection, run: Run) -> records.Correction:
    """Correct pictures, or every match of a query. A job does it for over 1,000: see `remaining`."""
    return await run(
        lambda wait: library.correct_all(
            body.query,
            body.add,
            body.remove,
            body.withdraw,
            body.accept,
            pictures=None if body.ids is None else _known(library, body.ids),
            excluding=body.excluding,
            wait=wait,
        )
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
async def undo(library: TheLibrary, id: int, run: Run) -> records.Correction:
    """Take back what a correction changed, and stop its job. Earlier and later decisions stay."""
    return await run(lambda wait: library.undo(id, wait))


@router.get("/review")
def review(library: TheLibrary, word: Word, limit: Limit = 50, q: Text = "") -> Review:
    """The model's surest suggestions of a word on which nobody has decided, among the hits of `q`."""
    found = library.review(word, limit, q)
    return Review(found.total, found.hits, found.tagged)


@router.post("/review")
async def answer(library: TheLibrary, body: Answers, run: Run) -> records.Correction:
    """Accept and reject suggestions, as one correction. The next page of the review has learned from it."""
    return await run(
        lambda wait: library.answer(body.word, _known(library, body.yes), _known(library, body.no), wait)
    )


def _known(library: Library, ids: list[str]) -> list[str]:
    """By ID alone. The library's methods also take a path, which no client may name."""
    return [library.picture(id).id for id in dict.fromkeys(ids)]
