"""Corrections, and the pictures that are most worth correcting."""

from typing import Annotated

from fastapi import APIRouter, Query

from search_api.routes.parameters import Limit, Text, TheLibrary, ThePicture
from search_api.schemas import (
    Correction,
    Corrections,
    Hits,
    Images,
    Picture,
)

router = APIRouter(prefix="/api", tags=["pictures"])


@router.get("/unsure")
def unsure(
    library: TheLibrary, word: Annotated[str, Query(min_length=1)], limit: Limit = 20, q: Text = ""
) -> Hits:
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
    ids = [library.picture(id).id for id in dict.fromkeys(body.ids)]
    return Images(library.correct(ids, body.add, body.remove, body.withdraw, wait=False))
