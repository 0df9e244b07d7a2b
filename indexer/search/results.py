"""What a search gives back."""

import base64
import json
from dataclasses import astuple, dataclass
from typing import Self

from annotator.errors import ThemetagError
from indexer.records import Facets

FACET_VALUES = 20
"""Values given for the word, theme and folder facets."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A picture and its place in the order: most points, then newest, then by ID."""

    id: str
    points: int
    taken: int
    """Seconds since 1970 on the picture's own clock."""

    def cursor(self) -> str:
        """Names a place in the order rather than a count of hits, so writes do not shift the next page."""
        return base64.urlsafe_b64encode(json.dumps(astuple(self)).encode()).decode()

    @classmethod
    def from_cursor(cls, cursor: str) -> Self:
        try:
            match json.loads(base64.urlsafe_b64decode(cursor)):
                case [str(id), int(points), int(taken)] if abs(points) < 2**31 and abs(taken) < 2**62:
                    return cls(id, points, taken)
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


@dataclass(frozen=True, slots=True)
class Related:
    id: str
    score: float
    """From 0 to 1."""
    theme: str | None
    """The ID of the theme that links the two pictures most, if they share one."""
