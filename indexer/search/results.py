"""What a search gives back."""

import base64
import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from heapq import nsmallest
from operator import neg
from typing import Self

from annotator.errors import ThemetagError
from indexer.records import Count, Facets, Term
from indexer.search.documents import Field

FACET_VALUES = 20
"""Values given for each facet but the dates."""

COMMONEST = (Field.WORD, Field.THEME, Field.BRANCH, Field.TREE, Field.PLACE)
"""The fields of which facets need the commonest values. Of months they need all."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A picture and its place in the order: most points, then newest, then by ID."""

    id: str
    points: int
    taken: int
    """Seconds since 1970 on the picture's own clock."""
    close: bool = False
    """It is no match, but one of the nearest pictures after the matches."""

    def cursor(self) -> str:
        """Names a place in the order rather than a count of hits, so writes do not shift the next page."""
        return base64.urlsafe_b64encode(json.dumps(astuple(self)).encode()).decode()

    @classmethod
    def from_cursor(cls, cursor: str) -> Self:
        try:
            match json.loads(base64.urlsafe_b64decode(cursor)):
                case [str(id), int(points), int(taken), *close] if abs(points) < 2**31 and abs(taken) < 2**62:
                    return cls(id, points, taken, any(close))
        except (ValueError, RecursionError):
            pass
        raise ThemetagError("the cursor is not one that a search gave: leave it out to get the first page")


@dataclass(frozen=True, slots=True)
class Page:
    total: int
    hits: tuple[Hit, ...]
    facets: Facets
    next: str | None
    """The cursor of the next page, if there is one."""
    reading: tuple[Term, ...] = ()
    problems: tuple[str, ...] = ()
    suggestion: str | None = None


@dataclass(frozen=True, slots=True)
class Related:
    id: str
    score: float
    """From 0 to 1."""
    theme: str | None
    """The ID of the theme that links the two pictures most, if they share one."""


def facets_of(counts: Mapping[Field, Mapping[str, int]]) -> Facets:
    """From the counts of every month, and of at least the commonest values of the other fields."""
    commonest = {field: dict(_commonest(counts[field])) for field in COMMONEST}
    # A theme with themes beneath it is a branch too, and `theme:ID` finds all of the branch.
    themes = _commonest(commonest[Field.THEME] | commonest[Field.BRANCH])
    words, folders, places = (commonest[field] for field in (Field.WORD, Field.TREE, Field.PLACE))
    # A parent offers no choice of its own if it holds every hit, or no more than one of its subfolders.
    total = sum(counts[Field.MONTH].values())
    passages = {
        parent for name, n in folders.items() if folders.get(parent := name.rpartition("/")[0]) in (n, total)
    }
    return Facets(
        words=tuple(Count(*count) for count in words.items()),
        themes=tuple(Count(*count) for count in themes),
        folders=tuple(Count(name, n) for name, n in folders.items() if name not in passages),
        dates=tuple(Count(*count) for count in sorted(counts[Field.MONTH].items(), reverse=True)),
        places=tuple(Count(*count) for count in places.items()),
    )


def _commonest(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    ranked = nsmallest(FACET_VALUES, zip(map(neg, counts.values()), counts, strict=True))
    return [(value, -count) for count, value in ranked]
