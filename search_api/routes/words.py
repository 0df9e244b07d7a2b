"""The library's words, and their list."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, UploadFile
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, StrictBool

from indexer.queries.words import Word
from search_api.routes.parameters import TheLibrary

router = APIRouter(prefix="/api", tags=["words"])


@dataclass(frozen=True)
class Vocabulary:
    words: list[Word]
    can_undo: bool


class WordChange(BaseModel):
    """Whatever is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    rename: str | None = None
    ban: StrictBool | None = None
    broader: list[str] | None = None
    spread: StrictBool | Literal["auto"] | None = None


@router.get("/vocabulary")
def vocabulary(library: TheLibrary, all: bool = False) -> Vocabulary:
    """The words that are shown on pictures or that you have decided on. With `all`, the unused ones too."""
    return Vocabulary(library.vocabulary(all), library.can_undo_words())


@router.patch("/words/{word:path}")
def change_word(library: TheLibrary, word: str, body: WordChange) -> Word:
    """Rename, merge, ban or allow a word, or set its broader words or whether it spreads.

    Pictures show the change at once. Search and the counts follow, as jobs of the kind `reword`.
    """
    return library.change_word(word, body.rename, body.ban, body.broader, body.spread, wait=False)


@router.post("/vocabulary/undo")
def undo_words(library: TheLibrary) -> Vocabulary:
    """Take back the last change to the words, or the last import."""
    library.undo_words(wait=False)
    return vocabulary(library)


@router.get("/vocabulary/list", response_class=PlainTextResponse)
def export_words(library: TheLibrary) -> PlainTextResponse:
    """Your words and what you have decided of them, as a text file."""
    headers = {"Content-Disposition": 'attachment; filename="words.txt"'}
    return PlainTextResponse(library.export_words(), headers=headers)


@router.put("/vocabulary/list")
def import_words(library: TheLibrary, file: UploadFile) -> Vocabulary:
    """Take a text file in place of the list. The vocabulary stays open."""
    library.import_words(file.file, wait=False)
    return vocabulary(library)
