"""What a person asks of `enrich`, and what it gives back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotator.errors import ThemetagError
from indexer.enrich.tag_object import NAMESPACE, TagObject
from indexer.records import Failure


@dataclass(frozen=True, slots=True)
class Task:
    """The fields are the options of `themetag enrich`."""

    index: str
    image_field: str
    roots: Sequence[str]
    in_place: bool = False
    companion: str | None = None
    copy_fields: Sequence[str] = ()
    keyword_field: str | None = None
    query: str | Mapping[str, Any] | None = None
    limit: int | None = None
    rate: float | None = None
    recheck: float | None = None
    dry_run: bool = False
    follow: bool = False

    def __post_init__(self) -> None:
        if not (self.index and self.image_field and self.roots):
            raise ThemetagError("name the index, its image field, and at least one root for the pictures")
        if self.in_place and (self.companion or self.copy_fields):
            raise ThemetagError("--companion and --copy-fields are for a companion index: drop --in-place")
        if isinstance(self.copy_fields, str):
            raise ThemetagError(f"copy_fields must be a list of fields, as [{self.copy_fields!r}]")
        for name in ("limit", "rate"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ThemetagError(f"--{name} must be more than 0")
        if ours := [field for field in self.fields if field.partition(".")[0] == NAMESPACE]:
            raise ThemetagError(f"{ours[0]} is written by themetag itself: name a field of your own")

    @property
    def fields(self) -> list[str]:
        return [self.image_field, *filter(None, [self.keyword_field]), *self.copy_fields]

    @property
    def target(self) -> str:
        """The companion's usual name does not start with theirs, which their wildcards would match."""
        return self.index if self.in_place else self.companion or f"{NAMESPACE}-{self.index}"

    def clause(self) -> Mapping[str, Any]:
        """The query in OpenSearch's language."""
        query = self.query or {"match_all": {}}
        if isinstance(query, Mapping):
            return query.get("query", query)
        if not query.lstrip().startswith("{"):
            return {"query_string": {"query": query}}
        try:
            clause = json.loads(query)
        except ValueError as error:
            raise ThemetagError(f"--query starts as JSON does, but is not valid: {error}") from error
        return clause.get("query", clause)


@dataclass(frozen=True, slots=True)
class Change:
    """A document whose object was written, or would be in a dry run."""

    index: str
    id: str
    routing: str | None
    themetag: TagObject | None
    """None takes the object away: the document has no readable picture any more."""


@dataclass(frozen=True, slots=True)
class Enriched:
    documents: int
    """Those that were looked at, whether or not they needed a write. One retagged meanwhile counts again."""
    written: int
    removed: int
    """From the companion, because their originals are gone."""
    failures: tuple[Failure, ...]
    """Dead links as `path`, with the document's `id`. A document that was refused has its index as `path`."""
