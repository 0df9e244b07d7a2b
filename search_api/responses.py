"""The two kinds of answer: JSON and JPEG."""

import json
from typing import Any

from starlette.responses import JSONResponse, Response


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        # A file's name need not be UTF-8, and one such name must not break every page that lists it.
        return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


class Jpeg(Response):
    media_type = "image/jpeg"

    def __init__(self, content: bytes, status_code: int = 200) -> None:
        super().__init__(content, status_code, {"Cache-Control": "private, max-age=600"})
