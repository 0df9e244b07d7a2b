"""What every search back end does. tests/indexer/search/test_index.py holds each of them to it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from annotator.arrays import Ints
from annotator.errors import ThemetagError
from indexer.search.documents import Deletion, Document, Field
from indexer.search.query import EVERYTHING, Query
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
    position: int = 0
    """Its place among the library's features, or 0."""


@dataclass(frozen=True, slots=True)
class Located:
    positions: Ints
    """Those at which the index holds a picture."""
    points: Ints
    """(pictures, words): the points that each word gives each picture, or 0."""

    def __len__(self) -> int:
        return len(self.positions)


class Index(Protocol):
    def write(self, changes: Iterable[Document | Deletion]) -> None:
        """Apply changes, which the next search sees. One older than what the index holds is ignored."""

    def rebuild(self, changes: Iterable[Document | Deletion]) -> None:
        """Replace all that the index holds. Search goes on, and writes made meanwhile are kept."""

    def revision(self) -> int:
        """The highest revision written, or 0."""

    def search(
        self, query: Query, limit: int, after: Hit | None = None, facets: bool = False, reverse: bool = False
    ) -> Page:
        """With `reverse`, hits with equal points come oldest first."""

    def has_any(self, query: Query) -> bool:
        """Whether it finds a picture."""

    def totals(self, queries: Sequence[Query]) -> list[int]:
        """How many pictures each query finds."""

    def counts(self, field: Field, among: Query = EVERYTHING) -> Mapping[str, int]:
        """How many of some pictures have each value of a field."""

    def positions(self, query: Query) -> Ints:
        """The places of all hits among the library's features, in any order."""

    def located(self, positions: Ints, words: Sequence[str], among: Query = EVERYTHING) -> Located:
        """The hits of `among` at some distinct places among the library's features, in the same order."""

    def profiles(self, ids: Sequence[str]) -> Mapping[str, Profile]:
        """The profiles of those pictures that the index holds."""

    def close(self) -> None: ...
