"""A page of hits as JSON. Writing out its pictures takes longer than finding them, so their JSON is kept."""

from dataclasses import replace

from pydantic import TypeAdapter
from starlette.responses import Response

from indexer import records
from indexer.queries.recent import KEPT
from search_api import read_only
from search_api.read_only import READ_ONLY
from search_api.responses import as_json
from search_api.schemas import Page

_PAGE, _PICTURE = TypeAdapter(Page), TypeAdapter(records.Picture)


class HitPages:
    """The library gives the very same record until its picture changes."""

    def __init__(self) -> None:
        self._written: dict[tuple[str, bool], tuple[records.Picture, bytes]] = {}

    def response(self, page: Page) -> Response:
        is_read_only = READ_ONLY.get()
        hits = b",".join([self._json(picture, is_read_only) for picture in page.hits])
        rest = as_json(_PAGE.dump_python(replace(page, hits=()), mode="json"))
        return Response(rest.replace(b'"hits":[]', b'"hits":[%b]' % hits, 1), media_type="application/json")

    def _json(self, picture: records.Picture, is_read_only: bool) -> bytes:
        kept = self._written.get(key := (picture.id, is_read_only))
        if kept is None or kept[0] is not picture:
            if len(self._written) >= KEPT:
                self._written = {}
            self._written[key] = kept = (
                picture,
                _written(read_only.picture(picture) if is_read_only else picture),
            )
        return kept[1]


def _written(picture: records.Picture) -> bytes:
    try:
        return _PICTURE.dump_json(picture, exclude_none=True)
    except ValueError:  # Its file's name is not UTF-8.
        return as_json(_PICTURE.dump_python(picture, mode="json", exclude_none=True))
