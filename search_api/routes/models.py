"""The library's model: its report, and training it again."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Body, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from annotator.errors import ThemetagError
from annotator.methods import MethodName
from indexer.records import Retrained
from search_api.errors import OUTAGES
from search_api.routes.parameters import TheLibrary
from search_api.schemas import ModelReport

router = APIRouter(prefix="/api", tags=["upkeep"])


class Training(BaseModel):
    model_config = ConfigDict(extra="forbid")

    method: MethodName | None = None
    words: str | None = Field(None, description="The text of a list to close the vocabulary to.")
    open_words: bool = Field(False, description="Open a closed vocabulary again.")
    own_words: bool | None = Field(None, description="Tag only in words that people have used, or not.")
    threshold: float | None = Field(None, description="Show the model's tags from this score up.")
    undo: bool = Field(False, description="Go back to before the last training that a person asked for.")


@router.get("/model")
def model(library: TheLibrary) -> ModelReport:
    """The model's quality on held-out pictures, overall and by word."""
    return ModelReport(library.report())


@router.post("/learn")
def learn(library: TheLibrary, body: Annotated[Training, Body(default_factory=Training)]) -> Retrained:
    """Train on people's tags, and answer when the pictures are retagged. `/api/status` has the progress."""
    with _temporary_file("the word list") as words:
        words.write_text(body.words or "", encoding="utf-8", errors="replace")
        listed = None if body.words is None else words
        return library.learn(
            method=body.method,
            words=listed,
            undo=body.undo,
            open_words=body.open_words,
            own_words=body.own_words,
            threshold=body.threshold,
        )


@router.post("/labels", form_limits={"max_files": 2})
def learn_from_files(
    library: TheLibrary, file: UploadFile | None = None, words: UploadFile | None = None
) -> Retrained:
    """Train on a label `file` or a backup, or close the vocabulary to a list of `words`.

    A row can name only a picture of the library.
    """
    if not (file or words):
        raise ThemetagError("no file was sent: give a label file or a backup as `file`, or a list as `words`")
    with _saved(file) as labels, _saved(words) as listed:
        return library.learn(labels, words=listed, known_only=True)


@contextmanager
def _saved(upload: UploadFile | None) -> Iterator[Path | None]:
    if upload is None:
        yield None
        return
    with _temporary_file(upload.filename or "") as path:
        with path.open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        yield path


@contextmanager
def _temporary_file(name: str) -> Iterator[Path]:
    """A refusal leaves out its folder, which means nothing to the client."""
    with TemporaryDirectory(prefix="themetag-") as folder:
        try:
            yield Path(folder) / (re.sub(r"[^\w .-]", "_", name)[-60:].lstrip(".") or "labels")
        except OUTAGES:
            raise
        except ThemetagError as error:
            raise ThemetagError(str(error).replace(folder + os.sep, "")) from error
