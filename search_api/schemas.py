"""What the routes take and give, where that is not simply one of the library's records."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StrictBool,
    StrictFloat,
    StrictInt,
    WrapSerializer,
)

from annotator.annotation import Tag, ThemeWeight
from annotator.report import Report
from indexer import records
from indexer.enrich.tag_object import TagObject
from indexer.records import Count
from search_api import read_only
from search_api.limits import MAX_PICTURES
from search_api.read_only import READ_ONLY, Record


# A return annotation on these would replace the record's own schema in the OpenAPI document.
def _picture(record: records.Picture, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
    fields = serialize(read_only.picture(record) if READ_ONLY.get() else record)
    return {name: value for name, value in fields.items() if value is not None}


def _shown(to_read_only: Callable[[Record], Record]) -> WrapSerializer:
    def shown(record: Any, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return to_read_only(serialize(record)) if READ_ONLY.get() else serialize(record)

    return WrapSerializer(shown)


Picture = Annotated[records.Picture, WrapSerializer(_picture)]
Facets = Annotated[records.Facets, _shown(read_only.facets)]
Status = Annotated[records.Status, _shown(read_only.status)]


@dataclass(frozen=True)
class Problem:
    detail: str


@dataclass(frozen=True)
class Refused:
    """A file that was not stored."""

    path: str
    error: str
    status: Literal["failed"] = "failed"
    tags: tuple[Tag, ...] = ()
    themes: tuple[ThemeWeight, ...] = ()


@dataclass(frozen=True)
class Uploaded:
    """One entry for each file, in their order."""

    images: Sequence[Picture | Refused]


@dataclass(frozen=True)
class Images:
    images: Sequence[Picture]


@dataclass(frozen=True)
class Tagged:
    path: str
    tags: tuple[Tag, ...]
    themes: tuple[ThemeWeight, ...]
    themetag: Annotated[TagObject, Field(description="The object that `enrich` writes into a document.")]


@dataclass(frozen=True)
class TaggedFiles:
    """One entry for each file, in their order."""

    images: Sequence[Tagged | Refused]


@dataclass(frozen=True)
class TaggedFile(TaggedFiles, Tagged):
    """The answer for a single file also has its fields at the top."""


@dataclass(frozen=True)
class Hits:
    hits: Sequence[Picture]


@dataclass(frozen=True)
class Page:
    total: int
    hits: Sequence[Picture]
    facets: Facets
    next: str | None
    reading: Annotated[Sequence[records.Term], Field(description="How the query was read.")]
    problems: Annotated[Sequence[str], Field(description="Why a term finds nothing.")]
    suggestion: Annotated[str | None, Field(description="The query in a near spelling.")]


@dataclass(frozen=True)
class Change:
    id: str
    ref: str | None
    kind: Literal["tagged", "failed", "deleted"]
    picture: Picture | None


@dataclass(frozen=True)
class Changes:
    """`cursor` asks for the changes after these. With `more`, there are some already."""

    changes: Sequence[Change]
    cursor: str
    more: bool


@dataclass(frozen=True)
class Words:
    words: Sequence[Count]


@dataclass(frozen=True)
class Failures:
    total: int
    failures: Sequence[records.Failure]


@dataclass(frozen=True)
class Retried:
    retried: int


@dataclass(frozen=True)
class ModelReport:
    """The report is null until the library has had a picture."""

    report: Report | None


@dataclass(frozen=True)
class Abilities:
    read_only: bool
    signed_in: bool
    """The server asks for a token."""
    suffixes: Sequence[str]
    max_file_bytes: int
    litter: str
    """A regular expression. In any case, it matches the end of a path in a folder that is passed over."""
    unread: Mapping[str, str]
    """The names of the picture formats that are not read, by extension."""


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]


class _Body(BaseModel):
    # A mistyped field must not pass for a request that was carried out.
    model_config = ConfigDict(extra="forbid")


class AttributeChanges(_Body):
    attributes: dict[str, StrictBool | StrictInt | StrictFloat | str | None] = Field(
        description="Null takes an attribute away, and those that are not named stay."
    )


class Correction(_Body):
    add: list[str] = []
    remove: list[str] = []
    withdraw: list[str] = Field([], description="Words on which to take back an earlier decision.")


class Corrections(Correction):
    ids: list[str] = Field(max_length=MAX_PICTURES)
