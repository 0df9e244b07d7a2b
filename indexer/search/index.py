"""What every search back end does. tests/indexer/search/test_index.py holds each of them to it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from annotator.errors import ThemetagError
from indexer.search.documents import Deletion, Document, Field
from indexer.search.query import Query
from indexer.search.results import Hit, Page
from indexer.servers import Refusal


class MissingIndex(Refusal):
    """A server has no index for the library yet, or has lost it. A rebuild makes it."""


class Refused(ThemetagError):
    """A server has turned down some pictures of a write or a rebuild, and taken the others."""

    def __init__(self, causes: Mapping[str, str]) -> None:
        super().__init__(next(iter(causes.values())))
        self.causes = causes
        """By the picture's ID."""


@dataclass(frozen=True, slots=True)
class Profile:
    """A picture's word scores and theme weights as the index keeps them, to two places."""

    words: Mapping[str, float]
    themes: Mapping[str, float]


class Index(Protocol):
    def write(self, changes: Iterable[Document | Deletion]) -> None:
        """Apply changes, which the next search sees. One older than what the index holds is ignored."""

    def rebuild(self, changes: Iterable[Document | Deletion]) -> None:
        """Replace all that the index holds. Search goes on, and writes made meanwhile are kept."""

    def revision(self) -> int:
        """The highest revision written, or 0."""

    def search(self, query: Query, limit: int, after: Hit | None = None, facets: bool = False) -> Page: ...

    def counts(self, field: Field) -> Mapping[str, int]:
        """How many pictures have each value of a field."""

    def profiles(self, ids: Sequence[str]) -> Mapping[str, Profile]:
        """The profiles of those pictures that the index holds."""

    def close(self) -> None: ...
