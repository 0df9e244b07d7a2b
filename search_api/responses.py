"""The kinds of answer: JSON, a JPEG, and a file to save."""

import json
import os
from collections.abc import Iterator
from typing import Any, BinaryIO
from urllib.parse import quote

from starlette.responses import JSONResponse, Response, StreamingResponse

_CHUNK_BYTES = 1 << 18
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def as_json(content: Any) -> bytes:
    # A file's name need not be UTF-8, and one such name must not break every page that lists it.
    return _ENCODER.encode(content).encode(errors="replace")


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return as_json(content)


class Jpeg(Response):
    media_type = "image/jpeg"

    def __init__(self, content: bytes, status_code: int = 200) -> None:
        super().__init__(content, status_code, {"Cache-Control": "private, max-age=600"})


class Download(StreamingResponse):
    """Somebody else's bytes, which a browser saves and never shows as a page of this server."""

    media_type = "application/octet-stream"

    def __init__(self, file: BinaryIO, name: str, status_code: int = 200) -> None:
        headers = {
            "Content-Disposition": f"attachment; filename*=utf-8''{quote(name, safe='', errors='replace')}",
            "Content-Length": str(file.seek(0, os.SEEK_END)),
        }
        super().__init__(_chunks(file), status_code, headers)


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
