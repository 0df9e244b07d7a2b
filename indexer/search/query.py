"""A parsed query, which every back end answers alike.

A query gives each picture whole points, and matches those that get any. A term that only filters gives one.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from indexer.search.documents import Field
from indexer.search.terms import Source, wanted_terms


@dataclass(frozen=True, slots=True)
class Has:
    """Pictures with exactly this value, which get the points that their document gave it."""

    field: Field
    value: str


@dataclass(frozen=True, slots=True)
class Holds:
    """Pictures that have this term in any of these sources."""

    term: str
    sources: Source


@dataclass(frozen=True, slots=True)
class Between:
    """Pictures whose attribute of this name is a number from `least` to `most`, both included."""

    name: str
    least: float = -math.inf
    most: float = math.inf


@dataclass(frozen=True, slots=True)
class Under:
    """Pictures with a folder whose `folder_key` holds this text."""

    key: str


@dataclass(frozen=True, slots=True)
class Taken:
    """Pictures taken from `first` to `last`, both included, to the second."""

    first: datetime = datetime.min
    last: datetime = datetime.max


@dataclass(frozen=True, slots=True)
class Pictures:
    """Pictures by ID, each with its points."""

    points: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class AtPositions:
    """Pictures by their places among the library's features, each with its points."""

    points: Mapping[int, int]


@dataclass(frozen=True, slots=True)
class Scored:
    """Pictures to which `part` gives from `least` to `most` points, both included, with those points.

    `documents.score_points` turns a word's score into points.
    """

    part: "Query"
    least: int = 1
    most: int | None = None


@dataclass(frozen=True, slots=True)
class Flat:
    """Pictures that match `part`, all with the same points."""

    part: "Query"
    points: int = 1


@dataclass(frozen=True, slots=True)
class Not:
    part: "Query"


@dataclass(frozen=True, slots=True)
class AllOf:
    """Pictures that match every part, with the sum of their points. With no parts, every picture."""

    parts: tuple["Query", ...] = ()


@dataclass(frozen=True, slots=True)
class AnyOf:
    """Pictures that match some part, with the points of their best. With no parts, no picture."""

    parts: tuple["Query", ...] = ()


@dataclass(frozen=True, slots=True)
class Blend:
    """Pictures that match some part, with the sum of each part's points times its whole factor."""

    parts: tuple[tuple["Query", int], ...]


_Leaf = Has | Holds | Between | Under | Taken | Pictures | AtPositions
Query = _Leaf | Scored | Flat | Not | AllOf | AnyOf | Blend

EVERYTHING = AllOf()
NOTHING = AnyOf()


def all_of(parts: Sequence[Query]) -> Query:
    """Without the parts that say nothing, or nothing new."""
    kept = tuple(part for place, part in enumerate(parts) if part not in (EVERYTHING, *parts[:place]))
    return NOTHING if NOTHING in kept else kept[0] if len(kept) == 1 else AllOf(kept)


def any_of(parts: Sequence[Query]) -> Query:
    kept = tuple(part for part in parts if part != NOTHING)
    return kept[0] if len(kept) == 1 else AnyOf(kept)


def narrowed(query: Query, among: Query) -> Query:
    """The hits of `query` that `among` finds too, in their order."""
    return query if among == EVERYTHING else all_of([query, Flat(among)])


def holding(text: str, sources: Source) -> Query:
    """Pictures that have the words of a text side by side."""
    terms = wanted_terms(text)
    return all_of([Holds(term, sources) for term in terms]) if terms else NOTHING


def in_theme(theme: str) -> Query:
    """The pictures of a theme, or all those beneath a branch."""
    return AnyOf((Has(Field.THEME, theme), Has(Field.BRANCH, theme)))


def in_folder(path: str) -> Query:
    """Pictures in or beneath a folder, named by its whole path or by any run of the names in it."""
    key = folder_key(path)
    return Under(key if path.startswith(("/", "\\")) else key.removeprefix("/"))


def folder_key(path: str) -> str:
    """`//photos/2024/` for `/Photos/2024`: slashes on both sides of each name, and two at the root."""
    names = path.casefold().replace("\\", "/").split("/")
    return "//" + "".join(f"{name}/" for name in names if name)
