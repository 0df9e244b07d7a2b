"""The parameters that several routes take."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Query, Request

from indexer.library import Library
from indexer.lookup import no_picture
from indexer.records import Picture
from search_api.limits import MAX_PICTURES
from search_api.read_only import READ_ONLY


async def _library(request: Request) -> Library:
    return request.app.state.library


TheLibrary = Annotated[Library, Depends(_library)]


def _picture(id: str, library: TheLibrary) -> Picture:
    """By ID alone. The library's other methods also take a path, which no client may name."""
    picture = library.picture(id)
    if picture.missing and READ_ONLY.get():
        raise no_picture(id)
    return picture


async def _turn_to_decode(request: Request) -> AsyncIterator[None]:
    async with request.app.state.decoders:
        yield


ThePicture = Annotated[Picture, Depends(_picture)]
Text = Annotated[str, Query(description="A query, such as `dog beach -night taken:2024`.")]
Filter = Annotated[str, Query(description="A second query that always holds, whatever `q` says.")]
Limit = Annotated[int, Query(ge=0, le=MAX_PICTURES)]

DECODES = [Depends(_turn_to_decode, scope="function")]
"""For routes that decode a whole picture, which can take a gigabyte: only a few run at a time."""
