"""A parsed query, which every back end answers alike.

A query gives each picture whole points, and matches those that get any. A term that only filters gives one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from indexer.search.documents import Field


@dataclass(frozen=True, slots=True)
class Has:
    """Pictures with exactly this value, which get the points that their document gave it."""

    field: Field
    value: str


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
class Scored:
    """Pictures to which `part` gives from `least` to `most` points, both included, with those points.

    `documents.score_points` turns a word's score into points.
    """

    part: "Query"
    least: int = 1
    most: int | None = None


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


Query = Has | Under | Taken | Pictures | Scored | Not | AllOf | AnyOf | Blend

EVERYTHING = AllOf()
NOTHING = AnyOf()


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
